package workspace

import (
	"context"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/fault"
)

// MaxFiles is how many files a `files` argument may stand for.
const MaxFiles = 2000

// lineSuffix matches the lines that a chat adds to a file's name: :12, :1-2, :12:5 or #L1-L2.
var lineSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:|#L?)\d+([-:]L?\d+)?$`) })

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// Select reads a `files` argument without listing any folder. Paths become Files, under their
// canonical names and in the order given; they need not exist. Folders and globs become Patterns.
func (w *Workspace) Select(names []string) (Writable, error) {
	if len(names) > MaxFiles {
		return Writable{}, tooManyFiles()
	}
	var selected Writable
	for _, typed := range names {
		name := w.withoutChatMarks(strings.TrimSpace(typed))
		if err := w.checkOneName(name); err != nil {
			return Writable{}, err
		}
		list, read := &selected.Files, w.cleanFile
		if w.isPattern(name) {
			list, read = &selected.Patterns, w.cleanPattern
		}
		clean, err := read(name)
		if err != nil {
			return Writable{}, err
		}
		if !slices.Contains(*list, clean) {
			*list = append(*list, clean)
		}
	}
	return selected, nil
}

// Expand is Select, with the files that the patterns match added to Files in sorted order. Ignored,
// secret and binary files are not added.
func (w *Workspace) Expand(ctx context.Context, names []string) (Writable, error) {
	selected, err := w.Select(names)
	if err != nil {
		return Writable{}, err
	}
	found := map[string]bool{}
	for _, file := range selected.Files {
		found[file] = true
	}
	byRoot := map[string][]string{}
	for _, glob := range selected.Patterns {
		byRoot[globRoot(glob)] = append(byRoot[globRoot(glob)], glob)
	}
	var matched []string
	for root, globs := range byRoot {
		more, err := w.findMatches(ctx, root, Writable{Patterns: globs}, found)
		if err != nil {
			return Writable{}, err
		}
		matched = append(matched, more...)
	}
	slices.Sort(matched)
	selected.Files = append(selected.Files, matched...)
	return selected, nil
}

// findMatches adds the matching files under root to found, and returns those that are new to it.
// It stops walking as soon as there are too many.
func (w *Workspace) findMatches(
	ctx context.Context, root string, globs Writable, found map[string]bool,
) ([]string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	var added []string
	_ = w.walk(ctx, root, nil, func(file string, kind fs.FileMode) { // its only error is that of ctx
		if ctx.Err() != nil || !globs.Matches(file) || !w.isListed(file, kind) || w.isBinary(file) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if !found[file] {
			found[file] = true
			added = append(added, file)
		}
		if len(found) > MaxFiles {
			stop(tooManyFiles())
		}
	})
	return added, context.Cause(ctx)
}

func tooManyFiles() error {
	return fault.New(fault.Limit, "that is more than the limit of %d files: name fewer, or narrower folders and globs",
		MaxFiles)
}

// isBinary looks for a NUL at the start of a file, as git does.
func (w *Workspace) isBinary(file string) bool {
	return strings.Contains(w.start(file), "\x00")
}

func (w *Workspace) exists(name string) bool {
	_, err := os.Lstat(w.abs(name))
	return err == nil
}

// withoutChatMarks takes `calc.py`, @calc.py and calc.py:1-2 for calc.py, unless something has that very name.
func (w *Workspace) withoutChatMarks(name string) string {
	last := len(name) - 1
	if last > 1 && name[0] == name[last] && strings.Contains("`'\"", name[:1]) && !w.exists(name) {
		name = name[1:last]
	}
	if bare, marked := strings.CutPrefix(name, "@"); marked {
		// A new file may be meant for a folder such as @types.
		folder, _, nested := strings.Cut(bare, "/")
		if !w.exists("@"+folder) && (!nested || w.exists(folder) || hasWildcard(folder)) {
			name = bare
		}
	}
	if bare := lineSuffix().ReplaceAllString(name, ""); bare != name && bare != "" && !w.exists(name) {
		return bare
	}
	return w.respelt(name)
}

// respelt takes a link, a test's id or a path from Windows for the file that it names, if only that one exists.
func (w *Workspace) respelt(name string) string {
	file, _, _ := strings.Cut(name, "::")
	meanings := []string{name, file, strings.ReplaceAll(name, `\`, "/")}
	if link, err := url.Parse(name); err == nil && link.Scheme == "file" {
		meanings = append(meanings, link.Path)
	}
	if i := slices.IndexFunc(meanings, func(meant string) bool { return meant != "" && w.exists(meant) }); i >= 0 {
		return meanings[i]
	}
	return name
}

// checkOneName refuses what would pass for the name of a new file, but is meant as an exception or a list.
func (w *Workspace) checkOneName(name string) error {
	excepted, negated := strings.CutPrefix(name, "!")
	parts := strings.Split(name, ",")
	isNew := func(part string) bool { return part == "" || !w.exists(strings.TrimSpace(part)) }
	switch {
	case w.exists(name):
	case negated && (w.exists(excepted) || hasWildcard(excepted)):
		return fault.New(fault.Argument, "%s cannot leave files out: name only those that are meant", name)
	case len(parts) > 1 && !slices.ContainsFunc(parts, isNew):
		return fault.New(fault.Argument, "%q names several files: give each as an item of a list", name)
	}
	return nil
}

func hasWildcard(name string) bool {
	return strings.ContainsAny(name, "*?") || strings.Contains(name, "{") && strings.Contains(name, ",")
}

// isPattern takes brackets for part of a name, as in app/[id]/page.tsx, unless they pick other files.
func (w *Workspace) isPattern(name string) bool {
	if info, err := os.Stat(w.abs(name)); err == nil {
		return name != "" && info.IsDir()
	}
	if hasWildcard(name) || strings.HasSuffix(name, "/") {
		return true
	}
	dir, glob := w.splitAtGlob(name)
	matches, _ := fs.Glob(os.DirFS(w.abs(dir)), glob) // a malformed pattern is a plain name
	return len(matches) > 0
}

// splitAtGlob cuts a name before its first part that looks like a glob and is no folder's own name.
func (w *Workspace) splitAtGlob(name string) (dir, glob string) {
	parts := strings.Split(path.Clean(filepath.ToSlash(name)), "/")
	for i, part := range parts {
		if strings.ContainsAny(part, "*?[{") && !w.exists(strings.Join(parts[:i+1], "/")) {
			return path.Clean(strings.Join(append(parts[:i:i], "."), "/")), strings.Join(parts[i:], "/")
		}
	}
	return name, ""
}

// cleanPattern turns a folder or a glob into a glob from the workspace's root.
func (w *Workspace) cleanPattern(name string) (string, error) {
	dir, glob := w.splitAtGlob(name)
	root, err := w.locate(dir)
	if err != nil {
		return "", err
	}
	if glob == "" || strings.HasSuffix(name, "/") {
		glob = path.Join(glob, "**")
	}
	return path.Join(globEscaper.Replace(root), glob), checkGlob(glob)
}

// Binaries returns the files that Expand passes over because they hold a NUL, so that a review can
// account for them. Each comes with its first bytes. It stops at MaxFiles.
func (w *Workspace) Binaries(ctx context.Context, selected Writable) (map[string]string, error) {
	var mu sync.Mutex
	starts := map[string]string{}
	for _, glob := range selected.Patterns {
		err := w.walk(ctx, globRoot(glob), nil, func(file string, kind fs.FileMode) {
			if !matchesGlob(glob, file) || !w.isListed(file, kind) || !w.isBinary(file) {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if len(starts) < MaxFiles {
				starts[file] = w.start(file)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return starts, nil
}

func (w *Workspace) start(file string) string {
	f, err := w.files.OpenFile(file, readFlags, 0)
	if err != nil {
		return "" // whoever reads the file says what is wrong with it
	}
	defer f.Close()
	var start [8000]byte
	n, _ := io.ReadFull(f, start[:])
	return string(start[:n])
}
