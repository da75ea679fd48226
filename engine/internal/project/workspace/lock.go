package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
)

const lockRetry = 10 * time.Millisecond

// A project has two locks. Each holder has a descriptor of its own, so goroutines exclude each other as processes do.
const (
	// projectLock is shared by running commands, and held alone by an Apply or Undo.
	projectLock = "lock"
	// queueLock is held by an Apply or Undo while it waits. Commands cannot start meanwhile, so that
	// it waits only for those that were running when it came.
	queueLock = "queue"
)

// Share holds the workspace and the project around it still, across processes, until release is called:
// Apply and Undo wait for it. It gives way to one that is waiting, so a holder must not wait for another Share.
func (w *Workspace) Share(ctx context.Context) (release func(), err error) {
	for {
		known := w.openIntents()
		if err := w.awaitMended(ctx, known); err != nil {
			return nil, err
		}
		passed, err := w.lock(ctx, queueLock, (*flock.Flock).TryRLock)
		if err != nil {
			return nil, err
		}
		passed()
		release, err = w.lock(ctx, projectLock, (*flock.Flock).TryRLock)
		if err != nil {
			return nil, err
		}
		isNew := func(t transaction) bool {
			return !slices.ContainsFunc(known, func(k transaction) bool { return k.ID == t.ID })
		}
		if !slices.ContainsFunc(w.openIntents(), isNew) {
			return release, nil
		}
		release() // a writer died during the wait
	}
}

// own takes the workspace for writing.
func (w *Workspace) own(ctx context.Context) (release func(), err error) {
	leave, err := w.lock(ctx, queueLock, (*flock.Flock).TryLock)
	if err != nil {
		return nil, err
	}
	defer leave()
	release, err = w.lock(ctx, projectLock, (*flock.Flock).TryLock)
	if err != nil {
		return nil, err
	}
	if err := w.makeWay(); err != nil {
		release()
		return nil, fault.New(fault.Storage, "cannot end an earlier apply or undo in %s, so nothing was written: %w",
			w.Root, err)
	}
	return release, nil
}

// awaitMended waits for the processes of open transactions, and takes back what a dead one has left.
// Failing at that stops no work: Recover reports it.
func (w *Workspace) awaitMended(ctx context.Context, intents []transaction) error {
	var names []string
	for _, t := range intents {
		names = append(names, t.file)
	}
	if !slices.ContainsFunc(names, present) {
		return nil
	}
	release, err := w.lock(ctx, projectLock, func(l *flock.Flock) (bool, error) {
		if !slices.ContainsFunc(names, present) {
			return true, nil
		}
		alone, err := l.TryLock()
		if alone {
			_ = w.mendProject()
		}
		if alone || err != nil {
			return alone, err
		}
		return l.TryRLock() // if only commands hold the lock, they have tried already
	})
	if err == nil {
		release()
	}
	return err
}

func (w *Workspace) lockFile(name string) (*flock.Flock, error) {
	return flock.New(filepath.Join(w.project.state, name)), os.MkdirAll(w.project.state, 0o700)
}

// lock repeats try until it succeeds.
func (w *Workspace) lock(ctx context.Context, name string, try func(*flock.Flock) (bool, error)) (func(), error) {
	l, err := w.lockFile(name)
	if err != nil {
		return nil, fault.New(fault.Storage, "cannot lock the workspace: %w", err)
	}
	release := func() { _ = l.Close() }
	for ctx.Err() == nil {
		done, err := try(l)
		if err != nil {
			release()
			return nil, fault.New(fault.Storage, "cannot take the workspace %s: %w", w.Root, err)
		}
		if done {
			return release, nil
		}
		time.Sleep(lockRetry)
	}
	release()
	return nil, ctx.Err()
}
