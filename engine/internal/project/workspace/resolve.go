package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
)

// Resolve chooses the workspace folder: the call's own, else the flag's, the host's or the working
// directory. A relative explicit folder lies in that default. The result is absolute and free of links.
func Resolve(explicit, flag string) (string, error) {
	fallback, err := defaultFolder(flag)
	explicit = expandHome(strings.TrimSpace(explicit))
	if explicit == "" {
		return fallback, err
	}
	if !filepath.IsAbs(explicit) {
		explicit = filepath.Join(fallback, explicit)
	}
	dir, err := realFolder("workspace", explicit)
	if err == nil && tooWide(dir) {
		return "", fault.New(fault.Argument, "workspace %s is the root or the home folder: "+
			"pass the project's own folder", dir)
	}
	return dir, err
}

func defaultFolder(flag string) (string, error) {
	folders := os.Getenv("WORKSPACE_FOLDER_PATHS")
	if _, err := os.Stat(folders); err != nil { // a list, not one name that holds a comma
		folders = folders[:strings.IndexAny(folders+",", ","+string(os.PathListSeparator))]
	}
	for _, source := range []struct{ name, dir string }{
		{"--workspace", flag},
		{"CLAUDE_PROJECT_DIR", os.Getenv("CLAUDE_PROJECT_DIR")},
		{"WORKSPACE_FOLDER_PATHS", folders},
		{"the working directory", "."},
	} {
		// A host with no project open passes its placeholder unexpanded.
		source.dir = strings.TrimSpace(source.dir)
		if source.dir == "" || strings.HasPrefix(source.dir, "${") {
			continue
		}
		if dir, err := realFolder(source.name, expandHome(source.dir)); err != nil || !tooWide(dir) {
			return dir, err
		}
	}
	return "", fault.New(fault.Argument, "no workspace: triad was started in the root or the home folder; "+
		"pass `workspace`, the absolute path of the project")
}

func expandHome(dir string) string {
	if home, err := os.UserHomeDir(); err == nil && (dir == "~" || strings.HasPrefix(filepath.ToSlash(dir), "~/")) {
		return filepath.Join(home, dir[1:])
	}
	return dir
}

func realFolder(source, dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", fault.New(fault.Argument, "%s: %q is not a folder that can be opened; "+
			"give the absolute path of the project", source, dir)
	}
	parts := strings.Split(filepath.ToSlash(resolved), "/")
	if slices.ContainsFunc(parts, isGitName) || IsSecret(filepath.Join(resolved, "any")) {
		return "", fault.New(fault.Guard, "%s: %s holds git's own data or keys; give the project's own folder",
			source, resolved)
	}
	top := filepath.VolumeName(resolved) + string(filepath.Separator)
	return filepath.Join(top, spelling(top, strings.TrimPrefix(resolved, top))), nil
}

func tooWide(dir string) bool {
	home, _ := os.UserHomeDir() // without one, there is none to keep out
	return filepath.Dir(dir) == dir || sameFile(dir, home)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
