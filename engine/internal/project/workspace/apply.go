package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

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

func (w *Workspace) holds(path string, want content) bool {
	f, ok := w.look(path, int64(len(want.data)))
	return ok && f.equal(want)
}

func (w *Workspace) written(e Entry) bool { return w.holds(e.Path, e.after()) }

// edited reports whether a file holds neither its old nor its new bytes.
func (w *Workspace) edited(e Entry) bool { return !w.holds(e.Path, e.before()) && !w.written(e) }

// maxChecks is how often Apply checks a patch whose files the user keeps editing meanwhile.
const maxChecks = 3

// Apply merges a patch into the files: all of it or, even across a crash, none of it. It writes only what they
// lack, so it also finishes an Apply or Undo that was cut short. check, if not nil, gets the merged changeset
// before that is written. It runs with the workspace held, so it must not call Share.
func (w *Workspace) Apply(ctx context.Context, p Patch, check func(context.Context, Changeset) error) error {
	release, err := w.own(ctx)
	if err != nil {
		return err
	}
	defer release()
	h, err := w.loadHistory(p)
	if err != nil {
		return err
	}
	presence := h.presence(w.lookOver(nil))
	steps, err := w.checkedSteps(ctx, presence.Lacking(p.Changes), check)
	switch {
	case err != nil && len(h.unfinished) > 0:
		return fmt.Errorf("the patch stays unfinished, and an undo would take out the part that is written: %w", err)
	case err != nil || len(steps) == 0 && h.Applied != "" && len(h.unfinished) == 0:
		return err
	}
	written := steps
	if !h.byHand {
		written = presence.Shown.plus(steps)
	}
	rec := record{Status: Status{Applied: p.Changes.Hash()}, InGit: w.versionsInGit(ctx, written)}
	rec.note(written, p.Changes)
	rec.EmptyFolders = w.emptyFoldersOf(steps)
	if len(presence.Has) > 0 {
		rec.EmptyFolders = append(rec.EmptyFolders, h.EmptyFolders...)
	}
	if len(h.unfinished) > 0 {
		rec.Kept = presence.Shown.filter(w.edited).Paths()
	}
	t := transaction{RecordFile: p.RecordFile, Steps: steps, Made: w.missingFolders(steps)}
	t.Drop = foldersOfAll(written.filter(func(e Entry) bool { return e.Deleted }))
	return w.commit(ctx, t, rec)
}

// checkedSteps merges cs into the files as they are once check has passed that very merge.
func (w *Workspace) checkedSteps(
	ctx context.Context, cs Changeset, check func(context.Context, Changeset) error,
) (Changeset, error) {
	added := cs.filter(func(e Entry) bool { return !e.Existed })
	if err := w.checkNotSparse(ctx, added.Paths()); err != nil {
		return nil, err
	}
	checked := ""
	for checks := 0; ; checks++ {
		steps, clashes := w.Rebase(cs)
		switch {
		case len(clashes) > 0:
			return nil, Conflict(clashes.Paths())
		case len(steps) == 0 || check == nil || steps.Hash() == checked:
			return steps, nil
		case checks == maxChecks:
			return nil, fault.New(fault.Conflict, "conflict: the patch's files were edited each time that it "+
				"was checked, so nothing was written; apply it again in a quiet moment")
		}
		if err := check(ctx, steps); err != nil {
			return nil, err
		}
		checked = steps.Hash()
	}
}

// Undone lists the files that Undo put back, and those that it kept because the user's edits meet the change.
type Undone struct {
	Restored []string `json:"restored"`
	Kept     []string `json:"kept"`
}

// Undo merges what Apply wrote out of the files again, and removes the folders that this empties. If it can only
// keep files, the change stays applied, unless there is an unfinished Apply or Undo to settle. allow, if not nil,
// is asked first, with the workspace held, and gets the entries of the files that would be kept.
func (w *Workspace) Undo(ctx context.Context, p Patch, allow func(kept Changeset) error) (Undone, error) {
	release, err := w.own(ctx)
	if err != nil {
		return Undone{}, err
	}
	defer release()
	h, err := w.loadHistory(p)
	if err != nil {
		return Undone{}, err
	}
	presence := h.presence(w.lookOver(nil))
	if len(presence.Has) == 0 && h.Applied == "" && len(h.Kept) == 0 && len(h.unfinished) == 0 {
		return Undone{}, fault.New(fault.Conflict, "the patch is not applied, so there is nothing to undo")
	}
	steps, clashes := w.Rebase(presence.Shown.Reverse())
	if allow != nil {
		err = allow(clashes.Reverse())
	}
	undone := Undone{Restored: steps.Paths(), Kept: clashes.Paths()}
	if err != nil || len(steps) == 0 && len(clashes) > 0 && len(h.unfinished) == 0 {
		return undone, err
	}
	rec := record{Status: Status{Kept: undone.Kept}, InGit: h.InGit, EmptyFolders: h.EmptyFolders}
	rec.note(h.written, p.Changes)
	t := transaction{RecordFile: p.RecordFile, Undoes: true, Steps: steps, Made: w.missingFolders(steps)}
	t.Drop = slices.DeleteFunc(foldersOfAll(h.written.filter(func(e Entry) bool { return !e.Existed })),
		func(dir string) bool { return slices.Contains(h.EmptyFolders, dir) })
	return undone, w.commit(ctx, t, rec)
}

// foldersOfAll lists the folders that hold the files of cs, parents first.
func foldersOfAll(cs Changeset) []string {
	var folders []string
	for _, e := range cs {
		folders = append(folders, foldersOf(e.Path)...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// missingFolders lists the folders that steps need and the workspace lacks, parents first.
func (w *Workspace) missingFolders(steps Changeset) []string {
	return slices.DeleteFunc(foldersOfAll(steps), func(dir string) bool {
		_, err := w.files.Lstat(dir)
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// emptyFoldersOf lists the empty folders that steps put files in.
func (w *Workspace) emptyFoldersOf(steps Changeset) []string {
	created := steps.filter(func(e Entry) bool { return !e.Existed })
	return slices.DeleteFunc(foldersOfAll(created), func(dir string) bool {
		entries, err := os.ReadDir(w.abs(dir))
		return err != nil || len(entries) > 0
	})
}
