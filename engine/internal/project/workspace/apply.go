package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"triad/engine/internal/fault"
)

// look returns what a path holds, if it is still its own canonical name and has at most limit bytes.
func (w *Workspace) look(path string, limit int64) (file, bool) {
	if clean, err := w.cleanFile(path); err != nil || clean != path {
		return file{}, false
	}
	f, err := w.load(path, limit)
	return f, err == nil
}

// holds reports whether path holds want. It also gives the file's mode.
func (w *Workspace) holds(path string, want content) (fs.FileMode, bool) {
	f, ok := w.look(path, int64(len(want.data)))
	return f.mode, ok && f.equal(want)
}

func (w *Workspace) written(e Entry) bool {
	_, ok := w.holds(e.Path, e.after())
	return ok
}

// edited reports whether a file holds neither its old nor its new bytes.
func (w *Workspace) edited(e Entry) bool {
	_, old := w.holds(e.Path, e.before())
	return !old && !w.written(e)
}

// Pending returns the entries that the workspace lacks, with the modes that their files have now.
// A file that holds neither its old nor its new bytes is a conflict.
func (w *Workspace) Pending(cs Changeset) (Changeset, error) {
	var pending Changeset
	var moved []string
	for _, e := range cs {
		if w.written(e) {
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

func appliedElsewhere(there, here string) error {
	return fault.New(fault.Conflict, "this change was applied in %s, not in %s: undo it there first", there, here)
}

// Apply writes all of cs or, even across a crash, none of it, and keeps in recordFile what Undo needs.
// check, if not nil, runs first with the workspace held, so it must not call Share. If an earlier Apply
// or Undo was left unfinished, this writes the rest, and keeps the user's edits to files that had the change.
func (w *Workspace) Apply(ctx context.Context, cs Changeset, recordFile string, check func(context.Context) error) error {
	release, err := w.own(ctx)
	if err != nil {
		return err
	}
	defer release()
	rec, unfinished, err := w.loadRecord(recordFile)
	if err != nil {
		return err
	}
	hash, kept := cs.Hash(), w.editedOnTop(cs, rec, unfinished)
	cs = slices.DeleteFunc(slices.Clone(cs), func(e Entry) bool { return slices.Contains(kept, e.Path) })
	steps, err := w.Pending(cs)
	if rec.Applied == hash && len(steps) == 0 && len(unfinished) == 0 {
		return nil // it is there, or has been edited since; only what was reverted by hand is written again
	}
	if err == nil && check != nil {
		if err = check(ctx); err == nil {
			steps, err = w.Pending(cs)
		}
	}
	if err != nil && len(unfinished) > 0 {
		return fmt.Errorf("the patch stays unfinished, and an undo would take out the part that is written: %w", err)
	}
	if err != nil {
		return err
	}
	made := w.missingFolders(steps)
	next := record{Status: Status{Applied: hash, Kept: kept}, Files: rec.Files, Folders: slices.Concat(rec.Folders, made)}
	next.add(steps)
	return w.commit(ctx, transaction{RecordFile: recordFile, Steps: steps, Made: made}, next)
}

// editedOnTop lists the files that had the change when a transaction was cut short, and that the user
// has edited since. An edit to a file that lacked the change stays a conflict.
func (w *Workspace) editedOnTop(cs Changeset, rec record, unfinished []transaction) (paths []string) {
	if len(unfinished) == 0 {
		return nil
	}
	// Each path maps to what the last transaction that names it had left there.
	left := map[string]content{}
	for _, t := range unfinished {
		swapped := w.swapped(t)
		for i, step := range t.Steps {
			if left[step.Path] = step.before(); swapped[i] {
				left[step.Path] = step.after()
			}
		}
	}
	for _, e := range cs {
		was, named := left[e.Path]
		if (named && was.equal(e.after()) || !named && rec.Applied != "") && w.edited(e) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// Undone lists the files that Undo put back, and those that it kept because they were changed since.
type Undone struct {
	Restored []string `json:"restored"`
	Kept     []string `json:"kept"`
}

// Undo restores the files that still hold what Apply wrote, and removes the folders that it made. If it
// can only keep files, the change stays applied, unless there is an unfinished Apply or Undo to settle.
func (w *Workspace) Undo(ctx context.Context, cs Changeset, recordFile string) (Undone, error) {
	release, err := w.own(ctx)
	if err != nil {
		return Undone{}, err
	}
	defer release()
	rec, unfinished, err := w.loadRecord(recordFile)
	if err != nil {
		return Undone{}, err
	}
	if rec.Applied == "" && len(rec.Files) == 0 && len(unfinished) == 0 {
		return Undone{}, fault.New(fault.Argument, "nothing to undo: this change was never applied, or is already undone")
	}
	steps, rest := w.reverse(cs, rec)
	if len(steps) > 0 || len(rest.Kept) == 0 || len(unfinished) > 0 {
		err = w.commit(ctx, transaction{RecordFile: recordFile, Steps: steps, Made: w.missingFolders(steps), Drop: rec.Folders}, rest)
	}
	return Undone{Restored: steps.Paths(), Kept: rest.Kept}, err
}

// reverse returns the steps of an undo, and the record of what they leave in the workspace.
func (w *Workspace) reverse(cs Changeset, rec record) (steps Changeset, rest record) {
	for _, e := range cs.Reverse() {
		i := slices.IndexFunc(rec.Files, func(f fileName) bool { return f.Path == e.Path })
		if i < 0 {
			continue
		}
		e.Mode = rec.Files[i].Mode
		step, err := w.Pending(Changeset{e})
		if err != nil {
			rest.add(Changeset{e})
			rest.Kept, rest.Folders = append(rest.Kept, e.Path), rec.Folders
		}
		steps = append(steps, step...)
	}
	return steps, rest
}
