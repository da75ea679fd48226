package journal

import (
	"context"
	"sort"
	"sync"
	"time"
)

// pollInterval is how soon a waiting request notices what happened in another process.
const pollInterval = 50 * time.Millisecond

// Hold describes a request that is about to be sent. The token counts are upper estimates.
type Hold struct {
	Node, ModelID, Model, Endpoint string
	Prices                         Prices
	InputTokens, OutputTokens      int64
	// LeastOutput, if set, lets the ledger lower OutputTokens as far as this rather than refuse the request.
	LeastOutput int64
	Reviewer    bool
}

// Reserve sets aside the most that a request may cost, on disk. While only other requests' holds are in
// the way it waits. A request that would not fit even without them gets a *CapError.
func (o *Owner) Reserve(ctx context.Context, hold Hold, caps Limits) (*Held, error) {
	for {
		freed := o.store.freed.next()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if lost := o.lostSpend.Load(); lost != nil {
			return nil, *lost
		}
		if held, err := o.tryReserve(hold, caps); held != nil || err != nil {
			return held, err
		}
		if err := o.store.sweepIfDue(); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
		case <-freed:
		case <-time.After(pollInterval):
		}
	}
}

// tryReserve returns neither a hold nor an error when other holds are in the way.
func (o *Owner) tryReserve(hold Hold, caps Limits) (*Held, error) {
	var (
		held    *Held
		refusal *CapError
	)
	err := o.write(func(tx *statements) (err error) {
		held, refusal, err = o.reserveIn(tx, hold, caps)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case refusal != nil:
		return nil, refusal
	}
	return held, nil
}

func (o *Owner) reserveIn(tx *statements, hold Hold, caps Limits) (_ *Held, _ *CapError, err error) {
	now, err := o.store.settleHomeTime(tx, caps)
	if err != nil {
		return nil, nil, err
	}
	e := o.newEntry(hold, caps, now)
	names := e.cappedAccounts()
	accounts := make([]account, len(names))
	for i, name := range names {
		accounts[i], err = loadAccount(tx, name)
		if err != nil {
			return nil, nil, err
		}
	}
	admits := func(output int64) (*CapError, bool) {
		e.HeldOutput = output
		return admit(caps.gauges(e, hold.Reviewer, accounts[0], accounts[1], accounts[2]), now)
	}
	refusal, crowded := admits(e.HeldOutput)
	if least := hold.LeastOutput; refusal != nil && least > 0 && least < e.HeldOutput {
		// This finds the most output that is not refused, or else the least, whose refusal then stands.
		spare := sort.Search(int(e.HeldOutput-least), func(i int) bool {
			refused, _ := admits(least + int64(i) + 1)
			return refused != nil
		})
		refusal, crowded = admits(least + int64(spare))
	}
	if refusal != nil || crowded {
		return nil, refusal, nil
	}
	change := e.hold(1)
	for i, name := range names {
		accounts[i].add(change)
		saveAccount(tx, name, accounts[i])
	}
	if err := tx.exec(`INSERT INTO requests (run_id, node, held, record) VALUES (?, ?, 1, ?)`, e.runID, e.Node,
		record{e}); err != nil {
		return nil, nil, err
	}
	_, err = tx.row(`SELECT last_insert_rowid()`).into(&e.id)
	return &Held{owner: o, entry: e}, nil, err
}

func (o *Owner) newEntry(hold Hold, caps Limits, now time.Time) entry {
	in := caps.denomination()
	return entry{
		Request: Request{
			Node: hold.Node, ModelID: hold.ModelID, Model: hold.Model, Endpoint: hold.Endpoint,
			State: InFlight, Started: now, Prices: hold.Prices, Currency: in.Currency,
		},
		Session: o.store.session, Day: now.Format(time.DateOnly), Rate: in.Rate,
		HeldInput: plausible(hold.InputTokens), HeldOutput: plausible(hold.OutputTokens), Parent: o.parentID,
		runID: o.runID,
	}
}

// cappedAccounts names the run whose cap holds, the session and the day, in that order. A child run
// spends under its parent's cap, and its own account comes last.
func (e entry) cappedAccounts() []string {
	if e.Parent == "" {
		return []string{runAccounts + e.runID, sessionAccounts + e.Session, dayAccounts + e.Day}
	}
	return []string{runAccounts + e.Parent, sessionAccounts + e.Session, dayAccounts + e.Day, runAccounts + e.runID}
}

// sweepIfDue lets one of any number of waiting requests look for dead owners.
func (s *Store) sweepIfDue() error {
	last, now := s.lastSweep.Load(), time.Now().UnixNano()
	if time.Duration(now-last).Abs() < pollInterval || !s.lastSweep.CompareAndSwap(last, now) {
		return nil
	}
	return s.sweep()
}

// signal wakes everyone who waits for it.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next returns a channel that the next broadcast closes.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
