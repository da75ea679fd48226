package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// foundAbove are the names that tools look for in every folder above a project.
const foundAbove = `node_modules package.json tsconfig.json pom.xml .cargo/config.toml .cargo/config rust-toolchain
	rust-toolchain.toml .python-version .node-version .nvmrc .tool-versions .editorconfig`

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
		if !isProject(dir) || slices.Contains(p.projects, dir) {
			continue
		}
		shown := p.showBeside(dir)
		if shown {
			p.projects = append(p.projects, dir)
			p.showDependencies(dir)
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
	if !exists(path) || Within(p.Base, Resolve(path)) {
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
