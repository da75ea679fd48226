package git

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/text/notebook"
)

// maxNewGenerated is the most that is read of a new file which calls itself generated.
const maxNewGenerated = 200_000

// sniffBytes is how much of a file that is too large to read shows whether it is binary.
const sniffBytes = 8000

// Skipped is a changed file that is not shown.
type Skipped struct {
	Path, Reason string
	// Unread says that it may hold source which deserved a review.
	Unread bool
	// Leaks says that the change puts a secret into the repository.
	Leaks bool
}

// skip is the reason why a file is not shown.
type skip string

func (s skip) Error() string { return string(s) }

const (
	skipSecret        skip = "secret file"
	skipLeak          skip = "secret file, which the change adds or edits"
	skipEncrypted     skip = "secret file, which git encrypts"
	skipLock          skip = "lock file"
	skipGenerated     skip = "generated file"
	skipNewLarge      skip = "new, and headed as generated: too large to check"
	skipName          skip = "its name is not UTF-8"
	skipBinary        skip = "binary file"
	skipEncoding      skip = "not UTF-8 text"
	skipTooLarge      skip = "too large: past 8 MiB"
	skipLargeGone     skip = "deleted, and too large to show"
	skipPastTotal     skip = "too large: the change is past 64 MiB in all"
	skipLink          skip = "symlink"
	skipSubmodule     skip = "submodule"
	skipSubmoduleGone skip = "deleted submodule"
	skipUnmerged      skip = "unresolved merge conflict"
	skipUnreadable    skip = "cannot be read"
	skipEndings       skip = "only line endings changed"
	skipOutputs       skip = "only outputs or metadata changed"
	skipMode          skip = "only the mode changed"
)

func (s skip) of(file string) Skipped {
	unread := []skip{
		skipEncoding, skipTooLarge, skipPastTotal, skipUnmerged, skipUnreadable, skipSubmodule, skipNewLarge, skipName,
	}
	return Skipped{Path: file, Reason: string(s), Unread: slices.Contains(unread, s), Leaks: s == skipLeak}
}

// sourceExtensions mark files that are never taken for binary, or one NUL in a comment would hide a change from review.
const sourceExtensions = " .bash .bat .c .cc .cjs .cmd .cpp .cs .css .cxx .dart .ex .go .h .hpp .html .java .js " +
	".json .jsx .kt .lua .md .mjs .php .pl .ps1 .py .r .rb .rs .scala .sh .sql .swift" +
	" .toml .ts .tsx .vue .yaml .yml .zsh "

// Skip says why a file with this text, or one that starts so, is left out of a review of whole files.
// The reason is empty for a file that is shown.
func Skip(file, text string) Skipped {
	reason := cmp.Or(skipByName(file, nil), skipByBytes(file, text))
	if reason == "" && isGenerated(text) {
		reason = skipGenerated
	}
	return reason.of(file)
}

// sizeLimit is larger for a notebook, of which only the cells' source is kept.
func sizeLimit(file string) int64 {
	if notebook.Is(file) {
		return maxTotalBytes / 2
	}
	return workspace.MaxFileBytes
}

func skipOfLarge(file, start string) skip { return cmp.Or(skipByBytes(file, start), skipTooLarge) }

// skipByName gives the reason, if any, that needs no look at the bytes.
func skipByName(file string, attributes map[string]string) skip {
	name := strings.ToLower(path.Base(file))
	switch {
	case workspace.Encrypts(attributes["filter"]):
		return skipEncrypted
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

var setsSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)PRIVATE KEY|(key|token|secret|password|auth)\w*"?\s*[=:]\s*"?[^\s"$]`)
})

// leaks reports whether a change gives a secret file new content. Some files are secret only because they
// can hold a key, and projects commit them on purpose, so those must be seen to set one.
func (c *change) leaks() bool {
	if !c.after.isFile() || c.newText == c.oldText || strings.TrimSpace(c.newText) == "" {
		return false
	}
	name := strings.ToLower(c.path)
	oftenHarmless := hasSuffix(name, ".npmrc", ".envrc", ".flaskenv", "mcp.json", "settings.json", ".pem")
	return !oftenHarmless || setsSecret().MatchString(c.newText)
}

// holdsSamples matches the paths in which a credential is taken to be made up.
var holdsSamples = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)test|spec|fixture|example|sample|mock|template|docs?/|locale|i18n|lang`)
})

// isCredential reports whether a file is a secret one by its name and content together.
func (c *change) isCredential() bool {
	return !holdsSamples().MatchString(c.path) &&
		workspace.IsCredential(path.Base(c.path), cmp.Or(c.newText, c.oldText))
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func (c *change) skipByContent() skip {
	switch {
	case c.after.mode == modeLink && c.before.isFile() && skipByBytes(c.path, c.oldText) == "":
		c.newText = "symlink to " + c.newText + "\n" // the text that it replaces is lost, which a reviewer must see
	case c.after.mode == modeLink || c.before.mode == modeLink && c.after.mode == "":
		return skipLink
	case skipByBytes(c.path, c.newText) == skipBinary && c.oldText != "" && skipByBytes(c.path, c.oldText) == "" &&
		utf8.ValidString(c.newText) && strings.Contains(c.newText, "\x00"):
		return skipEncoding // one NUL would otherwise hide an edit of a Makefile
	case skipByBytes(c.path, c.newText) != "":
		return skipByBytes(c.path, c.newText)
	case skipByBytes(c.path, c.oldText) != "" && c.after.mode == "":
		return skipBinary
	case skipByBytes(c.path, c.oldText) != "" || c.before.mode == modeLink:
		c.oldText = "" // it has become text, all of which is shown as new
	// The old side must say so too, or adding the comment would hide any change from review.
	case isGenerated(c.oldText) && (c.after.mode == "" || isGenerated(c.newText)):
		return skipGenerated
	case c.before.mode == "" && isGenerated(c.newText) && len(c.newText) > maxNewGenerated:
		return skipNewLarge
	}
	return ""
}

// skipByBytes lets through text in any encoding that keeps ASCII as it is. Its other bytes are replaced when
// it is shown.
func skipByBytes(file, text string) skip {
	nuls := strings.Count(text, "\x00")
	isSource := strings.Contains(sourceExtensions, " "+strings.ToLower(path.Ext(file))+" ") ||
		strings.HasPrefix(text, "#!")
	switch {
	case strings.HasPrefix(text, "version https://git-lfs.github.com/spec/") && !isSource:
		return skipBinary
	case nuls > 0 && (strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")),
		nuls > 0 && isSource && (nuls > len(text)/4 || !utf8.ValidString(text)):
		return skipEncoding
	case nuls > 0 && !isSource:
		return skipBinary
	}
	return ""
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
