package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
)

// hiddenPath looks for a complaint about a path that exists but is hidden, or that cannot be written.
func (f failure) hiddenPath() string {
	const pathPattern = `[^\s'"‘’` + "`" + `:,;()\[\]<>]*/[^\s'"‘’` + "`" + `:,;()\[\]<>]+`
	for _, word := range append(words(f.lines(notFound+"|"+denied), pathPattern), f.missingPrograms()...) {
		path := policy.Resolve(f.realPath(word))
		if info, err := os.Stat(path); err == nil && f.hides(path) && (!info.IsDir() || !policy.Within(path, f.Plan.Root)) {
			return fmt.Sprintf("The command needs %s, which the sandbox hides. Add it to sandbox.readPaths.", path)
		}
	}
	refusal := denied
	if f.Backend == launcher.Overlay {
		refusal = "read-only file system|EROFS"
	}
	for _, word := range words(f.lines(refusal), pathPattern) {
		if path := policy.Resolve(word); filepath.IsAbs(word) && f.refuses(path) {
			return fmt.Sprintf("The command uses %s, outside its view of the workspace. Point it at a relative path or $TMPDIR, or set sandbox.mode: off.", path)
		}
	}
	return ""
}

// missingPrograms returns where the server finds the programs that a shell did not.
func (f failure) missingPrograms() (paths []string) {
	for _, match := range regexp.MustCompile(`(?m)([\w.+-]+): (?:command )?not found$`).FindAllStringSubmatch(f.output, 20) {
		if path, err := exec.LookPath(match[1]); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// realPath returns what a path in the output would have named without the sandbox.
func (f failure) realPath(word string) string {
	home := filepath.Join(f.Scratch, "home")
	switch {
	case policy.Within(home, word):
		return f.Plan.Home + strings.TrimPrefix(word, home)
	case policy.Within(f.Scratch, word):
		word, _ = filepath.Rel(f.Dir, word)
	}
	return policy.ExpandPath(word, f.Plan.Root)
}

func (f failure) hides(path string) bool {
	// A name such as /home or /media is more likely a web route than a file that the command needs.
	standsIn := path == f.Plan.Home || filepath.Dir(path) == "/" || policy.Within("/proc", path) || policy.Within("/dev", path)
	return !standsIn && !policy.Within(filepath.Dir(f.Scratch), path) && f.Plan.AccessTo(path) == policy.Hidden
}

// refuses reports whether path is out of a command's reach only because of the sandbox. A test may
// well be refused the system's folders anyway, and they name the program that complains.
func (f failure) refuses(path string) bool {
	if f.Backend == launcher.Overlay {
		return !isFile(path) && f.Plan.AccessTo(path) != policy.View
	}
	ownedByUser := slices.ContainsFunc([]string{f.Plan.Base, f.Plan.Home, "/tmp", "/private/tmp", "/var/tmp", "/dev/shm"}, func(dir string) bool { return policy.Within(dir, path) })
	isTool := isFile(path) && f.Plan.AccessTo(path) == policy.Shown
	return ownedByUser && !isTool && !policy.Within(f.Scratch, path)
}
