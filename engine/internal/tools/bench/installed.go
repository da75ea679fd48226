package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"triad/engine/internal/project/git"
	"triad/engine/internal/settings/config"
)

// installed is what the machine has installed for the project, and of the project. Its paths are relative
// to the top of the repository, but for those that are hidden.
type installed struct {
	// copied are the dependencies inside the work tree that a copy gets, and virtualEnvs those that it links to.
	// Nothing else that is untracked comes along, since build output holds the answer.
	copied, virtualEnvs []string
	// nodePackages maps node_modules/NAME, for each of the project's own packages, to its folder.
	nodePackages map[string]string
	// importRoots are the folders that hold the project's Python packages.
	importRoots []string
	// hidden are installed copies of the project, and the caches that may hold one.
	hidden []string
}

var (
	dependency = lazy(
		`(^|/)(node_modules|vendor|bower_components|\.yarn/[^/]+|\.yarn|\.pnp\.[\w.]+|Cargo\.lock|_version\.py)/?$`)
	// pythonModule matches a package or a module at the top of an import root: the root, and the name.
	pythonModule = lazy(`^((?:[^/]+/){0,2}?(?:src/|lib/)|(?:[^/]+/){0,2}?)(\w+)(?:/__init__)?\.py$`)
	crateName    = lazy(`(?m)^\[package\][^\[]*?^name\s*=\s*"([\w-]+)"`)
)

// lazy keeps the compiling out of triad's start-up.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func findInstalled(ctx context.Context, history git.History) (installed, error) {
	found := installed{nodePackages: map[string]string{}}
	untracked, err := history.Untracked(ctx)
	if err != nil {
		return found, err
	}
	for _, name := range untracked {
		name = strings.TrimSuffix(name, "/")
		if exists(filepath.Join(history.Top, name, "pyvenv.cfg")) {
			found.virtualEnvs = append(found.virtualEnvs, name)
		} else if dependency().MatchString(name) {
			found.copied = append(found.copied, name)
		}
	}
	tracked, err := history.Files(ctx)
	// Fixtures are often named for other projects, whose real copies the tests need.
	tracked = slices.DeleteFunc(tracked,
		func(name string) bool { return isTest(name) || dependency().MatchString(path.Dir(name)) })
	home, _ := os.UserHomeDir() // without one, there are no caches in it
	found.hidden = []string{
		history.Top, history.Data,
		filepath.Join(home, ".cache", "pip"), filepath.Join(home, "Library", "Caches", "pip"),
		filepath.Join(home, ".npm", "_cacache"),
	}
	for _, name := range tracked {
		found.readManifest(ctx, history.Top, name, home)
	}
	found.findPython(history.Top, tracked, home)
	return found, err
}

// readManifest notes where a Node package, a Go module or a crate of the project may be installed.
func (found *installed) readManifest(ctx context.Context, top, name, home string) {
	if !slices.Contains([]string{"package.json", "go.mod", "Cargo.toml"}, path.Base(name)) {
		return
	}
	text, _ := os.ReadFile(filepath.Join(top, name)) // a manifest that cannot be read names nothing
	var manifest struct{ Name string }
	if json.Unmarshal(text, &manifest) == nil && manifest.Name != "" {
		found.nodePackages["node_modules/"+manifest.Name] = path.Dir(name)
		for _, prefix := range pathPrefixes() {
			found.hide(prefix, "lib/node_modules/"+manifest.Name)
		}
	}
	if crate := crateName().FindSubmatch(text); crate != nil {
		found.hide(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")),
			"registry/*/*/"+string(crate[1])+"-[0-9]*")
	}
	escaped, err := module.EscapePath(modfile.ModulePath(text))
	if err != nil {
		return
	}
	ask := exec.CommandContext(ctx, "go", "env", "GOMODCACHE")
	ask.Dir, ask.Env = os.TempDir(), append(os.Environ(), "GOTOOLCHAIN=local")
	printed, _ := ask.Output() // without Go, there is no cache
	cache := strings.TrimSpace(string(printed))
	found.hide(cache, escaped+"@*")
	found.hide(cache, "cache/download/"+escaped+"/@v/*.zip")
}

// findPython hides the project's packages in every environment that commands can see. They are then
// imported from the copy, as under an editable install.
func (found *installed) findPython(top string, tracked []string, home string) {
	prefixes := append(pathPrefixes(), os.Getenv("VIRTUAL_ENV"), filepath.Join(home, ".local"))
	for _, name := range found.virtualEnvs {
		prefixes = append(prefixes, filepath.Join(top, name))
	}
	var sites []string
	for _, prefix := range prefixes {
		sites = append(sites, glob(prefix, "lib/python*/*-packages")...)
		sites = append(sites, glob(prefix, "versions/*/lib/python*/*-packages")...)
	}
	for _, name := range tracked {
		match := pythonModule().FindStringSubmatch(name)
		if match == nil || !isImportRoot(top, match[1]) {
			continue
		}
		if !slices.Contains(found.importRoots, match[1]) {
			found.importRoots = append(found.importRoots, match[1])
		}
		for _, site := range sites {
			for _, pattern := range []string{match[2], match[2] + ".py", "__pycache__/" + match[2] + ".*"} {
				found.hide(site, pattern)
			}
		}
	}
}

// isImportRoot reports whether a folder is that of a Python project, or its src or lib.
func isImportRoot(top, dir string) bool {
	project := filepath.Join(top, strings.TrimSuffix(strings.TrimSuffix(dir, "src/"), "lib/"))
	isPackaged := exists(filepath.Join(project, "pyproject.toml")) || exists(filepath.Join(project, "setup.py"))
	return (isPackaged || project == top) && !exists(filepath.Join(top, dir, "__init__.py"))
}

// pathPrefixes returns the folders above those on PATH, in which toolchains keep their packages.
func pathPrefixes() (prefixes []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	return prefixes
}

func (found *installed) hide(dir, pattern string) {
	found.hidden = append(found.hidden, glob(dir, pattern)...)
}

// glob matches a pattern below a folder whose own name may hold any character.
func glob(dir, pattern string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // a malformed pattern matches nothing
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// origin says how commands see the machine from a copy of the repository at top.
func (found *installed) origin(history git.History, top string) config.Origin {
	origin := config.Origin{Hide: found.hidden}
	for _, name := range found.virtualEnvs {
		origin.Show = append(origin.Show, filepath.Join(history.Top, name))
	}
	var imports []string
	for _, root := range found.importRoots {
		imports = append(imports, filepath.Join(top, root))
	}
	if len(imports) > 0 {
		// uv would otherwise install the project again, into an environment that it cannot write.
		origin.Env = []string{"PYTHONPATH=" + strings.Join(imports, string(filepath.ListSeparator)), "UV_NO_SYNC=1"}
	}
	return origin
}
