// Package workspace is the only code that writes in a user's project. Agents read and edit through
// a View, whose edits collect in a Changeset; Apply and Undo move a changeset in and out of the files.
package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

// Entry is the change of one file.
type Entry struct {
	Path    string      `json:"path"`
	Existed bool        `json:"existed,omitempty"`
	Old     []byte      `json:"old,omitempty"` // the base that the change was made on
	New     []byte      `json:"new,omitempty"`
	Deleted bool        `json:"deleted,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"` // permission bits, which no change alters
}

// content is what a path holds: a file's bytes, or nothing.
type content struct {
	exists bool
	data   []byte
}

func (c content) equal(o content) bool { return c.exists == o.exists && bytes.Equal(c.data, o.data) }

func (c content) hash() string {
	if !c.exists {
		return "absent"
	}
	sum := sha256.Sum256(c.data)
	return hex.EncodeToString(sum[:])
}

func (e Entry) before() content { return content{e.Existed, e.Old} }
func (e Entry) after() content  { return content{!e.Deleted, e.New} }

// Changeset is a list of entries, sorted by path, each of which changes something. It is never modified in place.
type Changeset []Entry

// Paths lists the changed files.
func (cs Changeset) Paths() []string {
	paths := make([]string, len(cs))
	for i, e := range cs {
		paths[i] = e.Path
	}
	return paths
}

// Hash identifies the changeset, bases included.
func (cs Changeset) Hash() string {
	var text []byte
	for _, e := range cs {
		text = fmt.Appendf(text, "%q %s %s %o\n", e.Path, e.before().hash(), e.after().hash(), e.Mode)
	}
	return content{true, text}.hash()
}

// With returns cs followed by later. For a file in both, the later bytes win and the first base is kept.
func (cs Changeset) With(later Changeset) Changeset {
	byPath := make(map[string]Entry, len(cs)+len(later))
	for _, e := range slices.Concat(cs, later) {
		if first, ok := byPath[e.Path]; ok {
			e.Existed, e.Old = first.Existed, first.Old
		}
		byPath[e.Path] = e
	}
	maps.DeleteFunc(byPath, func(_ string, e Entry) bool { return e.before().equal(e.after()) })
	return slices.SortedFunc(maps.Values(byPath), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

// plus returns cs with the entries of other for the files that it does not change.
func (cs Changeset) plus(other Changeset) Changeset { return cs.With(other.Without(cs)) }

// Without leaves out the files that other changes.
func (cs Changeset) Without(other Changeset) Changeset {
	changed := other.byPath()
	return cs.filter(func(e Entry) bool { return changed[e.Path].Path == "" })
}

func (cs Changeset) filter(keep func(Entry) bool) Changeset {
	return slices.DeleteFunc(slices.Clone(cs), func(e Entry) bool { return !keep(e) })
}

// Within keeps the entries for the files that an agent may change.
func (cs Changeset) Within(may Writable) Changeset {
	return cs.filter(func(e Entry) bool { return may.Allows(e.Path) })
}

// Merge replaces the entries for an agent's files with those that the agent left. A file that the
// agent changed back has none.
func (cs Changeset) Merge(changes Changeset, may Writable) Changeset {
	others := cs.filter(func(e Entry) bool { return !may.Allows(e.Path) })
	return others.With(changes.Within(may))
}

// Reverse returns the changeset that takes this one back.
func (cs Changeset) Reverse() Changeset {
	reversed := slices.Clone(cs)
	for i, e := range cs {
		reversed[i] = e.inverse()
	}
	return reversed
}

// LineCounts returns how many lines the changeset adds and removes.
func (cs Changeset) LineCounts() (added, removed int) {
	for _, e := range cs {
		for _, c := range linediff.Changes(linediff.Split(string(e.Old)), linediff.Split(string(e.New))) {
			added, removed = added+c.ReplEnd-c.ReplStart, removed+c.End-c.Start
		}
	}
	return added, removed
}

func (e Entry) inverse() Entry {
	return Entry{Path: e.Path, Existed: !e.Deleted, Old: e.New, New: e.Old, Deleted: !e.Existed, Mode: e.Mode}
}
