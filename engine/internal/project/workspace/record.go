package workspace

import (
	"slices"

	"triad/engine/internal/fault"
)

// Patch is a run's change, with the file in which Apply and Undo note what they did with it.
type Patch struct {
	Changes Changeset
	// Earlier is the work of earlier runs that Changes was made on.
	Earlier Changeset
	// RecordFile may be empty for work that is only looked for, and that counts as applied.
	RecordFile string
}

// Status is what the last finished Apply or Undo left in a record file. Without one it is the zero value.
// The files may have changed since: Presence tells what they show.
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

// Applied reports whether triad has applied the record's changeset, and has not undone it.
func Applied(recordFile string) bool {
	status, err := StatusOf(recordFile)
	return err == nil && status.Applied != ""
}

// record is the whole of a record file. An undo keeps what the apply noted, since `git stash pop` or a
// checkout can bring the change back.
type record struct {
	Status
	// Unmerged names the files that were written just as the patch has them, and Merged holds the others.
	Unmerged []fileName `json:"reversals,omitempty"`
	Merged   Changeset  `json:"written,omitempty"`
	// InGit holds the committed and staged versions of a written file, as edits of the bytes that it replaced.
	InGit map[string][][]byteEdit `json:"inGit,omitempty"`
	// EmptyFolders were there before the apply put files in them, so they outlast an undo.
	EmptyFolders []string `json:"emptyFolders,omitempty"`
}

type fileName struct {
	Path string `json:"path"`
}

// history is all that triad has noted of a patch.
type history struct {
	Patch
	record
	// unfinished are its transactions that were set aside. The next Apply or Undo settles them.
	unfinished []transaction
	// written is what triad wrote, or may have. If that is nothing, it is the whole patch, and byHand is set.
	written Changeset
	byHand  bool
	// left tells for each path whether triad last left the change in it.
	left map[string]bool
}

func (w *Workspace) loadHistory(p Patch) (history, error) {
	rec, err := loadJSON[record](p.RecordFile)
	if err != nil {
		return history{}, err
	}
	// JSON replaces the bytes of a path that are not UTF-8, as a conversion to runes does.
	if rec.Applied != "" && rec.Root != string([]rune(w.Root)) && !sameFile(rec.Root, w.Root) {
		return history{}, fault.New(fault.Conflict, "this change was applied in %s, not in %s: undo it there first",
			rec.Root, w.Root)
	}
	h := history{Patch: p, record: rec, unfinished: w.setAsideFor(p.RecordFile), left: map[string]bool{}}
	h.written = p.Changes.filter(func(e Entry) bool { return slices.Contains(rec.Unmerged, fileName{e.Path}) })
	h.written = h.written.plus(rec.Merged)
	for _, path := range p.Changes.Paths() {
		h.left[path] = rec.Applied != "" || p.RecordFile == "" || slices.Contains(rec.Kept, path)
	}
	for _, t := range h.unfinished {
		h.addUnfinished(t, w.swapped(t))
	}
	if len(h.written) == 0 {
		h.written, h.byHand = p.Changes, true
	}
	return h, nil
}

func (h *history) addUnfinished(t transaction, swapped []bool) {
	written := h.written.byPath()
	for i, step := range t.Steps {
		// An intent that earlier releases saved does not say which way it goes.
		applied, known := written[step.Path]
		undoes := t.Undoes || known && step.after().equal(applied.before())
		h.left[step.Path] = swapped[i] != undoes
	}
	if !t.Undoes {
		h.written = h.written.plus(t.Steps)
	}
}

// note puts what an apply has written into a record.
func (rec *record) note(written, patch Changeset) {
	asMade := patch.byPath()
	for _, e := range written {
		made, known := asMade[e.Path]
		if known && made.before().equal(e.before()) && made.after().equal(e.after()) && made.Mode == e.Mode {
			rec.Unmerged = append(rec.Unmerged, fileName{e.Path})
		} else {
			rec.Merged = append(rec.Merged, e)
		}
	}
}
