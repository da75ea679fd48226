package journal

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
	"triad/engine/internal/text/redact"
)

// Owner is the right to carry a run on. It holds a file lock, which the system frees when the process
// dies. Each ownership has a file of its own, so testing a lock never gets in the way of taking one.
// It is safe for concurrent use.
type Owner struct {
	// Secrets are taken out of all that the owner stores, but for a model's answers, which dispatch vets.
	Secrets *redact.Redactor

	store *Store
	runID string
	// parentID is the run whose caps a child run spends under.
	parentID string
	name     string
	lock     *flock.Flock

	// first says that the run has had no other owner, so that it has no steps but those in written.
	first   bool
	written sync.Map

	ended     atomic.Bool
	lostNode  atomic.Pointer[error] // a failure that the next PutNode reports
	lostSpend atomic.Pointer[error] // a cost could not be recorded, so no more may be run up
}

func (s *Store) lockPath(name string) string { return filepath.Join(s.home, "locks", name) }

// own takes a new lock and lets assign write its name into a run. If assign does not, there is no owner.
func (s *Store) own(assign func(tx *statements, lock string) (Run, error)) (Run, *Owner, error) {
	o := &Owner{store: s, name: rand.Text()}
	o.lock = flock.New(s.lockPath(o.name))
	if err := o.lock.Lock(); err != nil {
		return Run{}, nil, s.explain(err)
	}
	s.owners.Store(o.name, o)
	var run Run
	err := s.write(func(tx *statements) (err error) {
		run, err = assign(tx, o.name)
		return err
	})
	if err != nil {
		run = Run{}
	}
	if run.owner != o.name {
		o.unlock()
		return run, nil, err
	}
	o.runID, o.parentID = run.ID, run.Parent
	return run, o, nil
}

func (o *Owner) unlock() {
	if o.ended.Swap(true) {
		return
	}
	o.store.owners.Delete(o.name)
	// Either of the two is enough to show that the owner is gone.
	_ = o.lock.Close()
	_ = os.Remove(o.lock.Path())
	o.store.freed.broadcast()
}

// write is Store.write for as long as the run is this owner's.
func (o *Owner) write(change func(tx *statements) error) error {
	return o.store.write(func(tx *statements) error {
		var owner string
		if _, err := tx.row(`SELECT owner FROM runs WHERE id = ?`, o.runID).into(&owner); err != nil {
			return err
		}
		if owner != o.name || o.ended.Load() {
			return o.endedError()
		}
		return change(tx)
	})
}

func (o *Owner) endedError() error {
	return fault.New(fault.Conflict, "run %s is no longer running in this process; resume it to go on", o.runID)
}

// alive says whether someone holds the named lock. In doubt it says yes, since two owners would pay twice.
func (s *Store) alive(lock string) bool {
	if _, ours := s.owners.Load(lock); ours {
		return true
	}
	probe := flock.New(s.lockPath(lock), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// interruptIfDead ends a run whose owner is gone and charges its holds. Run must have been read in tx.
func (s *Store) interruptIfDead(tx *statements, run *Run) error {
	if run.Status != Running || s.alive(run.owner) {
		return nil
	}
	if err := chargeOpenHolds(tx, run.ID); err != nil {
		return err
	}
	_ = os.Remove(s.lockPath(run.owner)) // Prune clears any that is left
	err := tx.exec(`UPDATE runs SET status = ?, owner = '' WHERE id = ?`, Interrupted, run.ID)
	if err == nil {
		*run, err = storedRun(tx, run.ID)
	}
	return err
}

func (s *Store) currentIn(tx *statements, id string) (Run, error) {
	run, err := storedRun(tx, id)
	if err == nil {
		err = s.interruptIfDead(tx, &run)
	}
	return run, err
}

// current corrects a run that was read outside a transaction.
func (s *Store) current(run Run) (Run, error) {
	if run.Status != Running || s.alive(run.owner) {
		return run, nil
	}
	// A full disk must not hide the history, so the answer does not depend on this write.
	_ = s.recordDeath(run.ID)
	// The lock is also free when the owner has just finished in good order.
	fresh, err := storedRun(s.read, run.ID)
	if fresh.owner == run.owner {
		fresh.Status = Interrupted
	}
	return fresh, s.explain(err)
}

func (s *Store) recordDeath(id string) error {
	return s.write(func(tx *statements) error {
		_, err := s.currentIn(tx, id)
		return err
	})
}

func idAndOwner(r *Run) []any { return []any{&r.ID, &r.owner} }

// sweep interrupts every run whose owner is gone.
func (s *Store) sweep() error {
	runs, err := collect(s.read, idAndOwner, `SELECT id, owner FROM runs WHERE status = 'running'`)
	for _, run := range runs {
		if err == nil && !s.alive(run.owner) {
			err = s.recordDeath(run.ID)
		}
	}
	return s.explain(err)
}
