package workspace

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"triad/engine/internal/fault"
)

// transaction is the intent to change several files as one. It goes through these stages:
//
//  1. The intent is saved in triad's home.
//  2. Each file's new bytes are staged beside it, and the new record beside the old one.
//  3. Renames swap the files, in order.
//  4. A rename puts the record in place. Since that carries the transaction's id, this is the commit.
//  5. The intent is removed.
//
// Nothing needs disk space after the second stage. Before the fourth, a failure takes every file back.
type transaction struct {
	ID         string    `json:"id"`
	Root       string    `json:"root"`
	Started    time.Time `json:"started"`
	RecordFile string    `json:"recordFile"`
	Steps      Changeset `json:"steps"`
	// Made are the folders that the steps need, which go if it fails. Drop go if it succeeds and empties them.
	Made []string `json:"made"`
	Drop []string `json:"drop"`
	// Undoes marks one that takes a patch out.
	Undoes bool `json:"undoes,omitempty"`
	// Adopted marks one of the first release, which staged no record.
	Adopted bool `json:"adopted,omitempty"`

	// file is where the intent is saved.
	file string
}

func (t transaction) temp(step int) string {
	return path.Join(path.Dir(t.Steps[step].Path), fmt.Sprintf(".triad-%s-%d.tmp", t.ID, step))
}

func (t transaction) stagedRecord() string { return t.RecordFile + "." + t.ID + ".tmp" }

func (t transaction) committed() (bool, error) {
	status, err := StatusOf(t.RecordFile)
	return status.Transaction == t.ID, err
}

// writing is shared by the transactions that this process is carrying out or taking back.
var writing sync.RWMutex

// AwaitWrites returns once no workspace is half written by this process. A process that is told to end
// cancels its work and then calls this, since a transaction that has begun to swap files goes on to its end.
func AwaitWrites() {
	writing.Lock()
	defer writing.Unlock()
}

// commit carries out t and saves rec, or leaves everything as it was. The caller owns the workspace.
func (w *Workspace) commit(ctx context.Context, t transaction, rec record) (err error) {
	writing.RLock()
	defer writing.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	t.ID = rand.Text()
	t.Root = w.Root
	t.Started = time.Now()
	rec.Transaction, rec.Root = t.ID, w.Root
	t.file = w.intentFile(t.ID)
	t.RecordFile = realPath(t.RecordFile)
	err = w.prepare(ctx, t, rec)
	if err == nil {
		err = w.swapAll(t)
	}
	if err == nil {
		_ = w.tidy(t) // the change stands, and the next look for unfinished work tidies again
		return nil
	}
	if backErr := w.rollBack(t); backErr != nil && slices.ContainsFunc(t.Steps, w.written) {
		return fault.New(fault.Storage, "the change stopped halfway (%s), and its files could not be put back: %w; "+
			"triad tries again at each call, and `triad runs list` says whether the patch is still unfinished",
			err.Error(), backErr)
	}
	if fault.KindOf(err) == fault.Internal && !errors.Is(err, ctx.Err()) {
		return fault.New(fault.Storage, "cannot change the workspace's files, so nothing was written: %w; "+
			"free some space or mend the permissions, then call again", err)
	}
	return err
}

// prepare does all that takes space or time, so that a full disk, a closed folder or a cancellation
// shows before any file has changed.
func (w *Workspace) prepare(ctx context.Context, t transaction, rec record) error {
	if err := w.saveIntent(t); err != nil {
		return err
	}
	for i, e := range t.Steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.stage(t.temp(i), e); err != nil {
			return err
		}
	}
	if err := w.stageJSON(t.stagedRecord(), rec); err != nil {
		return err
	}
	return ctx.Err()
}

func (w *Workspace) swapAll(t transaction) error {
	for i, e := range t.Steps {
		if !w.holds(e.Path, e.before()) {
			return fault.New(fault.Conflict, "conflict: %s was edited at that very moment, so nothing was written; "+
				"call again", e.Path)
		}
		if err := w.swap(t.temp(i), e); err != nil {
			return err
		}
	}
	if err := w.syncFolders(t); err != nil {
		return err
	}
	return w.homeDisk().Rename(t.stagedRecord(), t.RecordFile)
}

// swap renames rather than writes, so that no hard link carries the change elsewhere.
func (w *Workspace) swap(temp string, e Entry) error {
	if e.Deleted {
		return w.disk().Remove(e.Path)
	}
	return w.disk().Rename(temp, e.Path)
}

// swapped tells which steps a transaction had carried out, even where the user has edited the file since:
// once all were staged, the swaps came as far as the first staged file that is still there.
func (w *Workspace) swapped(t transaction) []bool {
	reached := w.mayHaveSwapped(t)
	swapped := make([]bool, len(t.Steps))
	for i, e := range t.Steps {
		reached = reached && !present(w.abs(t.temp(i)))
		swapped[i] = w.written(e) || reached && !e.Deleted
	}
	return swapped
}

// mayHaveSwapped goes by the staged record, which is there from before the first swap until every file is back.
func (w *Workspace) mayHaveSwapped(t transaction) bool {
	return present(t.stagedRecord()) || t.Adopted && slices.ContainsFunc(t.Steps, w.written)
}

// writtenByHand reports whether a file holds the new bytes though the transaction never came to it, as
// after a `git apply` of the run's patch.
func (w *Workspace) writtenByHand(t transaction) bool {
	reached := w.mayHaveSwapped(t)
	for i, e := range t.Steps {
		reached = reached && !w.stillStaged(t, i)
		if !reached && w.written(e) {
			return true
		}
	}
	return false
}

// stillStaged looks at the bytes, since rollBack stages the old ones under the same name.
func (w *Workspace) stillStaged(t transaction, step int) bool {
	staged, err := w.files.ReadFile(t.temp(step))
	return err == nil && !t.Steps[step].Deleted && bytes.Equal(staged, t.Steps[step].New)
}

// tidy ends a committed transaction, and with it those that were set aside for the same record.
// Like rollBack, it can be cut short and run again.
func (w *Workspace) tidy(t transaction) error {
	if err := w.homeDisk().SyncFolder(filepath.Dir(t.RecordFile)); err != nil {
		return err
	}
	for _, settled := range w.setAsideFor(t.RecordFile) {
		for i := range settled.Steps {
			if err := w.removeTemp(settled.temp(i)); err != nil {
				return err
			}
		}
		if err := w.forget(settled); err != nil {
			return err
		}
	}
	w.removeFolders(t.Drop)
	return w.forget(t)
}

// rollBack touches only files that hold the transaction's new bytes.
func (w *Workspace) rollBack(t transaction) error {
	// The last step goes first, so that the staged files make room for the old bytes of the others.
	for i, e := range slices.Backward(t.Steps) {
		err := w.removeTemp(t.temp(i))
		if err == nil && w.written(e) {
			err = w.stage(t.temp(i), e.inverse())
			if err == nil {
				err = w.swap(t.temp(i), e.inverse())
			}
		}
		if err != nil {
			return err
		}
	}
	if err := w.homeDisk().Remove(t.stagedRecord()); err != nil {
		return err
	}
	w.removeFolders(t.Made)
	if err := w.syncFolders(t); err != nil {
		return err
	}
	return w.forget(t)
}

func (w *Workspace) removeTemp(temp string) error {
	if !present(w.abs(temp)) {
		return nil
	}
	return w.disk().Remove(temp)
}

func (w *Workspace) removeFolders(folders []string) {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(folders))) {
		if info, err := w.files.Lstat(dir); err == nil && info.IsDir() {
			_ = w.disk().Remove(dir) // this fails, as it should, if anything is in it
		}
	}
}

func (w *Workspace) syncFolders(t transaction) error {
	folders := map[string]bool{}
	for _, name := range slices.Concat(t.Steps.Paths(), t.Made) {
		folders[path.Dir(name)] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if err := w.disk().SyncFolder(dir); err != nil {
			return err
		}
	}
	return nil
}
