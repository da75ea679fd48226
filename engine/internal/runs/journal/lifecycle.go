package journal

import (
	"os"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/internal/fault"
)

// NewRun is what a run starts with.
type NewRun struct {
	Tool, Title, OperationID, InputHash, Workspace string
	Snapshot                                       []byte
	Budget                                         *decimal.Decimal
	// Priors are the runs that this one builds on, which Prune keeps for its sake.
	Priors []string
	// Parent and Place make it a child run, which has no OperationID.
	Parent, Place string
}

// Start records a run and makes the caller its owner. If its OperationID is taken, it returns that run
// and no owner, provided that the input is the same.
func (s *Store) Start(n NewRun) (Run, *Owner, error) {
	if strings.HasPrefix(n.OperationID, childMark) {
		return Run{}, nil, fault.New(fault.Argument, "operationId begins with a control character; make up another id")
	}
	run, owner, err := s.own(func(tx *statements, lock string) (Run, error) {
		earlier, err := runsByOperation(tx, n.operation())
		switch {
		case err != nil:
			return Run{}, err
		case len(earlier) == 0:
			return s.insertRun(tx, n, lock)
		case earlier[0].InputHash != n.InputHash:
			return Run{}, fault.New(fault.Conflict, "operationId %.80q belongs to run %s, which had other input; "+
				"repeat that input exactly, or use a new operationId", n.OperationID, earlier[0].ID)
		}
		return earlier[0], s.interruptIfDead(tx, &earlier[0])
	})
	if owner == nil {
		return run, nil, err
	}
	owner.first = true
	if err := s.explain(os.MkdirAll(s.Dir(run.ID), 0o700)); err != nil {
		// The first failure is the one to tell.
		_ = owner.Finish(Ending{Status: Errored, ErrorKind: string(fault.Storage), ErrorMessage: err.Error()})
		return Run{}, nil, err
	}
	return run, owner, nil
}

func (s *Store) insertRun(tx *statements, n NewRun, lock string) (Run, error) {
	var newest string
	if _, err := tx.row(`SELECT id FROM runs ORDER BY id DESC LIMIT 1`).into(&newest); err != nil {
		return Run{}, err
	}
	last, _ := parseID(newest)
	now := s.now().UnixMilli()
	id := formatID(max(now, last+1))
	err := tx.exec(`INSERT INTO runs (id, tool, title, operation_id, input_hash, workspace, status, owner, budget,
		created, updated)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
			?)`, id, n.Tool, n.Title, n.operation(), n.InputHash, n.Workspace, Running, lock, n.Budget, now, now)
	if err != nil {
		return Run{}, err
	}
	if err := putBlob(tx, id, snapshotBlob, n.Snapshot); err != nil {
		return Run{}, err
	}
	if err := putPriors(tx, id, n.Priors); err != nil {
		return Run{}, err
	}
	return storedRun(tx, id)
}

// Claim makes the caller the owner of a run that has stopped. A budget replaces the run's own.
func (s *Store) Claim(id string, budget *decimal.Decimal) (Run, *Owner, error) {
	run, owner, err := s.own(func(tx *statements, lock string) (Run, error) {
		run, err := s.currentIn(tx, id)
		switch {
		case err != nil:
			return Run{}, err
		case run.Status == Done:
			return Run{}, fault.New(fault.Conflict, "run %s %w, so there is nothing to resume; "+
				"tri_job with action wait returns its result", run.ID, ErrDone)
		case run.Status == Running:
			return Run{}, fault.New(fault.Conflict, "run %s %w; wait for it with tri_job, or cancel it first",
				run.ID, ErrRunning)
		}
		err = tx.exec(`UPDATE runs SET status = ?, owner = ?, budget = coalesce(?, budget), updated = ?,
			cancel = 0, verdict = '', passed = 0, retry_at = NULL, error_kind = '', error_message = '' WHERE id = ?`,
			Running, lock, budget, s.now().UnixMilli(), run.ID)
		if err == nil {
			err = s.putUnsaved(tx, run.ID)
		}
		if err != nil {
			return Run{}, err
		}
		return storedRun(tx, run.ID)
	})
	if owner != nil {
		s.unsaved.forget(run.ID)
	}
	return run, owner, err
}

// Ending is how an owner leaves a run. A nil Result keeps the one stored before.
type Ending struct {
	Status                  Status
	Verdict                 string
	Passed                  bool
	Result                  []byte
	RetryAt                 *time.Time
	ErrorKind, ErrorMessage string
}

// Finish stores the outcome, charges any hold still open as an estimate, and gives the run up.
// If the write fails, the run is given up all the same and reads as Interrupted.
func (o *Owner) Finish(outcome Ending) error {
	defer o.unlock()
	var retryAt *int64
	if outcome.RetryAt != nil {
		retryAt = new(outcome.RetryAt.UnixMilli())
	}
	return o.write(func(tx *statements) error {
		if err := chargeOpenHolds(tx, o.runID); err != nil {
			return err
		}
		if err := putBlob(tx, o.runID, resultBlob, outcome.Result); err != nil {
			return err
		}
		return tx.exec(`UPDATE runs SET status = ?, owner = '', verdict = ?, passed = ?, retry_at = ?,
			error_kind = ?, error_message = ?, updated = ? WHERE id = ?`,
			outcome.Status, outcome.Verdict, outcome.Passed, retryAt,
			outcome.ErrorKind, outcome.ErrorMessage, o.store.now().UnixMilli(), o.runID)
	})
}

// SetConflict records why the apply of a done run's patch wrote nothing, or clears that with an empty
// message. Either counts as a change of the run. A run that is not done keeps the error that stopped it.
func (s *Store) SetConflict(id, message string) error {
	return s.write(func(tx *statements) error {
		run, err := unprunedRun(tx, id)
		if err != nil {
			return err
		}
		return tx.exec(`UPDATE runs SET error_kind = iif(?1 = '', '', ?2), error_message = ?1, updated = ?3
			WHERE id = ?4 AND status = 'done'`,
			message, fault.Conflict, s.now().UnixMilli(), run.ID)
	})
}

// RequestCancel asks a live run's owner to stop, and cancels a paused or interrupted run itself.
// A run that has ended in any other way is left as it is.
func (s *Store) RequestCancel(id string) error {
	return s.write(func(tx *statements) error {
		run, err := s.currentIn(tx, id)
		switch {
		case err != nil:
			return err
		case run.Status == Running:
			return tx.exec(`UPDATE runs SET cancel = 1 WHERE id = ?`, run.ID)
		case run.Status == Paused, run.Status == Interrupted:
			return tx.exec(`UPDATE runs SET status = ?, retry_at = NULL, error_kind = '', error_message = '',
				updated = ? WHERE id = ?`,
				Cancelled, s.now().UnixMilli(), run.ID)
		}
		return nil
	})
}

// CancelRequested returns the live runs, of any process, that have been asked to stop.
func (s *Store) CancelRequested() ([]string, error) {
	runs, err := collect(s.read, idAndOwner, `SELECT id, owner FROM runs WHERE status = 'running' AND cancel = 1`)
	var ids []string
	for _, run := range runs {
		if s.alive(run.owner) {
			ids = append(ids, run.ID)
		}
	}
	return ids, s.explain(err)
}

// putPriors records the runs that a new run builds on. One of them may have been pruned since the plan
// was made from it, and the new run is then refused.
func putPriors(tx *statements, runID string, priors []string) error {
	for _, id := range priors {
		prior, err := unprunedRun(tx, id)
		if err != nil {
			return err
		}
		if err := tx.exec(`INSERT OR IGNORE INTO priors VALUES (?, ?)`, prior.ID, runID); err != nil {
			return err
		}
	}
	return nil
}
