package workspace

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"triad/engine/internal/fault"
)

// record is what Undo needs to know of an Apply.
type record struct {
	Transaction string    `json:"transaction"`
	Root        string    `json:"root"`
	Applied     string    `json:"applied,omitempty"` // the changeset's hash, until it is undone
	Written     Changeset `json:"written,omitempty"`
	Folders     []string  `json:"folders,omitempty"`
}

// Applied reports whether the record's changeset has been applied and not undone.
func Applied(recordFile string) bool {
	rec, err := loadJSON[record](recordFile)
	return err == nil && rec.Applied != ""
}

// holds reports whether path is still its own canonical name and holds want. It also gives the file's mode.
func (w *Workspace) holds(path string, want content) (fs.FileMode, bool) {
	if clean, err := w.cleanFile(path); err != nil || clean != path {
		return 0, false
	}
	f, err := w.load(path, int64(len(want.data)))
	return f.mode, err == nil && f.equal(want)
}

// Pending returns the entries that the workspace lacks, with the modes that their files have now.
// A file that holds neither its old nor its new bytes is a conflict.
func (w *Workspace) Pending(cs Changeset) (Changeset, error) {
	var pending Changeset
	var moved []string
	for _, e := range cs {
		if _, done := w.holds(e.Path, e.after()); done {
			continue
		}
		mode, ok := w.holds(e.Path, e.before())
		if !ok {
			moved = append(moved, e.Path)
		}
		if e.Existed {
			e.Mode = mode
		}
		pending = append(pending, e)
	}
	if len(moved) > 0 {
		return nil, conflict(moved)
	}
	return pending, nil
}

func conflict(paths []string) error {
	return fault.New(fault.Conflict, "conflict: %s changed in the workspace after this work began, so nothing was written; merge the patch by hand, or run the task again",
		strings.Join(paths, ", "))
}

// Apply writes all of cs or, even across a crash, none of it, and keeps in recordFile what Undo needs.
// check, if not nil, runs first with the workspace held, so it must not call Share.
func (w *Workspace) Apply(ctx context.Context, cs Changeset, recordFile string, check func(context.Context) error) error {
	release, err := w.own(ctx)
	if err != nil {
		return err
	}
	defer release()
	rec, err := w.loadRecord(recordFile)
	if err != nil {
		return err
	}
	steps, err := w.Pending(cs)
	if rec.Applied == cs.Hash() && len(steps) == 0 {
		return nil // it is there, or has been edited since; only what was reverted by hand is written again
	}
	if err == nil && check != nil {
		if err = check(ctx); err == nil {
			steps, err = w.Pending(cs)
		}
	}
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	made := w.missingFolders(steps)
	return w.commit(transaction{RecordFile: recordFile, Steps: steps, Made: made},
		record{Root: w.Root, Applied: cs.Hash(), Written: rec.Written.With(steps), Folders: slices.Concat(rec.Folders, made)})
}

func (w *Workspace) loadRecord(recordFile string) (record, error) {
	rec, err := loadJSON[record](recordFile)
	if err == nil && rec.Applied != "" && rec.Root != w.Root {
		err = fault.New(fault.Conflict, "this change was applied in %s, not in %s: undo it there first", rec.Root, w.Root)
	}
	return rec, err
}

// Undone lists the files that Undo put back, and those that it kept because they were changed since.
type Undone struct {
	Restored []string `json:"restored"`
	Kept     []string `json:"kept"`
}

// Undo restores the files that still hold what Apply wrote, and removes the folders that it made.
func (w *Workspace) Undo(ctx context.Context, recordFile string) (Undone, error) {
	release, err := w.own(ctx)
	if err != nil {
		return Undone{}, err
	}
	defer release()
	rec, err := w.loadRecord(recordFile)
	if err != nil {
		return Undone{}, err
	}
	if rec.Applied == "" {
		return Undone{}, fault.New(fault.Argument, "nothing to undo: this change was never applied, or is already undone")
	}
	var steps Changeset
	kept := []string{}
	for _, e := range rec.Written {
		if mode, ours := w.holds(e.Path, e.after()); ours {
			if !e.Deleted {
				e.Mode = mode
			}
			steps = append(steps, e.inverse())
		} else if _, old := w.holds(e.Path, e.before()); !old {
			kept = append(kept, e.Path)
		}
	}
	t := transaction{RecordFile: recordFile, Steps: steps, Made: w.missingFolders(steps), Drop: rec.Folders}
	if err := w.commit(t, record{Root: w.Root}); err != nil {
		return Undone{}, err
	}
	return Undone{Restored: steps.Paths(), Kept: kept}, nil
}

func (e Entry) inverse() Entry {
	return Entry{Path: e.Path, Existed: !e.Deleted, Old: e.New, New: e.Old, Deleted: !e.Existed, Mode: e.Mode}
}
