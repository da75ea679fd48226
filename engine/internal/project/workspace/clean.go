package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"triad/engine/internal/fault"
)

const maxPathBytes = 4096

var errDangling = errors.New("it is a link to nothing")

// Clean returns the canonical name of a file that agents may use, or a fault that says why they may not.
// The file need not exist.
func (w *Workspace) Clean(name string) (string, error) {
	return w.cleanFile(strings.TrimSpace(name))
}

func (w *Workspace) cleanFile(name string) (string, error) {
	clean, err := w.locate(name)
	if err != nil {
		return "", err
	}
	if info, err := w.files.Lstat(clean); err == nil && !info.Mode().IsRegular() {
		return "", notRegular(name, info)
	}
	if strings.HasSuffix(name, "/") {
		return "", fault.New(fault.Argument, "%s names a folder: name a file in it", name)
	}
	if w.isSecret(name) || w.isSecret(clean) {
		return "", fault.New(fault.Guard, "%s is a secret file, which is never read or changed: go on without it", name)
	}
	return clean, nil
}

// locate resolves the name of a file or folder, and keeps it out of the places that are off limits.
func (w *Workspace) locate(name string) (string, error) {
	if !isPlainPath(name) {
		return "", fault.New(fault.Argument, "%.200q is not a path: give one relative to the workspace, "+
			"such as src/main.go", name)
	}
	resolved, err := resolveLinks(w.abs(name))
	typed, typedInside := relativeTo(w.Root, w.abs(name))
	if err != nil && typedInside {
		return "", fault.New(fault.Argument, "cannot use %s: %w; choose another path", name, err)
	}
	clean, inside := relativeTo(w.Root, resolved)
	switch {
	case !inside:
		return "", fault.New(fault.Guard, "%s is outside the workspace %s, or a link that leads out of it: "+
			"use a path inside", name, w.Root)
	case slices.ContainsFunc(strings.Split(typed+"/"+clean, "/"), isGitName):
		return "", fault.New(fault.Guard, "%s is in .git, which is never read or changed: use the project's own files",
			name)
	case w.inHome(clean):
		return "", fault.New(fault.Guard, "%s is in triad's own home, which is never read or changed: "+
			"use the project's own files", name)
	case !isPlainPath(clean):
		return "", fault.New(fault.Argument, "%s is a link to a name that is not plain text: choose another path", name)
	}
	return filepath.ToSlash(spelling(w.Root, clean)), nil
}

func isPlainPath(name string) bool {
	return name != "" && len(name) <= maxPathBytes && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

func (w *Workspace) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(w.Root, name)
}

// isSecret counts the workspace's own name too, since some files are secret only in a certain folder.
func (w *Workspace) isSecret(name string) bool {
	return IsSecret(filepath.Base(w.Root)+"/"+name) ||
		filepath.IsLocal(name) && w.folders.of(w.Root, path.Dir(name)).encrypts(path.Base(name))
}

func (w *Workspace) inHome(clean string) bool {
	return w.home != "" && isWithin(strings.ToLower(w.home), strings.ToLower(clean))
}

// isGitName knows the spellings under which some file system opens .git.
func isGitName(name string) bool {
	name = plainName(name)
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// resolveLinks is filepath.EvalSymlinks for a path whose end need not exist.
func resolveLinks(abs string) (string, error) {
	resolved, err := filepath.EvalSymlinks(abs)
	if errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("one of its folders is a file")
	}
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(abs) == abs {
		return resolved, err
	}
	if info, err := os.Lstat(abs); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", errDangling
	}
	dir, err := resolveLinks(filepath.Dir(abs))
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, filepath.Base(abs)), nil
}

// spelling gives a path from the folder base the letter case and the form of accents that it has on disk. A file
// system that ignores those could otherwise give one file two entries, or one project two locks.
func spelling(base, rel string) string {
	dir := "."
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		folder := filepath.Join(base, dir)
		isAlias := func(other string) bool {
			return other != name && sameFile(filepath.Join(folder, name), filepath.Join(folder, other))
		}
		others := []string{strings.ToUpper(name), strings.ToLower(name), norm.NFC.String(name), norm.NFD.String(name)}
		if slices.ContainsFunc(others, isAlias) {
			name = listedName(folder, name)
		}
		dir = filepath.Join(dir, name)
	}
	return dir
}

func listedName(dir, name string) string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed leaves the name as typed
	listed := name
	for _, e := range entries {
		if e.Name() == name {
			return name
		}
		if strings.EqualFold(norm.NFC.String(e.Name()), norm.NFC.String(name)) {
			listed = e.Name()
		}
	}
	return listed
}

func notRegular(name string, info fs.FileInfo) error {
	if info.IsDir() {
		return fault.New(fault.Argument, "%s is a folder, not a regular file: name a file in it", name)
	}
	return fault.New(fault.Argument, "%s is not a regular file: name an ordinary file", name)
}
