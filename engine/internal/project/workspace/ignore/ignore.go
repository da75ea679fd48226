// Package ignore applies git's ignore rules without running git.
package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

const maxRulesBytes = 1 << 20

// Rules are the patterns in force in one folder, weakest first. Paths are absolute and slash-separated.
type Rules []rule

type rule struct {
	folder   string // where the pattern was written, with a final slash
	glob     string
	suffix   string // plain text that every match ends with: a quick way to rule most names out
	negated  bool
	dirOnly  bool
	anchored bool // matched against the path from folder, not against the name
}

// Above returns the rules that reach dir from its repository: info/exclude, and the .gitignore files of
// enclosing folders.
func Above(dir string) Rules {
	parent := filepath.Dir(dir)
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return Repository(dir)
	}
	if parent == dir || !inRepository(parent) {
		return nil
	}
	rules := Above(parent).With(parent, Load(filepath.Join(parent, ".gitignore")))
	if rules.Ignores(filepath.ToSlash(dir), true) {
		return nil // a folder that the repository ignores whole is a project of its own
	}
	return rules
}

func inRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil || filepath.Dir(dir) != dir && inRepository(filepath.Dir(dir))
}

// Repository returns the rules with which the repository at dir starts.
func Repository(dir string) Rules {
	gitDir := GitDir(dir)
	shared := from(gitDir, Load(filepath.Join(gitDir, "commondir")))
	return Rules(nil).With(dir, userRules()).With(dir, Load(filepath.Join(shared, "info", "exclude")))
}

// GitDir returns the folder in which git keeps the state of the work tree at dir.
func GitDir(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	if target, linked := strings.CutPrefix(Load(gitDir), "gitdir:"); linked { // a worktree or a submodule
		return from(dir, target)
	}
	return gitDir
}

// userRules returns what the user ignores in every repository.
func userRules() string {
	home, _ := os.UserHomeDir() // without one, no such file is found
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	load := func(name string) string {
		name, _ = filepath.EvalSymlinks(name) // dotfiles are often links
		return Load(name)
	}
	file := filepath.Join(folder, "ignore")
	settings := load(filepath.Join(folder, "config")) + "\n" + load(filepath.Join(home, ".gitconfig"))
	for line := range strings.Lines(settings) {
		if name, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(name), "excludesFile") {
			file = from(home, strings.TrimPrefix(strings.Trim(value, " \t\r\n\""), "~/"))
		}
	}
	return load(file)
}

func from(dir, target string) string {
	target = strings.TrimSpace(target)
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// Load returns the text of a rules file, or nothing if it is not a small regular file that can be read.
func Load(name string) string {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxRulesBytes {
		return ""
	}
	data, _ := os.ReadFile(name)
	return string(data)
}

// With adds the patterns of a file in dir.
func (rules Rules) With(dir, text string) Rules {
	rules = slices.Clip(rules)
	folder := strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if r, ok := parse(strings.TrimRight(line, "\r\n")); ok {
			r.folder = folder
			rules = append(rules, r)
		}
	}
	return rules
}

func parse(line string) (r rule, ok bool) {
	glob := strings.TrimRight(line, " ")
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	glob, r.negated = strings.CutPrefix(glob, "!")
	glob, r.dirOnly = strings.CutSuffix(glob, "/")
	r.anchored = strings.Contains(glob, "/")
	glob = strings.TrimPrefix(glob, "/")
	if strings.HasSuffix(glob, "/**") { // to git, what is inside and not the folder itself
		glob += "/*"
	}
	r.suffix = glob[strings.LastIndexAny(glob, `*?]\/`)+1:]
	if strings.Contains(glob, "[:") {
		glob = withoutClasses(glob)
	}
	r.glob = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(glob) // git has no alternatives
	return r, glob != "" && line[0] != '#' && doublestar.ValidatePattern(r.glob)
}

// withoutClasses spells out the named classes in brackets, such as [[:digit:]], which doublestar does not know.
// A name that git does not know either gives an empty pattern, since git then matches nothing.
func withoutClasses(glob string) string {
	classes := strings.NewReplacer(
		"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:blank:]", " \t", "[:cntrl:]", "\x01-\x1f\x7f",
		"[:digit:]", "0-9", "[:graph:]", `"-~!`, "[:lower:]", "a-z", "[:print:]", " -~", "[:punct:]", ":-@!-/[-`{-~",
		"[:space:]", " \t\n\r", "[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F")
	known := true
	glob = brackets().ReplaceAllStringFunc(glob, func(set string) string {
		set = set[:1] + classes.Replace(set[1:])
		known = known && !strings.Contains(set[1:], "[:")
		return set
	})
	if !known {
		return ""
	}
	return glob
}

// brackets also matches an escape, so that an escaped bracket opens nothing.
var brackets = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|\[(?:\[:\w+:\]|\\.|[^\]])+\]`) })

// Ignores reports whether the rules leave out a path whose folder they do not leave out.
func (rules Rules) Ignores(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(rules) - 1; i >= 0; i-- {
		r := &rules[i]
		if r.dirOnly && !isDir || !strings.HasSuffix(name, r.suffix) {
			continue
		}
		subject := name
		if r.anchored {
			subject = path[len(r.folder):]
		}
		if doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
