package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
)

const lockRetry = 10 * time.Millisecond

// Share holds the workspace and the project around it still, across processes, until release is called: Apply and Undo wait for it.
func (w *Workspace) Share(ctx context.Context) (release func(), err error) {
	for {
		if err := w.awaitSettled(ctx); err != nil {
			return nil, err
		}
		release, err := w.lock(ctx, (*flock.Flock).TryRLock)
		if err != nil || !w.unsettled() {
			return release, err
		}
		release() // a writer died while we waited
	}
}

// own takes the workspace for writing.
func (w *Workspace) own(ctx context.Context) (release func(), err error) {
	if release, err = w.lock(ctx, (*flock.Flock).TryLock); err != nil {
		return nil, err
	}
	if err := w.settle(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// awaitSettled returns once no transaction is half done. It waits for a live writer, and cleans up after a dead one.
func (w *Workspace) awaitSettled(ctx context.Context) error {
	if !w.unsettled() {
		return nil
	}
	release, err := w.lock(ctx, func(l *flock.Flock) (bool, error) {
		if !w.unsettled() {
			return true, nil
		}
		if locked, err := l.TryLock(); !locked {
			return false, err
		}
		return true, w.settle()
	})
	if err == nil {
		release()
	}
	return err
}

// lock repeats try until it succeeds. Each holder has a descriptor of its own, so goroutines exclude each other as processes do.
func (w *Workspace) lock(ctx context.Context, try func(*flock.Flock) (bool, error)) (release func(), err error) {
	if err := os.MkdirAll(w.project.state, 0o700); err != nil {
		return nil, fault.New(fault.Storage, "cannot lock the workspace: %w", err)
	}
	l := flock.New(filepath.Join(w.project.state, "lock"))
	release = func() { _ = l.Close() }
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
	return nil, ctx.Err()
}
