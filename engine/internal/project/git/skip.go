package git

import (
	"path"
	"strings"
	"unicode/utf8"

	"triad/engine/internal/project/workspace"
)

const (
	skipSecret     skip = "secret file"
	skipLock       skip = "lock file"
	skipGenerated  skip = "generated file"
	skipBinary     skip = "binary file"
	skipEncoding   skip = "not UTF-8 text"
	skipTooLarge   skip = "too large: past 8 MiB"
	skipPastTotal  skip = "too large: the change is past 64 MiB in all"
	skipLink       skip = "symlink"
	skipSubmodule  skip = "submodule"
	skipUnmerged   skip = "unresolved merge conflict"
	skipUnreadable skip = "cannot be read"
	skipEndings    skip = "only line endings changed"
	skipMode       skip = "only the mode changed"
)

// skipByName gives the reason, if any, that needs no look at the bytes.
func skipByName(file string, attributes map[string]string) skip {
	name := strings.ToLower(path.Base(file))
	switch {
	case workspace.IsSecret(file):
		return skipSecret
	case name == "go.sum" || name == "go.work.sum" || name == "npm-shrinkwrap.json" || name == "package.resolved" ||
		hasSuffix(name, ".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"):
		return skipLock
	case attributes[attrGenerated] == "set" || attributes[attrGenerated] == "true" ||
		hasSuffix(name, ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py"):
		return skipGenerated
	}
	return ""
}

func hasSuffix(name string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

func (c *change) skipByContent() skip {
	switch {
	case c.before.mode == modeLink || c.after.mode == modeLink:
		return skipLink
	case isBinary(c.oldText) || isBinary(c.newText):
		return skipBinary
	case !utf8.ValidString(c.oldText) || !utf8.ValidString(c.newText):
		return skipEncoding
	// Both sides must say so, or adding the comment would hide any change from review.
	case (c.before.mode == "" || isGenerated(c.oldText)) && (c.after.mode == "" || isGenerated(c.newText)):
		return skipGenerated
	}
	return ""
}

func isBinary(text string) bool {
	return strings.IndexByte(text, 0) >= 0 || strings.HasPrefix(text, "version https://git-lfs.github.com/spec/")
}

// isGenerated looks for the usual marks in a comment near the top.
func isGenerated(text string) bool {
	for line := range strings.Lines(text[:min(len(text), 1000)]) {
		comment := strings.TrimLeft(line, "\uFEFF/#*-<!; \t")
		if comment != line && (strings.HasPrefix(comment, "@generated") ||
			strings.HasPrefix(comment, "Code generated") && strings.Contains(comment, "DO NOT EDIT")) {
			return true
		}
	}
	return false
}
