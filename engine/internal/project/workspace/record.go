package workspace

import "io/fs"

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
	// Files names those that were written as the changeset has them.
	Files []fileName `json:"reversals,omitempty"`
	// Written is what the first release stored in place of Files. It is only read.
	Written Changeset `json:"written,omitempty"`
	// Folders are those that Apply made.
	Folders []string `json:"folders,omitempty"`
}

type fileName struct {
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode,omitempty"`
}

// add notes the files of cs as written.
func (rec *record) add(cs Changeset) {
	for _, e := range cs {
		rec.Files = append(rec.Files, fileName{e.Path, e.Mode})
	}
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
	rec.add(rec.Written)
	unfinished := w.setAsideFor(recordFile)
	for _, t := range unfinished {
		rec.add(t.Steps)
		rec.Folders = append(rec.Folders, t.Made...)
	}
	return rec, unfinished, nil
}
