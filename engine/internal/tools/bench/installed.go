package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/xml"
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
	"triad/engine/internal/project/sandbox"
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
	// goModules are the folders that have a go.mod.
	goModules []string
	// importRoots are the folders that hold the project's Python packages.
	importRoots []string
	// hidden are installed copies of the project, and the caches that may hold one.
	hidden []string
}

// Patterns of the places that the sandbox shows, and in which the project's present source may lie.
const (
	// homeStores and cacheStores keep downloads under hashes, so they are hidden whole. Tests that use installed
	// dependencies do not need them.
	homeStores  = `.npm/_cacache .npm/_npx .local/share/pnpm/store Library/pnpm/store .bun/install/cache`
	cacheStores = `pip uv yarn Yarn pre-commit`
	// homeEnvironments are installations of Python or Node, in which only the project's own packages are hidden.
	homeEnvironments = `.local .pyenv/versions/* .pyenv/versions/*/envs/* .virtualenvs/* .conda/envs/* Library/Python/*
		.local/pipx/venvs/* .local/share/pipx/venvs/* .local/share/uv/tools/* .local/share/uv/python/*
		.local/share/virtualenvs/* .asdf/installs/*/* .local/share/mise/installs/*/* .nvm/versions/node/*
		.local/share/fnm/node-versions/*/installation .volta/tools/image/packages/*`
)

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

func findInstalled(ctx context.Context, history git.History, confinement sandbox.Report) (installed, error) {
	// The copy for a newer task holds the answer to an older one.
	found := installed{nodePackages: map[string]string{}, hidden: []string{history.Top, history.Data, copiesFolder()}}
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
	cache, _ := os.UserCacheDir() // without such a folder, there is nothing in it
	found.hide(inHome("."), homeStores)
	found.hide(cache, cacheStores)
	if hidesSessions(confinement) {
		found.hideSessions()
	}
	environments := slices.Concat(glob(inHome("."), homeEnvironments), glob(cache, "pypoetry/virtualenvs/*"),
		activeEnvironments())
	for _, name := range found.virtualEnvs {
		environments = append(environments, filepath.Join(history.Top, name))
	}
	for _, name := range tracked {
		found.readManifest(ctx, history.Top, name, environments)
	}
	found.findPython(history.Top, tracked, environments)
	return found, err
}

// readManifest hides the installed copies of the package that a file describes, if it describes one.
func (found *installed) readManifest(ctx context.Context, top, name string, environments []string) {
	read := func() []byte {
		text, _ := os.ReadFile(filepath.Join(top, name)) // a manifest that cannot be read names nothing
		return bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	switch path.Base(name) {
	case "package.json":
		found.findNodePackage(read(), path.Dir(name), environments)
	case "go.mod":
		found.goModules = append(found.goModules, path.Dir(name))
		found.hideGoModule(ctx, read())
	case "Cargo.toml":
		found.hideCrate(read())
	case "pom.xml":
		found.hideJars(read())
	}
}

func (found *installed) findNodePackage(text []byte, folder string, environments []string) {
	var manifest struct{ Name string }
	_ = json.Unmarshal(text, &manifest) // a broken one has no name
	if manifest.Name == "" {
		return
	}
	found.nodePackages["node_modules/"+manifest.Name] = folder
	for _, environment := range environments {
		found.hide(environment, "lib/node_modules/"+manifest.Name)
	}
	// Under Plug'n'Play, Yarn loads the dependencies from this cache.
	archives := "/berry/cache/" + strings.ReplaceAll(manifest.Name, "/", "-") + "-npm-*"
	found.hide(inHome("."), ".yarn"+archives+" .local/share/yarn"+archives)
}

func (found *installed) hideGoModule(ctx context.Context, text []byte) {
	escaped, err := module.EscapePath(modfile.ModulePath(text))
	if err != nil {
		return
	}
	ask := exec.CommandContext(ctx, "go", "env", "GOMODCACHE")
	ask.Dir = os.TempDir()
	ask.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	printed, _ := ask.Output() // without Go, there is no cache
	found.hide(strings.TrimSpace(string(printed)), escaped+"@* cache/download/"+escaped+"/@v/*.zip")
}

func (found *installed) hideCrate(text []byte) {
	crate := crateName().FindSubmatch(text)
	if crate != nil {
		found.hide(cmp.Or(os.Getenv("CARGO_HOME"), inHome(".cargo")), "registry/*/*/"+string(crate[1])+"-[0-9]*")
	}
}

func (found *installed) hideJars(text []byte) {
	var pom struct {
		Group       string `xml:"groupId"`
		ParentGroup string `xml:"parent>groupId"`
		Artifact    string `xml:"artifactId"`
	}
	_ = xml.Unmarshal(text, &pom) // a broken one names no folder
	group := strings.ReplaceAll(cmp.Or(pom.Group, pom.ParentGroup), ".", "/")
	found.hide(inHome(".m2/repository"), group+"/"+pom.Artifact+"/*/*.jar")
}

// findPython hides the project's packages in every environment that commands can see. They are then
// imported from the copy, as under an editable install.
func (found *installed) findPython(top string, tracked, environments []string) {
	var sites []string
	for _, environment := range environments {
		sites = append(sites, glob(environment, "lib/python*/*-packages lib64/python*/*-packages")...)
	}
	for _, name := range tracked {
		match := pythonModule().FindStringSubmatch(name)
		if match == nil || !isImportRoot(top, match[1]) {
			continue
		}
		root, name := match[1], match[2]
		if !slices.Contains(found.importRoots, root) {
			found.importRoots = append(found.importRoots, root)
		}
		for _, site := range sites {
			found.hide(site, name+" "+name+".py __pycache__/"+name+".*")
		}
	}
}

// isImportRoot reports whether a folder is that of a Python project, or its src or lib.
func isImportRoot(top, dir string) bool {
	project := filepath.Join(top, strings.TrimSuffix(strings.TrimSuffix(dir, "src/"), "lib/"))
	isPackaged := exists(filepath.Join(project, "pyproject.toml")) || exists(filepath.Join(project, "setup.py"))
	return (isPackaged || project == top) && !exists(filepath.Join(top, dir, "__init__.py"))
}

// activeEnvironments returns those that the user's variables lead to, each with the others of its conda.
func activeEnvironments() (environments []string) {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir))
	}
	slices.Sort(prefixes)
	for _, prefix := range slices.Compact(prefixes) {
		environments = append(environments, glob(prefix, ". versions/* envs/* pkgs/*")...)
	}
	return environments
}

// inHome is a relative path, which matches nothing, where there is no home folder.
func inHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, name)
}

func (found *installed) hide(dir, patterns string) {
	found.hidden = append(found.hidden, glob(dir, patterns)...)
}

// glob matches patterns, separated by white space, below a folder whose own name may hold any character.
func glob(dir, patterns string) (paths []string) {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for _, pattern := range strings.Fields(patterns) {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // a malformed pattern matches nothing
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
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
		dir := filepath.Join(top, root)
		if !exists(dir) {
			dir = filepath.Dir(dir) // the commit is older than the move to src
		}
		imports = append(imports, dir)
	}
	if len(imports) > 0 {
		// uv would otherwise install the project again, into an environment that it cannot write.
		origin.Env = []string{"PYTHONPATH=" + strings.Join(imports, string(filepath.ListSeparator)), "UV_NO_SYNC=1"}
	}
	return origin
}
