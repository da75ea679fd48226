package journal

import (
	"sync/atomic"

	"triad/adapters"
	"triad/engine/internal/fault"
)

// Held is money and tokens set aside for one request, until Settle or Release.
type Held struct {
	owner *Owner
	entry entry
	ended atomic.Bool
}

// Output is the number of output tokens that are held, which is below Hold.OutputTokens if only that many fitted.
func (h *Held) Output() int64 { return h.entry.HeldOutput }

// Settlement is what became of a request that may have been billed.
type Settlement struct {
	// Usage is nil when the provider reported none. The whole hold is then charged, as an estimate.
	Usage   *adapters.Usage
	CostUSD string
	// Partial says that Usage may be behind. It is charged as an estimate, with the hold standing in
	// for the input or output that it does not show.
	Partial bool
	// EstimatedInput and EstimatedOutput, where set, stand in instead of the hold.
	EstimatedInput, EstimatedOutput int64
	// Prices are those that applied, which may be below the hold's. Nil keeps the hold's.
	Prices  *Prices
	Failure string
	// StepKey, if set, stores StepValue in the same commit, so that what was paid for is never lost.
	StepKey   string
	StepValue []byte
}

// Settle replaces the hold with the request's cost, and returns the totals of this request alone.
// After a failure to record it, the owner is refused further holds.
func (h *Held) Settle(s Settlement) (Totals, error) {
	e := h.entry.settled(s)
	return e.spend().totals(), h.end(e, s.StepKey, s.StepValue)
}

// Release frees the hold of a request that was certainly not billed. The request stays listed, at no cost.
func (h *Held) Release(failure string) error {
	return h.end(h.entry.released(failure), "", nil)
}

func (h *Held) end(e entry, stepKey string, stepValue []byte) error {
	o := h.owner
	if h.ended.Swap(true) {
		return fault.New(fault.Conflict, "a request of run %s was settled twice; the first settlement stands", o.runID)
	}
	defer o.store.freed.broadcast()
	e.Ms = o.store.now().Sub(e.Started).Milliseconds()
	err := o.write(func(tx *statements) error {
		if stepKey != "" {
			if err := o.putStep(tx, stepKey, stepValue); err != nil {
				return err
			}
		}
		return closeEntry(tx, e)
	})
	if err != nil {
		o.lostSpend.Store(&err)
		o.store.unsaved.keep(o.runID, stepKey, stepValue)
	}
	return err
}

// closeEntry moves a request from held to spent. It belongs to the day on which it was admitted.
func closeEntry(tx *statements, e entry) error {
	change, names := e.hold(-1), e.cappedAccounts()
	spend := e.spend()
	change.add(spend)
	if err := post(tx, change, names...); err != nil {
		return err
	}
	if e.State == Settled {
		if err := post(tx, spend, modelAccount(e)); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE requests SET held = 0, record = ? WHERE id = ?`, record{e}, e.id)
}

// chargeOpenHolds charges the requests that a run leaves in flight, since they may have been billed.
// Every way out of Running passes through here, so a hold is always that of the run's present owner.
func chargeOpenHolds(tx *statements, runID string) error {
	if run, err := loadAccount(tx, runAccounts+runID); err != nil || run.Holds == 0 {
		return err
	}
	open, err := collect(tx, func(e *entry) []any { return []any{&e.id, &e.runID, record{e}} },
		`SELECT id, run_id, record FROM requests WHERE run_id = ? AND held`, runID)
	if err != nil {
		return err
	}
	for _, e := range open {
		if err := closeEntry(tx,
			e.settled(Settlement{Failure: "the run stopped before the answer was recorded"})); err != nil {
			return err
		}
	}
	return nil
}
