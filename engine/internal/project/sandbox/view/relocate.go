package view

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox/policy"
)

// Relocate points the variables that name the real workspace at the copy, and editable Python installs with them.
func (c *Copy) Relocate(env policy.Env) {
	prefixes := []string{filepath.Join(c.plan.Home, ".local"), env["VIRTUAL_ENV"]}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		prefixes = append(prefixes, filepath.Dir(dir))
		if filepath.Base(dir) == "shims" {
			prefixes = append(prefixes, glob(filepath.Dir(dir), "versions/*")...)
		}
	}
	for _, dir := range slices.Compact([]string{c.plan.Root, c.plan.Base}) {
		for _, mark := range glob(dir, "*/pyvenv.cfg") {
			prefixes = append(prefixes, filepath.Dir(mark))
		}
	}
	if sources := c.editableSources(prefixes); len(sources) > 0 {
		env["PYTHONPATH"] = joinList(append(filepath.SplitList(env["PYTHONPATH"]), sources...))
	}
	for name, value := range env {
		if paths := filepath.SplitList(value); slices.ContainsFunc(paths, filepath.IsAbs) {
			for i, path := range paths {
				paths[i] = c.Path(path)
			}
			env[name] = joinList(paths)
		}
	}
}

// editableSources lists the folders of the workspace from which the given installations import.
func (c *Copy) editableSources(prefixes []string) []string {
	mapped := regexp.MustCompile(`'(` + regexp.QuoteMeta(c.plan.Base) + `[^']*)'`)
	sources := map[string]bool{}
	for _, prefix := range prefixes {
		for _, site := range append(glob(prefix, "lib/python*/*-packages"), filepath.Join(prefix, "Lib", "site-packages")) {
			for line := range linesOf(glob(site, "*.pth")) {
				sources[line] = true
			}
			for line := range linesOf(glob(site, "__editable__*finder.py")) {
				if strings.HasPrefix(line, "MAPPING") {
					for _, match := range mapped.FindAllStringSubmatch(line, -1) {
						sources[filepath.Dir(match[1])] = true
					}
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sources)), func(path string) bool { return c.Path(path) == path })
}

func linesOf(files []string) map[string]bool {
	lines := map[string]bool{}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			lines[strings.TrimSpace(line)] = true
		}
	}
	return lines
}

// glob matches pattern below dir, whose own name may hold any character.
func glob(dir, pattern string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func joinList(paths []string) string { return strings.Join(paths, string(filepath.ListSeparator)) }
