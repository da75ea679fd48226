package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"triad/engine/internal/project/workspace"
)

// foundAbove are the names that tools look for in every folder above a project.
const foundAbove = `node_modules package.json tsconfig.json pom.xml .cargo/config.toml .cargo/config rust-toolchain
	rust-toolchain.toml .python-version .node-version .nvmrc .tool-versions .editorconfig ` + pytestSettings

// pytestSettings are in the order in which pytest tries them.
const pytestSettings = `pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg`

// manifests can name the folders of other projects, each of which has one of them too.
var manifests = []string{"go.mod", "Cargo.toml", "package.json", "pyproject.toml", "pom.xml"}

// showSurroundings shows what the toolchains would find outside the repository: the node_modules above a worktree,
// the other modules of a go.work, or a dependency that a manifest names by its path.
func (p *Plan) showSurroundings(workspaceOnly bool) {
	goWork := os.Getenv("GOWORK")
	for dir := p.Root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if goWork == "" && exists(dir, "go.work") {
			goWork = filepath.Join(dir, "go.work")
		}
		for name := range strings.FieldsSeq(foundAbove) {
			if !Within(p.Base, dir) && (dir != p.Home || name == "node_modules") {
				p.showBeside(filepath.Join(dir, name))
			}
		}
		if !workspaceOnly {
			p.showLinkedPackages(filepath.Join(dir, "node_modules"))
		}
	}
	if workspaceOnly {
		return
	}
	if filepath.IsAbs(goWork) {
		p.showBeside(goWork)
		p.showBeside(goWork + ".sum")
		p.showNamedProjects(goWork, `[^\s"()]+`)
	}
	p.showCargoWorkspace()
	p.showPytestRoot()
	p.showDependencies(p.Root)
	p.showDependencies(p.Base)
}

func (p *Plan) showDependencies(project string) {
	for _, name := range manifests {
		p.showNamedProjects(filepath.Join(project, name), `\.\./[^\s"'<,]*|(?m:\s/[^\s"'<,]+$)`)
	}
}

// showNamedProjects tries each match of pattern in a file as the path of a project.
func (p *Plan) showNamedProjects(file, pattern string) {
	text := ReadSmall(file)
	if !strings.Contains(text, "../") && !strings.Contains(text, "=> /") && filepath.Ext(file) != ".work" {
		return
	}
	for _, path := range regexp.MustCompile(pattern).FindAllString(text, -1) {
		dir := ExpandPath(path, filepath.Dir(file))
		if isProject(dir) {
			p.showProject(dir)
		}
	}
}

// showProject shows a folder of code with its secret files masked at any depth, and what that depends on.
func (p *Plan) showProject(dir string) {
	if slices.Contains(p.projects, dir) {
		return
	}
	shown := p.showBeside(dir)
	if shown {
		p.projects = append(p.projects, dir)
		p.showDependencies(dir)
	}
}

// showMatches shows what patterns match in a folder above the repository, but nothing that holds the repository.
func (p *Plan) showMatches(dir string, patterns ...string) {
	for _, pattern := range patterns {
		base, glob := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/"))
		base = ExpandPath(base, dir)
		matches, _ := doublestar.Glob(os.DirFS(base), glob) // A bad pattern matches nothing.
		for _, match := range matches {
			path := filepath.Join(base, match)
			if filepath.Base(path) == "__init__.py" && filepath.Dir(path) != dir {
				path = filepath.Dir(path)
			}
			if !Within(Resolve(path), p.Base) {
				p.showProject(path)
			}
		}
	}
}

// settingsAbove returns the nearest file with one of some names whose name or text has a mark.
// It is empty if that lies in the repository, or in or above the home folder.
func (p *Plan) settingsAbove(names, mark string) string {
	for dir := p.Root; !Within(dir, p.Home); dir = filepath.Dir(dir) {
		for name := range strings.FieldsSeq(names) {
			file := filepath.Join(dir, name)
			switch {
			case !exists(file) || !regexp.MustCompile(mark).MatchString(name+"\n"+ReadSmall(file)):
			case Within(p.Base, file):
				return ""
			default:
				return file
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// showCargoWorkspace shows what cargo reads to load a workspace above the repository.
func (p *Plan) showCargoWorkspace() {
	file := p.settingsAbove("Cargo.toml", `\[workspace[].]`)
	if file == "" || !exists(p.Base, "Cargo.toml") && !exists(p.Root, "Cargo.toml") {
		return
	}
	text := strings.TrimPrefix(ReadSmall(file), "\ufeff")
	var manifest struct {
		Package   map[string]any
		Workspace struct{ Members []string }
	}
	_ = toml.Unmarshal([]byte(text), &manifest) // cargo reports a broken one itself.
	parts := append(manifest.Workspace.Members, "Cargo.toml", "Cargo.lock", "target")
	if manifest.Package != nil {
		parts = append(parts, "src", "build.rs")
	}
	for _, match := range regexp.MustCompile(`\bpath *= *["']([^"']+)`).FindAllStringSubmatch(text, -1) {
		parts = append(parts, match[1])
	}
	p.showMatches(filepath.Dir(file), parts...)
}

// showPytestRoot shows what pytest imports under settings above the repository: the folders of pythonpath,
// and each conftest.py on the way down with the modules and packages beside it.
func (p *Plan) showPytestRoot() {
	file := p.settingsAbove(pytestSettings, `^\.?pytest\.|\[(tool[.:])?pytest`)
	if file == "" && !exists(p.Base, "pyproject.toml") {
		file = p.settingsAbove("pyproject.toml", "") // pytest falls back on one that does not mention it.
	}
	if file == "" {
		return
	}
	top := filepath.Dir(file)
	setting := regexp.MustCompile(`(?m)^\s*pythonpath *= *(?:\[([^\]]*)|(.*(?:\n[ \t]+[^=\n]+$)*))`)
	var folders []string
	for _, match := range setting.FindAllStringSubmatch(ReadSmall(file), 1) {
		folders = strings.FieldsFunc(match[1]+match[2], func(r rune) bool { return strings.ContainsRune("\"', \t\r\n", r) })
	}
	p.showMatches(top, folders...)
	for dir := p.Base; dir != top; {
		dir = filepath.Dir(dir)
		isNamed := func(folder string) bool { return ExpandPath(folder, top) == dir }
		if exists(dir, "conftest.py") || slices.ContainsFunc(folders, isNamed) {
			p.showMatches(dir, "*.py", "*/__init__.py")
		}
	}
}

// showLinkedPackages shows the projects that `npm link` or a dependency on a folder has put among the packages.
func (p *Plan) showLinkedPackages(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "@") {
			p.showLinkedPackages(path)
		}
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		target := Resolve(path)
		if p.AccessTo(target) == Hidden && !Within(p.Base, target) && isProject(target) {
			p.show(target, Shown)
			p.projects = append(p.projects, target)
		}
	}
}

// showBeside reports whether path exists outside the repository, and may be shown.
func (p *Plan) showBeside(path string) bool {
	if !exists(path) || Within(p.Base, Resolve(path)) || workspace.IsSecret(Resolve(path)) {
		return false
	}
	before := len(p.Rules)
	p.show(path, Shown)
	if len(p.Rules) == before {
		return false
	}
	p.Beside = append(p.Beside, path)
	if filepath.Base(filepath.Dir(path)) == ".cargo" {
		maybeCover(p.Covers, []string{path})
	}
	return true
}

func isProject(dir string) bool {
	return slices.ContainsFunc(manifests, func(name string) bool { return exists(dir, name) })
}
