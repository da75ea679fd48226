package journal

import (
	"errors"
	"io/fs"
	"maps"
	"sync"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"triad/engine/internal/fault"
)

// Causes to look for with errors.Is. Each comes inside a fault that names the run.
var (
	ErrDone    = errors.New("is already done")
	ErrRunning = errors.New("is still running")
	ErrPruned  = errors.New("was pruned")
)

var (
	errDamaged = errors.New("the file cannot be read")
	errNewer   = errors.New("a newer triad wrote it")
	errClosed  = errors.New("the journal is closed")
)

func notFound(id string) error {
	return fault.New(fault.NotFound,
		"there is no run %.40q; `triad runs list` or tri_job with action list shows the ids", id)
}

func prunedError(id string) error {
	return fault.New(fault.NotFound, "run %s %w: its costs are kept, but its result, steps and files are gone; "+
		"to do the work again, repeat the call with a new operationId or none", id, ErrPruned)
}

// explain turns what the database or the file system said into a fault that names the file and the fix.
// An error that is a fault already passes through.
func (s *Store) explain(err error) error {
	if err == nil || fault.KindOf(err) != fault.Internal {
		return err
	}
	return fault.New(fault.Storage, "cannot use %s: %w; %s", s.path(), err, remedy(err))
}

func remedy(err error) string {
	exact := 0
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		exact = cause.Code()
	}
	code := exact & 0xff
	switch {
	case errors.Is(err, errNewer):
		return "upgrade triad and start it again, or set TRIAD_HOME to another folder"
	case errors.Is(err, errClosed):
		return "start triad again and resume the run"
	case errors.Is(err, errDamaged), code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return "it is damaged and was left as it is: restore it from a backup, " +
			"or move it aside with its -wal and -shm files to start an empty history"
	case errors.Is(err, syscall.ENOSPC), code == sqlite3.SQLITE_FULL, exact == sqlite3.SQLITE_IOERR_SHMSIZE:
		return "the disk is full: free some space, then repeat the call or resume the run"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), code == sqlite3.SQLITE_READONLY,
		code == sqlite3.SQLITE_CANTOPEN:
		return "make the file and its folder writable, or set TRIAD_HOME to a folder that is"
	case code == sqlite3.SQLITE_BUSY:
		return "another program keeps it locked: close that program and try again"
	}
	return "check that TRIAD_HOME is a writable folder on a local disk with free space"
}

// unsavedSteps holds, by run and place, the paid answers that could not be written.
type unsavedSteps struct {
	mu    sync.Mutex
	byRun map[string]map[string][]byte
}

func (u *unsavedSteps) keep(runID, key string, value []byte) {
	if key == "" {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byRun == nil {
		u.byRun = map[string]map[string][]byte{}
	}
	if u.byRun[runID] == nil {
		u.byRun[runID] = map[string][]byte{}
	}
	u.byRun[runID][key] = value
}

func (u *unsavedSteps) forget(runID string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.byRun, runID)
}

// Unsaved returns, by place, the answers that this process paid for in a run and could not store.
// If it is this process that claims the run next, it stores them then, so that they are not paid for again.
func (s *Store) Unsaved(runID string) map[string][]byte {
	s.unsaved.mu.Lock()
	defer s.unsaved.mu.Unlock()
	return maps.Clone(s.unsaved.byRun[runID])
}

// putUnsaved leaves a place that another process has filled meanwhile, since later steps rest on its answer.
func (s *Store) putUnsaved(tx *statements, runID string) error {
	for key, value := range s.Unsaved(runID) {
		_, filled, err := getStep(tx, runID, key)
		if err == nil && !filled {
			err = putValue(tx, "steps", runID, key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
