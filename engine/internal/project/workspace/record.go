package workspace

import (
	"io/fs"
	"slices"
	"strings"
)

// Status is what the last finished Apply or Undo left in a record file. Without one it is the zero value.
type Status struct {
	// Transaction is the id of that Apply or Undo.
	Transaction string `json:"transaction"`
	Root        string `json:"root"`
	// Applied is the changeset's hash, until it is undone.
	Applied string `json:"applied,omitempty"`
	// Kept are the files that it left as they were, because the user had edited them.
	Kept []string `json:"kept,omitempty"`
}

// StatusOf reads a record file.
func StatusOf(recordFile string) (Status, error) { return loadJSON[Status](recordFile) }

// Applied reports whether the record's changeset has been applied and not undone.
func Applied(recordFile string) bool {
	status, err := StatusOf(recordFile)
	return err == nil && status.Applied != ""
}

// record is the whole of a record file: what Undo needs to know of an Apply.
type record struct {
	Status
	Reversals []reversal `json:"reversals,omitempty"`
	// Folders are those that Apply made.
	Folders []string `json:"folders,omitempty"`
	// Written is what the first release stored in place of Reversals. It is only read.
	Written Changeset `json:"written,omitempty"`
}

// reversal takes one written file back. It holds no more than the edits, since it is only ever
// used on a file that still has the written bytes.
type reversal struct {
	Path string `json:"path"`
	// Before and After are hashes of what the path held, and Size is the greater of their lengths.
	Before string      `json:"before"`
	After  string      `json:"after"`
	Size   int64       `json:"size"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Edits  []byteEdit  `json:"edits,omitempty"`
}

func reversalsOf(written Changeset) []reversal {
	reversals := make([]reversal, len(written))
	for i, e := range written {
		reversals[i] = reversal{e.Path, e.before().hash(), e.after().hash(), int64(max(len(e.Old), len(e.New))), e.Mode, editsBetween(e.New, e.Old)}
	}
	return reversals
}

// step returns the change that takes back a file which holds the written bytes.
func (r reversal) step(now file) (Entry, error) {
	e := Entry{Path: r.Path, Existed: now.exists, Old: now.data, Deleted: r.Before == content{}.hash(), Mode: r.Mode}
	if now.exists {
		e.Mode = now.mode
	}
	var err error
	e.New, err = withEdits(now.data, r.Edits)
	return e, err
}

// joinReversals returns one reversal for each path, in order. Where both lists have one, the first list's counts.
func joinReversals(first, second []reversal) []reversal {
	all := slices.Concat(first, second)
	slices.SortStableFunc(all, func(a, b reversal) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b reversal) bool { return a.Path == b.Path })
}

// loadRecord also returns the record's transactions that were set aside unfinished. The record then
// covers whatever they may have written, so that the next Apply or Undo settles them.
func (w *Workspace) loadRecord(recordFile string) (record, []transaction, error) {
	rec, err := loadJSON[record](recordFile)
	if err != nil {
		return rec, nil, err
	}
	if rec.Applied != "" && rec.Root != w.Root {
		return rec, nil, appliedElsewhere(rec.Root, w.Root)
	}
	rec.Reversals, rec.Written = joinReversals(rec.Reversals, reversalsOf(rec.Written)), nil
	unfinished := w.setAsideFor(recordFile)
	for _, t := range unfinished {
		// The record has every file of an unfinished undo already, so this adds only those of an apply.
		rec.Reversals, rec.Folders = joinReversals(rec.Reversals, reversalsOf(t.Steps)), append(rec.Folders, t.Made...)
	}
	return rec, unfinished, nil
}
