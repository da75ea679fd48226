package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"triad/engine/internal/fault"
	"triad/engine/internal/text/redact"
)

// MaxFileBytes is the size of the largest text file that is read or written.
const MaxFileBytes = 8 << 20

// GuideNames are the names of a repository's instructions for agents, in the order in which they are looked for.
var GuideNames = []string{"AGENTS.md", "agents.md", "Agents.md", "CLAUDE.md", "claude.md", "Claude.md"}

// Workspace is an open project folder. It is safe for concurrent use.
type Workspace struct {
	Root string
	// Secrets keeps secrets out of what agents read, and puts them back into what they write.
	Secrets *redact.Redactor
	// Named are the ignored files and folders that the call names, which agents may therefore read.
	Named Writable

	files   *os.Root
	folders folders
	home    string // triad's home relative to Root, or "" when it lies elsewhere
	// triadHome is the same folder in full, and state the one inside it that holds a project's locks.
	triadHome, state string
	// project is what the commands see, and so what is locked. It is only ever walked, never opened.
	project *Workspace
	// beforeChange, if set, is called ahead of each change to the disk. Tests fail and die there.
	beforeChange func(operation, name string) error
}

// Open opens the folder root, first taking back any apply or undo in its project that a crash cut short.
func Open(root, triadHome string) (*Workspace, error) {
	w, err := Peek(root, triadHome)
	if err != nil {
		return nil, err
	}
	if err := w.awaitMended(context.Background(), w.openIntents()); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Peek opens the folder root as it is, and waits for nobody.
func Peek(root, triadHome string) (*Workspace, error) {
	root, err := realFolder("workspace", root)
	if err != nil {
		return nil, err
	}
	home, err := filepath.Abs(triadHome)
	if err == nil {
		home, err = resolveLinks(home)
	}
	if err != nil {
		return nil, fault.New(fault.Storage, "cannot use triad's home %s: %w", triadHome, err)
	}
	if _, inside := relativeTo(home, root); inside {
		return nil, fault.New(fault.Guard, "workspace %s lies in triad's own home: pass the project's own folder", root)
	}
	w := locateProject(root, home)
	w.files, err = os.OpenRoot(root)
	if err != nil {
		return nil, fault.New(fault.Argument, "cannot open the workspace: %w", err)
	}
	return w, nil
}

func locateProject(root, home string) *Workspace {
	w := locate(root, home)
	w.project = locate(Enclosing(root, home), home)
	return w
}

func locate(root, home string) *Workspace {
	w := &Workspace{Root: root, triadHome: home}
	w.home, _ = relativeTo(root, home)
	w.state = filepath.Join(home, "workspaces", content{true, []byte(root)}.hash()[:32])
	return w
}

// Close releases the folder.
func (w *Workspace) Close() error { return w.files.Close() }

// relativeTo returns the slash-separated path of abs within dir, if it lies there.
func relativeTo(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

func isWithin(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// file is what a path holds, with its permission bits.
type file struct {
	content
	mode fs.FileMode
}

// readFlags keep a read from hanging on a FIFO that took a file's place.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// load reads a canonical path from disk. A missing file is no error.
func (w *Workspace) load(path string, limit int64) (file, error) {
	f, err := w.files.OpenFile(path, readFlags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return file{}, nil
	}
	if err != nil {
		return file{}, unreadable(path, err)
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return file{}, unreadable(path, err)
	case !info.Mode().IsRegular():
		return file{}, notRegular(path, info)
	case info.Size() > limit:
		return file{}, tooLarge(path, limit)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return file{}, unreadable(path, err)
	}
	return file{content{true, data}, info.Mode().Perm()}, nil
}

func unreadable(path string, err error) error {
	return fault.New(fault.Argument, "cannot read %s: %w", path, err)
}

func tooLarge(path string, limit int64) error {
	return fault.New(fault.Limit, "%s is past the limit of %g MiB for one file: use a smaller file",
		path, float64(limit)/(1<<20))
}
