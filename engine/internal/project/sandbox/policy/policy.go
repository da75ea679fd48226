// Package policy decides what a command may see: which paths, which files are covered, and which
// variables. Every back end enforces the same Plan.
package policy

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
)

// Access is what a command gets of a path and of all below it. A path under no rule is hidden.
type Access int

// The kinds of access. Only Writable lets a write reach the real path.
const (
	Hidden   Access = iota
	System          // the operating system's own folders
	Shown           // a toolchain, a cache or one of the user's readPaths
	View            // the workspace with its enclosing repository
	Writable        // an agent program's login
)

// Rule gives access to a path that has no links in it.
type Rule struct {
	Path   string
	Access Access
}

// Request holds what a Plan is made from.
type Request struct {
	Root      string
	Folder    string // where commands start, if that is above Root
	ReadPaths []string
	Hide      []string
	TriadHome string
	Views     string   // the folder that holds every run's view
	InPlace   bool     // the view is an overlay at the real path, not a copy
	Program   *Program // nil for commands
	// WorkspaceOnly shows no other project's files.
	WorkspaceOnly bool
}

// Plan is the file system as a command should find it.
type Plan struct {
	Root    string            // the workspace
	Folder  string            // where commands start: Root, or a folder between it and Base
	Base    string            // its enclosing repository, or Root
	GitDir  string            // the git folder of a worktree or submodule, if it lies outside Base
	Home    string            // the user's home folder, for which an empty one stands in
	Rules   []Rule            // parents first; the deepest rule decides
	Links   map[string]string // other spellings of visible paths
	Covers  map[string][]byte // files, and the bytes that stand in for them
	GoCache string            // the user's Go build cache
	Tools   map[string]string // variables that lead toolchains to their folders
	Beside  []string          // files and folders outside Base that tools reach from it by relative paths
	Omitted map[string]bool   // files and folders that the view lacks
	Logins  []string          // the paths that are Writable
	// TestKeys leaves the keys that are committed among the tests unmasked.
	TestKeys bool

	triadHome string
	named     []string // the user's readPaths
	projects  []string // other projects that are shown, with secrets at any depth
}

// New surveys the machine. CoverSecrets must follow before a command runs.
func New(req Request) (*Plan, error) {
	root, err := filepath.Abs(req.Root)
	if err != nil || !isDir(root) {
		return nil, fault.New(fault.Sandbox,
			"workspace %s is not a folder: pass the project's folder as workspace", req.Root)
	}
	home, err := os.UserHomeDir()
	if err != nil || filepath.Dir(home) == home {
		home = filepath.FromSlash("/home/triad")
	}
	p := &Plan{Links: map[string]string{}, Covers: map[string][]byte{}, Tools: map[string]string{}}
	p.Root = p.spell(root)
	p.Home = p.spell(home)
	p.triadHome = Resolve(req.TriadHome)
	p.Folder = p.Root
	if folder := Resolve(req.Folder); Within(folder, p.Root) {
		p.Folder = folder
	}
	if Within(p.Folder, p.Home) || p.Folder == p.triadHome {
		return nil, fault.New(fault.Sandbox,
			"workspace %s holds a whole home folder, with its keys: pass the project's own folder as workspace",
			p.Folder)
	}
	if Within(p.Folder, req.Views) {
		return nil, fault.New(fault.Sandbox,
			"the temporary folder is inside workspace %s: set TMPDIR to a folder outside it", p.Folder)
	}
	p.Base = workspace.Enclosing(p.Folder, p.triadHome)
	p.Rules = []Rule{{p.Base, View}, {p.Home, Hidden}, {req.Views, Hidden}}
	p.hide(p.triadHome)
	p.showReadPaths(req.ReadPaths)
	p.showSystem()
	p.showToolchains(req.InPlace)
	p.showPathEntries()
	p.showGitDir()
	p.showSurroundings(req.WorkspaceOnly)
	if req.Program != nil {
		if err := p.showProgram(*req.Program, req); err != nil {
			return nil, err
		}
	}
	for _, path := range req.Hide {
		p.hideWhole(Resolve(path))
	}
	p.tidyRules()
	return p, nil
}

// AccessTo returns the access to a path that has no links in it.
func (p *Plan) AccessTo(path string) Access {
	var deepest Rule
	for _, rule := range p.Rules {
		if len(rule.Path) > len(deepest.Path) && Within(rule.Path, path) {
			deepest = rule
		}
	}
	return deepest.Access
}

// HolesIn lists what must stay unreadable below dir when commands run in a copy. The real
// workspace is among it, or an editable install would test the code as it was before the change.
func (p *Plan) HolesIn(dir string) []string {
	holes := slices.AppendSeq(slices.Collect(maps.Keys(p.Covers)), maps.Keys(p.Omitted))
	for _, rule := range p.Rules {
		if rule.Access == Hidden || rule.Access == View {
			holes = append(holes, rule.Path)
		}
	}
	return slices.DeleteFunc(holes, func(hole string) bool { return !Within(dir, hole) })
}

// Masked lists the covered files that appear empty.
func (p *Plan) Masked() []string {
	hasContent := func(path string) bool { return len(p.Covers[path]) > 0 }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Covers)), hasContent)
}

// spell resolves a path's links and remembers the spelling, which scripts may have recorded.
func (p *Plan) spell(path string) string {
	resolved := Resolve(path)
	path = filepath.Clean(path)
	if resolved != path {
		p.Links[path] = resolved
	}
	return resolved
}

// show makes a path that triad found by itself visible, unless that would lay open a home folder.
func (p *Plan) show(path string, access Access) {
	if !filepath.IsAbs(path) || !exists(path) {
		return
	}
	resolved := Resolve(path)
	tooWide := access != System && (Within(resolved, p.Home) || Within(resolved, Resolve(os.TempDir())))
	if !tooWide && !Within(p.triadHome, resolved) {
		p.Rules = append(p.Rules, Rule{p.spell(path), access})
	}
}

func (p *Plan) hide(path string) {
	path = Resolve(path)
	switch {
	case slices.Contains(p.named, path):
	case isDir(path):
		p.Rules = append(p.Rules, Rule{path, Hidden})
	case exists(path):
		p.Covers[path] = nil
	}
}

// hideWhole also hides what triad has found below a path by itself, such as a folder on PATH.
func (p *Plan) hideWhole(path string) {
	p.Rules = slices.DeleteFunc(p.Rules, func(rule Rule) bool {
		return rule.Access == Shown && Within(path, rule.Path) && !slices.Contains(p.named, rule.Path)
	})
	p.hide(path)
}

func (p *Plan) showReadPaths(paths []string) {
	for _, path := range paths {
		matches := []string{ExpandPath(path, p.Root)}
		if !exists(matches[0]) {
			matches, _ = filepath.Glob(matches[0])
		}
		for _, match := range matches {
			if resolved := Resolve(match); exists(match) && !Within(p.triadHome, resolved) {
				p.named = append(p.named, resolved)
				p.Rules = append(p.Rules, Rule{p.spell(match), Shown})
			}
		}
	}
}

// tidyRules sorts the rules and drops those that change nothing, since each costs a mount.
func (p *Plan) tidyRules() {
	all := p.Rules
	slices.SortFunc(all, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Access, a.Access))
	})
	p.Rules = nil
	for _, rule := range slices.CompactFunc(all, func(a, b Rule) bool { return a.Path == b.Path }) {
		if outer := p.AccessTo(rule.Path); outer != rule.Access && (outer != View || rule.Access == Hidden) {
			p.Rules = append(p.Rules, rule)
		}
	}
}

// ExpandPath makes one of the user's readPaths absolute.
func ExpandPath(path, root string) string {
	path = strings.TrimSpace(path)
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Resolve returns path made absolute and, if it exists, free of links.
func Resolve(path string) string {
	if path == "" {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
