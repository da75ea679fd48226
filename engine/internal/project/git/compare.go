package git

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/linediff"
	"triad/engine/internal/text/notebook"
)

const (
	contextLines  = 8
	maxTotalBytes = 64 << 20
	attrGenerated = "linguist-generated"
)

// change is one path that may differ between two listings.
type change struct {
	path, oldPath    string
	before, after    version
	oldText, newText string
	skip             skip
}

func differing(before, after listing) []string {
	paths := map[string]bool{}
	for _, side := range []listing{before, after} {
		for path := range side {
			if before[path] != after[path] {
				paths[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// load reads both sides of each path, and drops those that prove to be the same.
func (r repo) load(ctx context.Context, paths []string, between sides) ([]*change, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	names := []string{"text", "eol", "filter"}
	// A change that touches the attributes could otherwise call its own source generated, and go unread.
	if !slices.ContainsFunc(paths, func(file string) bool { return path.Base(file) == ".gitattributes" }) {
		names = append(names, attrGenerated)
	}
	attributes, err := r.attributes(ctx, paths, names...)
	if err != nil {
		return nil, err
	}
	s, err := r.openStore(ctx)
	if err != nil {
		return nil, fault.New(fault.Storage, "git: cannot read the repository: %w", err)
	}
	defer s.close()
	autoCRLF := r.setting(ctx, "core.autocrlf")
	var changes []*change
	room := maxTotalBytes
	for _, path := range paths {
		c := &change{path: path, before: between.before[path], after: between.after[path]}
		err := c.read(s, convertsEndings(attributes[path], autoCRLF))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil && !errors.As(err, &c.skip) {
			return nil, unreadableObject(path, err)
		}
		if err == nil && c.before.mode == c.after.mode && c.oldText == c.newText {
			continue
		}
		room -= c.classify(attributes[path], room)
		changes = append(changes, c)
	}
	return changes, nil
}

func unreadableObject(path string, cause error) error {
	return fault.New(fault.Argument, "git: cannot read %s from the repository (%w); triad never fetches, "+
		"so in a partial clone run `git diff` on this change once first", path, cause)
}

// convertsEndings reports whether git would store a work tree file's CRLF as LF.
func convertsEndings(attributes map[string]string, autoCRLF string) bool {
	return attributes["text"] != "unset" &&
		(attributes["text"] != "" || attributes["eol"] != "" || autoCRLF == "true" || autoCRLF == "input")
}

func (c *change) read(s *store, convertsEndings bool) (err error) {
	switch {
	case c.before.mode == modeSubmodule && c.after.isFile():
		c.before = version{} // the file that took its place is shown as new
	case c.before.mode == modeSubmodule && c.after.mode == "":
		return skipSubmoduleGone
	case c.before.mode == modeSubmodule || c.after.mode == modeSubmodule:
		return skipSubmodule
	case c.after.mode == modeUnmerged:
		return skipUnmerged
	}
	c.oldText, err = s.read(c.path, c.before)
	if err != nil {
		return err
	}
	c.newText, err = s.read(c.path, c.after)
	if c.after.id == "" && convertsEndings && !strings.Contains(c.oldText, "\r\n") {
		c.newText = strings.ReplaceAll(c.newText, "\r\n", "\n")
	}
	return err
}

// classify decides whether the change is shown, lets go of text that is not needed, and returns the bytes
// that it keeps.
func (c *change) classify(attributes map[string]string, room int) int {
	reason := skipByName(c.path, attributes)
	switch {
	case reason == "" && c.isCredential():
		reason = skipSecret
	case reason == skipGenerated && c.before.mode == "" && isGenerated(c.newText) && attributes[attrGenerated] == "":
		reason = "" // a new file's name is as much the change's own word as its header
	}
	if reason != "" && c.skip != skipSubmodule {
		c.skip = reason
	} else if c.skip == "" {
		c.skip = c.skipByContent()
	}
	if c.skip == skipTooLarge && c.after.mode == "" {
		c.skip = skipLargeGone
	}
	size := len(c.oldText) + len(c.newText)
	if c.skip == "" && size > room {
		c.skip = skipPastTotal
	}
	if c.skip == "" || c.skip == skipSecret && size <= room { // a secret is kept to be known under another name
		return size
	}
	c.oldText, c.newText = "", ""
	return 0
}

// describe returns the change as a file to review, or the reason why there is nothing to read.
func (c *change) describe() (File, skip) {
	switch {
	case c.skip == skipSecret && c.leaks():
		return File{}, skipLeak
	case c.skip != "":
		return File{}, c.skip
	case !utf8.ValidString(c.path) && c.after.mode != "":
		return File{}, skipName // neither a model nor a stored plan could name it
	}
	f := File{Path: c.path, OldPath: c.oldPath, Status: "modified", Hunks: Hunks(c.path, c.oldText, c.newText)}
	switch {
	case c.oldPath != "":
		f.Status = "renamed"
	case c.before.mode == "":
		f.Status = "added"
	case c.after.mode == "":
		f.Status = "deleted"
	case len(f.Hunks) > 0:
	case c.oldText == c.newText:
		return File{}, skipMode + skip(": "+c.before.mode+" to "+c.after.mode)
	case notebook.Is(c.path):
		return File{}, skipOutputs
	default:
		return File{}, skipEndings
	}
	return f, ""
}

// Hunks compares two versions of a file as a reviewer is shown them: without their line endings and,
// for a notebook, without its outputs.
func Hunks(file, oldText, newText string) []linediff.Hunk {
	return linediff.Hunks(bareLines(notebook.Source(file, oldText)), bareLines(notebook.Source(file, newText)),
		contextLines)
}

func bareLines(text string) []string {
	lines := linediff.Split(text)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r\n")
	}
	return lines
}
