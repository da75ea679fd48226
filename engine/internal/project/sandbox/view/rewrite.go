package view

import (
	"bytes"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"triad/engine/internal/project/sandbox/policy"
)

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
	{cmakeBuild, []string{"/CMakeCache.txt", "/Makefile", ".cmake", ".ninja", ".tcl", "/compile_commands.json"}, "/CMakeFiles/", (*Copy).movedPaths},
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
			from, location = filepath.Join(dir, ".yarn"), strings.Repeat("../", min(up, 100))+part[4]
		}
		target := filepath.Join(from, location)
		moved, err := filepath.Rel(c.Path(from), target)
		if err != nil || policy.Within(c.plan.Base, target) {
			return match
		}
		if moved = filepath.ToSlash(moved); part[2] != "" {
			up := strings.Count(moved, "../")
			moved = fmt.Sprintf("%s%d/%s", part[2], up, moved[3*up:])
		}
		return []byte(part[1] + moved + `/"`)
	})
}
