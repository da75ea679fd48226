package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"triad/engine/internal/fault"
)

// transaction is the intent to change several files as one. It is saved before the first write, and
// counts as done once its record carries its ID. Until then, settling it puts every file back.
type transaction struct {
	ID         string    `json:"id"`
	RecordFile string    `json:"recordFile"`
	Steps      Changeset `json:"steps"`
	Made       []string  `json:"made"` // folders that the steps need; they go if it fails
	Drop       []string  `json:"drop"` // folders that go if it succeeds
}

func (w *Workspace) intentFile() string { return filepath.Join(w.state, "intent.json") }

func (w *Workspace) unsettled() bool {
	_, err := os.Lstat(w.intentFile())
	return err == nil
}

func (t transaction) temp(step int) string {
	return path.Join(path.Dir(t.Steps[step].Path), fmt.Sprintf(".triad-%s-%d.tmp", t.ID, step))
}

// commit carries out t and saves rec, or leaves everything as it was. The caller owns the workspace.
func (w *Workspace) commit(t transaction, rec record) (err error) {
	t.ID = rand.Text()
	rec.Transaction = t.ID
	if t.RecordFile, err = filepath.Abs(t.RecordFile); err == nil {
		err = w.perform(t, rec)
	}
	if err != nil && fault.KindOf(err) == fault.Internal {
		err = fault.New(fault.Storage, "cannot change the workspace's files: %w", err)
	}
	if settleErr := w.settle(); err != nil {
		return errors.Join(err, settleErr)
	}
	return nil // the change stands; the next use of the workspace retries any tidying that failed
}

func (w *Workspace) perform(t transaction, rec record) error {
	if err := saveJSON(w.intentFile(), t); err != nil {
		return err
	}
	w.checkpoint()
	for i, e := range t.Steps { // a full disk or a closed folder shows here, before any file has changed
		if err := w.prepare(t.temp(i), e); err != nil {
			return err
		}
	}
	for i, e := range t.Steps {
		if _, ok := w.holds(e.Path, e.before()); !ok {
			return conflict([]string{e.Path})
		}
		if err := w.swap(t.temp(i), e); err != nil {
			return err
		}
	}
	w.syncFolders(t)
	return saveJSON(t.RecordFile, rec)
}

func (w *Workspace) prepare(temp string, e Entry) error {
	if e.Deleted {
		return nil
	}
	defer w.checkpoint()
	return w.stage(temp, e)
}

// swap renames rather than writes, so that no hard link carries the change elsewhere.
func (w *Workspace) swap(temp string, e Entry) error {
	defer w.checkpoint()
	if e.Deleted {
		return w.files.Remove(e.Path)
	}
	return w.files.Rename(temp, e.Path)
}

// settle ends the saved transaction, if there is one. It can itself be cut short and run again.
func (w *Workspace) settle() error {
	t, err := loadJSON[transaction](w.intentFile())
	if err != nil || !w.unsettled() {
		return err
	}
	w.checkpoint()
	folders := t.Drop
	// A record that cannot be read is not this transaction's, which writes it whole.
	if rec, _ := loadJSON[record](t.RecordFile); rec.Transaction != t.ID {
		if err := w.rollBack(t); err != nil {
			return fault.New(fault.Storage, "cannot put back the files of an unfinished change, which %s lists: %w", w.intentFile(), err)
		}
		folders = t.Made
	}
	for _, dir := range slices.Backward(folders) {
		if info, err := w.files.Lstat(dir); err == nil && info.IsDir() {
			_ = w.files.Remove(dir) // fails, as it should, if someone has put a file there
		}
	}
	w.checkpoint()
	defer syncFolder(w.state)
	return os.Remove(w.intentFile())
}

// rollBack touches only files that hold the transaction's new bytes.
func (w *Workspace) rollBack(t transaction) error {
	defer w.syncFolders(t)
	for i, e := range t.Steps {
		_ = w.files.Remove(t.temp(i)) // most steps have none left
		if _, ok := w.holds(e.Path, e.after()); !ok {
			continue
		}
		if err := w.prepare(t.temp(i), e.inverse()); err != nil {
			return err
		}
		if err := w.swap(t.temp(i), e.inverse()); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) syncFolders(t transaction) {
	folders := map[string]bool{}
	for _, name := range slices.Concat(t.Steps.Paths(), t.Made) {
		folders[path.Dir(name)] = true
	}
	for dir := range folders {
		syncFolder(w.abs(dir))
	}
}

// missingFolders lists the folders that steps need and the workspace lacks, parents first.
func (w *Workspace) missingFolders(steps Changeset) []string {
	missing := map[string]bool{}
	for _, e := range steps {
		for dir := path.Dir(e.Path); dir != "."; dir = path.Dir(dir) {
			if _, err := w.files.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			missing[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(missing))
}
