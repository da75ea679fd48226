package runner

import (
	"context"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
)

const (
	// pollEvery is how soon one process notices what another has written.
	pollEvery = 100 * time.Millisecond
	// heartbeat keeps alive the hosts whose time-out is extended by progress.
	heartbeat = 10 * time.Second
	// cancelWithin is how long a cancel waits for the run to have stopped.
	cancelWithin = 5 * time.Second
)

// Wait says how a call waits for a run.
type Wait struct {
	// For is the time after which the answer is `running`; negative waits to the end.
	For time.Duration
	// Since is when the call arrived. Its preparation counts against a host's time-out too.
	Since    time.Time
	Poll     int
	Progress func(string)
	// quiet leaves out the heartbeat, for a waiter that has its own.
	quiet bool
}

func (w Wait) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if w.For < 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, w.Since.Add(w.For))
}

func (r *Runner) find(id string) (*journal.Store, journal.Run, error) {
	id = strings.TrimSpace(id)
	if id == "" {
		return nil, journal.Run{}, fault.New(fault.Argument,
			`runId is required; tri_job {"action":"list"} shows the runs`)
	}
	store, err := r.Journal()
	if err != nil {
		return nil, journal.Run{}, err
	}
	record, err := store.Get(id)
	return store, record, err
}

// findWhole is find, but gives a child's parent in its place, since they are cancelled and resumed as one.
func (r *Runner) findWhole(id string) (*journal.Store, journal.Run, error) {
	store, record, err := r.find(id)
	if err != nil || record.Parent == "" || record.Status == journal.Done {
		return store, record, err
	}
	return r.find(record.Parent)
}

func (r *Runner) local(id string) *live {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.live[id]
}

// Wait returns a run's result once it has stopped, or says that it is running.
func (r *Runner) Wait(ctx context.Context, id string, wait Wait) (api.Result, error) {
	limited, cancel := wait.limit(ctx)
	defer cancel()
	for said := ""; ; {
		store, record, err := r.find(id)
		if err != nil {
			return nil, err
		}
		if record.Status != journal.Running || limited.Err() != nil {
			return r.load(record, wait.Poll)
		}
		if l := r.local(record.ID); l != nil {
			return r.await(ctx, record.ID, l, wait)
		}
		if progress := progressOf(store, record.ID); progress != said {
			said = progress
			wait.Progress(progress)
		}
		select {
		case <-time.After(pollEvery):
		case <-limited.Done():
		}
	}
}

// await is Wait for a run of this process.
func (r *Runner) await(ctx context.Context, id string, l *live, wait Wait) (api.Result, error) {
	if !l.follow(ctx, wait) {
		_, record, err := r.find(id)
		if err != nil {
			return nil, err
		}
		return r.load(record, wait.Poll)
	}
	return l.outcome()
}

// follow passes progress on, and reports whether the work ended within the wait.
func (l *live) follow(ctx context.Context, wait Wait) bool {
	ctx, cancel := wait.limit(ctx)
	defer cancel()
	seen, ended := 0, false
	if wait.Poll > 0 {
		old, _ := l.since(0)
		seen = max(len(old)-1, 0)
	}
	for {
		lines, news := l.since(seen)
		for _, line := range lines {
			wait.Progress(line)
		}
		seen += len(lines)
		if ended {
			return true
		}
		select {
		case <-l.done:
			ended = true
		case <-news:
		case <-time.After(heartbeat):
			if !wait.quiet {
				wait.Progress("still working")
			}
		case <-ctx.Done():
			return false
		}
	}
}

// Cancel stops a run, in whichever process it is, and returns what it had finished.
func (r *Runner) Cancel(ctx context.Context, id string, wait Wait) (api.Result, error) {
	store, record, err := r.findWhole(id)
	if err != nil {
		return nil, err
	}
	if l := r.local(record.ID); l != nil {
		l.cancel(errCancelled)
	} else if err := store.RequestCancel(record.ID); err != nil {
		return nil, err
	}
	wait.For = cancelWithin
	return r.Wait(ctx, record.ID, wait)
}
