package view

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Skip says whether a folder, by its slash path from the workspace, is of no interest.
type Skip func(dir string) bool

// Touched lists the paths in the workspace that may have been written or deleted since Update.
func (c *Copy) Touched(skip Skip) []string {
	place, _ := filepath.Rel(c.top, c.plan.Root)
	n := c.contents.find(filepath.ToSlash(place))
	if n == nil {
		return nil
	}
	dir := c.Path(c.plan.Root)
	var touched []string
	n.visit(".", skip, func(file string, n *node) {
		if !n.copied.holds(filepath.Join(dir, file)) {
			touched = append(touched, file)
		}
	})
	walk(dir, ".", skip, func(file string, isDir bool) {
		if known := n.find(file); !isDir && (known == nil || known.children != nil) {
			touched = append(touched, file)
		}
	})
	return touched
}

func (n *node) visit(name string, skip Skip, take func(file string, n *node)) {
	if n.children == nil {
		take(name, n)
	} else if name == "." || !skip(name) {
		for child, below := range n.children {
			below.visit(path.Join(name, child), skip, take)
		}
	}
}

func (n *node) find(file string) *node {
	for name := range strings.SplitSeq(file, "/") {
		n = n.children[name]
		if n == nil {
			return nil
		}
	}
	return n
}

// TouchedInLayer lists the paths that an overlay's upper layer holds or hides, above the real folder root.
func TouchedInLayer(upper, root string, skip Skip) (touched []string) {
	add := func(file string, isDir bool) {
		if !isDir {
			touched = append(touched, file)
		}
	}
	walk(upper, ".", skip, func(name string, isDir bool) {
		add(name, isDir)
		// A deletion is a special file in the layer. Like any other there, it hides all that was at its path.
		info, err := os.Lstat(filepath.Join(root, name))
		if err == nil && (!isDir || !info.IsDir() || isOpaque(filepath.Join(upper, name))) {
			walk(root, name, skip, add)
		}
	})
	return touched
}

// walk visits start, a slash path from the folder top, and all below it. It follows no link.
func walk(top, start string, skip Skip, take func(name string, isDir bool)) {
	_ = filepath.WalkDir(filepath.Join(top, start), func(full string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		name, _ := filepath.Rel(top, full)
		name = filepath.ToSlash(name)
		if entry.IsDir() && name != "." && skip(name) {
			return fs.SkipDir
		}
		take(name, entry.IsDir())
		return nil
	})
}
