package policy

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/login"
)

// Program is what an agent program needs of the machine, beyond what a command gets. Its paths are absolute.
type Program struct {
	// Args are its command line, whose first word and other files are shown.
	Args []string
	// Login holds the files and folders that it really writes, and Settings those that it only reads.
	Login, Settings []string
	// LoginOnTop says that no folder inside a login folder holds the login, so that all are kept as they are.
	LoginOnTop bool
	// FollowLinks says that the links in a login folder are the user's own.
	FollowLinks bool
}

func (p *Plan) showProgram(program Program, req Request) error {
	for _, path := range program.Settings {
		p.showWithLinks(path)
	}
	for i, arg := range program.Args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && filepath.IsAbs(arg) {
			p.show(arg, Shown)
			if i == 0 {
				p.showPackage(Resolve(arg))
			}
		}
	}
	for _, path := range program.Login {
		if !exists(path) || leadsOutOf(program.Login, path) {
			continue
		}
		// Some programs keep worktrees in their own folder, which only an overlay can set apart from the login.
		holdsWorkspace := Within(Resolve(path), p.Base) &&
			(!req.InPlace || !program.LoginOnTop || Resolve(path) == p.Base)
		if holdsWorkspace || p.overlaps(Resolve(path), req.Views) {
			return fault.New(fault.Sandbox,
				"the login path %s must be writable, but it overlaps the workspace, the home folder or triad's own "+
					"files: move the workspace, or name only the program's own folder in loginPaths", path)
		}
		p.showLogin(p.spell(path), program, req.Views)
	}
	return nil
}

// leadsOutOf recognises a login path inside another, which an earlier launch could have turned into a link.
func leadsOutOf(logins []string, path string) bool {
	return slices.ContainsFunc(logins, func(outer string) bool {
		return Within(outer, path) && !Within(Resolve(outer), Resolve(path))
	})
}

// overlaps reports whether writing at path would break a promise, short of its holding the workspace.
func (p *Plan) overlaps(path, views string) bool {
	return Within(path, p.Home) || Within(p.Base, path) || Within(p.GitDir, path) ||
		Within(path, p.triadHome) || Within(p.triadHome, path) || Within(path, views) || Within(views, path)
}

// showPackage shows what a program loads. One from npm takes its parts from the packages around it.
func (p *Plan) showPackage(program string) {
	p.showInstalled(program, filepath.Dir(program))
	if above, _, found := strings.Cut(program, filepath.FromSlash("/node_modules/")); found {
		p.show(filepath.Join(above, "node_modules"), Shown)
	}
}

// showWithLinks also shows where a folder's links lead, since people keep their settings with their dotfiles.
func (p *Plan) showWithLinks(path string) {
	p.show(path, Shown)
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			p.show(Resolve(filepath.Join(path, entry.Name())), Shown)
		}
	}
}

func (p *Plan) showLogin(dir string, program Program, views string) {
	p.makeWritable(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch target := Resolve(path); {
		case err != nil || target != path && !program.FollowLinks:
		case login.IsSetting(name, info.Mode()) || info.IsDir() && program.LoginOnTop && !login.HoldsLogin(name):
			p.show(target, Shown)
		case target != path && info.Mode().IsRegular() && !p.overlaps(target, views):
			p.makeWritable(target)
		}
	}
}

func (p *Plan) makeWritable(path string) {
	if !slices.Contains(p.Logins, path) {
		p.Rules = append(p.Rules, Rule{path, Writable})
		p.Logins = append(p.Logins, path)
	}
}

// uncoverLogins keeps a cover, which replaces its file, away from the real login.
func (p *Plan) uncoverLogins() {
	for _, dir := range p.Logins {
		maps.DeleteFunc(p.Covers, func(path string, _ []byte) bool {
			return Within(dir, path) && p.AccessTo(path) != View
		})
	}
}
