package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
)

// maxPinnedBytes bounds the uncommitted text that a revision keeps.
const maxPinnedBytes = 16 << 20

// Revision names one state of the files, in a form that can be stored and outlasts later edits.
type Revision struct {
	// Commit is empty before the first commit.
	Commit string `json:"commit,omitempty"`
	// Files are those that differ from the commit.
	Files map[string]Pinned `json:"files,omitempty"`
}

// Pinned is one file of a revision. The zero value says that there is no such file.
type Pinned struct {
	Mode string `json:"mode,omitempty"`
	// ID names the bytes where git has them. Otherwise Text holds them, and Sum is their hash, which
	// still fits the file once keys are redacted from the text. With neither, the work tree's file stands.
	ID   string `json:"id,omitempty"`
	Text string `json:"text,omitempty"`
	Sum  string `json:"sum,omitempty"`
}

func pin(s sides, changes []*change) Revision {
	if s.end != "" {
		return Revision{Commit: s.end, Files: map[string]Pinned{}}
	}
	revision, room := Revision{Commit: s.base, Files: map[string]Pinned{}}, maxPinnedBytes
	for _, c := range changes {
		pinned := Pinned{Mode: c.after.mode, ID: c.after.id}
		if c.after.isFile() && c.after.id == "" && c.skip == "" && len(c.newText) <= room &&
			utf8.ValidString(c.newText) {
			pinned.Text, pinned.Sum = c.newText, sumOf(c.newText)
			room -= len(c.newText)
		}
		revision.Files[c.path] = pinned
	}
	return revision
}

func sumOf(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return hex.EncodeToString(sum[:])
}

// Checkout shows a revision in a workspace without writing anything. It is safe for concurrent use.
type Checkout struct {
	workspace *workspace.Workspace
	revision  Revision
	shared    singleflight.Group
}

// In returns the revision's checkout in a workspace.
func (r Revision) In(w *workspace.Workspace) *Checkout { return &Checkout{workspace: w, revision: r} }

// Overlay returns what turns the work tree, as it is at this moment, into the revision. Ignored files
// stay, since commands need them. The entries hold no old bytes, so they must never be applied.
func (c *Checkout) Overlay(ctx context.Context) (workspace.Changeset, error) {
	overlay, err, _ := c.shared.Do("", func() (any, error) { return c.overlay(ctx) })
	changes, _ := overlay.(workspace.Changeset)
	return changes, err
}

func (c *Checkout) overlay(ctx context.Context) (overlay workspace.Changeset, _ error) {
	r := repo{c.workspace.Root}
	files, err := r.tree(ctx, c.revision.Commit)
	if err != nil {
		return nil, err
	}
	for path, pinned := range c.revision.Files {
		files[path] = version{pinned.Mode, pinned.ID}
	}
	disk, err := r.working(ctx, false)
	if err != nil {
		return nil, err
	}
	s, err := r.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	room := maxTotalBytes
	for _, path := range c.differing(files, disk) {
		entry, differs, err := c.entry(s, path, files[path], disk[path])
		if err != nil {
			return nil, unreadableObject(path, err)
		}
		room -= len(entry.New)
		if room < 0 {
			return nil, fault.New(fault.Limit, "git: the work tree is more than %d MiB away from the reviewed "+
				"revision; check that revision out", maxTotalBytes>>20)
		}
		if differs {
			overlay = append(overlay, entry)
		}
	}
	return overlay, nil
}

// differing lists the paths at which the work tree may not hold the revision's file. It leaves out
// those that agents are kept from, which a view would otherwise list and search.
func (c *Checkout) differing(files, disk listing) []string {
	paths := slices.AppendSeq(differing(files, disk), maps.Keys(c.revision.Files))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, err := c.workspace.Clean(path)
		return fault.KindOf(err) == fault.Guard || workspace.IsSecret(path) // Clean may stop at a folder of that name
	})
}

// entry returns a path's part of the overlay. A link or a file too large to load is taken away where it differs.
func (c *Checkout) entry(s *store, path string, want, onDisk version) (_ workspace.Entry, differs bool, _ error) {
	pinned := c.revision.Files[path]
	gone := workspace.Entry{Path: path, Existed: true, Deleted: true}
	switch {
	case want.mode == modeSubmodule || onDisk.mode == modeSubmodule || want.id != "" && want == onDisk:
		return gone, false, nil
	case want.mode == "":
		return gone, onDisk.mode != "", nil
	case want.id == "" && pinned.Sum == "":
		return gone, false, nil
	}
	now, unread := s.read(path, version{mode: onDisk.mode})
	sameKind := unread == nil && onDisk.mode == want.mode
	if want.id == "" {
		return fileEntry(path, want, pinned.Text), !sameKind || sumOf(now) != pinned.Sum, nil
	}
	text, err := s.read(path, want)
	_, tooLarge := errors.AsType[skip](err)
	if err != nil && !tooLarge {
		return gone, false, err
	}
	switch {
	case !tooLarge && sameKind && now == text:
		return gone, false, nil
	case tooLarge || !want.isFile():
		return gone, onDisk.mode != "", nil
	}
	return fileEntry(path, want, text), true, nil
}

func fileEntry(path string, v version, text string) workspace.Entry {
	mode := fs.FileMode(0o644)
	if v.mode == modeExecutable {
		mode = 0o755
	}
	return workspace.Entry{Path: path, New: []byte(text), Mode: mode}
}
