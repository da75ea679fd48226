package journal

import (
	"database/sql"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/internal/fault"
)

// Status is where a run stands.
type Status string

// A run that is neither Running nor Done can be claimed.
const (
	Running     Status = "running"
	Done        Status = "done"
	Paused      Status = "paused"
	Interrupted Status = "interrupted"
	Cancelled   Status = "cancelled"
	Errored     Status = "error"
)

// Run is what is known of a run, apart from its input, steps and result.
type Run struct {
	ID, Tool, Title, OperationID, InputHash, Workspace string
	// Parent is the run that started this one at Place, if any did. A parent's Totals include its children's.
	Parent, Place string

	Status  Status
	Verdict string
	Passed  bool
	// Budget is the caller's own cap. It is only remembered here: Reserve goes by Limits.Run.
	Budget           *decimal.Decimal
	Created, Updated time.Time
	RetryAt          *time.Time
	// The error says why the run stopped or, once it is done, which conflict its last apply met.
	ErrorKind, ErrorMessage string
	// Pruned says that only this record and the ledger are left.
	Pruned bool
	Totals Totals

	owner string
}

const selectRuns = `SELECT id, tool, title, operation_id, input_hash, workspace, status, owner, verdict, passed, budget,
	created, updated, retry_at, error_kind, error_message, pruned, record
	FROM runs LEFT JOIN accounts ON name = '` + runAccounts + `' || id `

func queryRuns(q *statements, condition string, args ...any) ([]Run, error) {
	var runs []Run
	err := q.each(func(rows *sql.Rows) error {
		var (
			r       Run
			retryAt time.Time
			spend   account
		)
		err := rows.Scan(&r.ID, &r.Tool, &r.Title, &r.OperationID, &r.InputHash, &r.Workspace, &r.Status, &r.owner,
			&r.Verdict, &r.Passed, &r.Budget, millis{&r.Created}, millis{&r.Updated}, millis{&retryAt},
			&r.ErrorKind, &r.ErrorMessage, &r.Pruned, record{&spend})
		if !retryAt.IsZero() {
			r.RetryAt = &retryAt
		}
		if newer, ok := q.accounts.get(runAccounts + r.ID); ok {
			spend = newer
		}
		r.splitOperation()
		r.Totals = spend.totals()
		runs = append(runs, r)
		return err
	}, selectRuns+condition, args...)
	return runs, err
}

// storedRun is the run as its row has it, without a look at its owner.
func storedRun(q *statements, id string) (Run, error) {
	runs, err := queryRuns(q, `WHERE id = ?`, cleanID(id))
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, notFound(id)
	}
	return runs[0], nil
}

// unprunedRun is storedRun for those who want more than the row.
func unprunedRun(q *statements, id string) (Run, error) {
	run, err := storedRun(q, id)
	if err == nil && run.Pruned {
		return run, prunedError(run.ID)
	}
	return run, err
}

func runsByOperation(q *statements, operationID string) ([]Run, error) {
	return queryRuns(q, `WHERE operation_id = ? AND operation_id != ''`, operationID)
}

// Get returns a run. One whose owner has died is Interrupted.
func (s *Store) Get(id string) (Run, error) {
	run, err := storedRun(s.read, id)
	if err != nil {
		return Run{}, s.explain(err)
	}
	return s.current(run)
}

// ByOperation returns the run that was started with operationID.
func (s *Store) ByOperation(operationID string) (Run, error) {
	runs, err := runsByOperation(s.read, operationID)
	if err != nil {
		return Run{}, s.explain(err)
	}
	if len(runs) == 0 {
		return Run{}, fault.New(fault.NotFound, "no run has the operationId %.80q; "+
			"`triad runs list` or tri_job with action list shows the runs", operationID)
	}
	return s.current(runs[0])
}

// List returns up to limit runs that are older than beforeID, newest first. Zero values set no bound.
func (s *Store) List(limit int, beforeID string) ([]Run, error) {
	before, err := upperBound(beforeID)
	if err != nil {
		return nil, err
	}
	runs, err := queryRuns(s.read, `WHERE id < ? ORDER BY id DESC LIMIT ?`, before, sqlLimit(limit))
	for i := 0; err == nil && i < len(runs); i++ {
		runs[i], err = s.current(runs[i])
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return runs, nil
}

// upperBound is what the ids of the runs before the named one, or of all runs, sort before.
func upperBound(beforeID string) (string, error) {
	before := cleanID(beforeID)
	if before == "" {
		return afterAll, nil
	}
	if _, ok := parseID(before); !ok {
		return "", notFound(beforeID)
	}
	return before, nil
}

// afterAll sorts after every run id and every date.
const afterAll = "~"

func sqlLimit(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit
}
