package view

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
	mapped := regexp.MustCompile(`: (?:'([^']*)'|"([^"]*)")`)
	sources := map[string]bool{}
	for _, prefix := range prefixes {
		sites := append(glob(prefix, "lib/python*/*-packages"), filepath.Join(prefix, "Lib", "site-packages"))
		for _, site := range sites {
			for line := range linesOf(glob(site, "*.pth")) {
				sources[line] = true
			}
			for line := range linesOf(glob(site, "__editable__*finder.py")) {
				if strings.HasPrefix(line, "MAPPING") {
					for _, match := range mapped.FindAllStringSubmatch(line, -1) {
						// The map is Python source, in which each backslash is doubled.
						sources[filepath.Dir(strings.ReplaceAll(match[1]+match[2], `\\`, `\`))] = true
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
		for line := range strings.Lines(policy.ReadSmall(file)) {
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

// region is a kind of folder, with all below it, in which a tool has recorded where the project lies.
type region int

const (
	aboveTrees region = iota // the folders that lead to the copied ones
	ordinary
	virtualEnv
	cmakeBuild
)

var regionMarks = map[string]region{"pyvenv.cfg": virtualEnv, "CMakeCache.txt": cmakeBuild}

func regionOf(entries []fs.DirEntry, outer region) region {
	for _, entry := range entries {
		if marked, ok := regionMarks[entry.Name()]; ok {
			return marked
		}
	}
	return max(outer, ordinary)
}

const maxRelocatedBytes = 64 << 20

// relocation returns the text of the real file at path as the copy needs it.
type relocation func(c *Copy, path string, text []byte) []byte

// relocations lists the files that would lead a command out of the copy and back to the original.
var relocations = []struct {
	in       region   // ordinary stands for anywhere
	endings  []string // of the path
	folder   string   // or a folder on the path
	relocate relocation
}{
	{ordinary, []string{"/.git"}, "", (*Copy).movedGitLink},
	{ordinary, []string{"/.pnp.cjs", "/.pnp.data.json"}, "", (*Copy).movedYarnMap},
	{virtualEnv, []string{".pth", "/direct_url.json"}, "/bin/", (*Copy).movedPaths},
	{cmakeBuild, []string{"/CMakeCache.txt", "/Makefile", ".cmake", ".ninja", ".tcl", "/compile_commands.json"},
		"/CMakeFiles/", (*Copy).movedPaths},
}

func relocationOf(path string, in region) relocation {
	path = filepath.ToSlash(path)
	for _, r := range relocations {
		named := slices.ContainsFunc(r.endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
		if (r.in == ordinary || r.in == in) && (named || r.folder != "" && strings.Contains(path, r.folder)) {
			return r.relocate
		}
	}
	return nil
}

// movedPaths replaces the project's path, but not the start of a longer name such as a neighbour's.
func (c *Copy) movedPaths(_ string, text []byte) []byte {
	spellings := []string{c.plan.Base}
	for link, target := range c.plan.Links {
		if policy.Within(c.plan.Base, target) {
			spellings = append(spellings, link)
		}
	}
	if !slices.ContainsFunc(spellings, func(path string) bool { return bytes.Contains(text, []byte(path)) }) {
		return text
	}
	for i, path := range spellings {
		spellings[i] = regexp.QuoteMeta(path)
	}
	// Before the path stands a separator, or a compiler's option such as -I.
	paths := regexp.MustCompile(`(?m)(^|[^\w./-]|\s-[A-Za-z]+|file://)(` + strings.Join(spellings, "|") + `)[\w.-]*`)
	return paths.ReplaceAllFunc(text, func(match []byte) []byte {
		lead := paths.FindSubmatch(match)[1]
		return append(slices.Clone(lead), c.Path(string(match[len(lead):]))...)
	})
}

// movedGitLink makes the file that leads from a worktree to its repository lead to the repository's copy.
func (c *Copy) movedGitLink(_ string, text []byte) []byte {
	if dir, ok := strings.CutPrefix(string(text), "gitdir: "); ok {
		return []byte("gitdir: " + c.Path(strings.TrimSpace(dir)) + "\n")
	}
	return text
}

// yarnLocation is a package's place in Yarn's map. A virtual one holds the number of folders to go up from .yarn.
var yarnLocation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("packageLocation": ?")(?:(\./\.yarn/__virtual__/[^/"]+/)(\d+)/([^"]*)|(\.\./[^"]*))"`)
})

// movedYarnMap mends the relative paths by which Yarn reaches its shared cache.
func (c *Copy) movedYarnMap(path string, text []byte) []byte {
	dir := filepath.Dir(path)
	return yarnLocation().ReplaceAllFunc(text, func(match []byte) []byte {
		part := yarnLocation().FindStringSubmatch(string(match))
		from, location := dir, part[5]
		if part[2] != "" {
			up, _ := strconv.Atoi(part[3])
			from = filepath.Join(dir, ".yarn")
			location = strings.Repeat("../", min(up, 100)) + part[4]
		}
		target := filepath.Join(from, location)
		moved, err := filepath.Rel(c.Path(from), target)
		if err != nil || policy.Within(c.plan.Base, target) {
			return match
		}
		moved = filepath.ToSlash(moved)
		if part[2] != "" {
			up := strings.Count(moved, "../")
			moved = fmt.Sprintf("%s%d/%s", part[2], up, moved[3*up:])
		}
		return []byte(part[1] + moved + `/"`)
	})
}
