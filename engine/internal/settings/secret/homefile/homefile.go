// Package homefile changes the private files of triad's home safely among several processes.
package homefile

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
	"triad/internal/atomicfile"
)

// lockWait outlasts a holder who is waiting for the user to unlock a keychain.
const lockWait = 90 * time.Second

// Lock takes the lock that guards path, creating its folder if need be.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, unwritable(path, err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			return nil, fault.New(fault.Conflict, "gave up waiting for another triad process to finish changing "+
				"%s; try again: %w", path, err)
		}
		return nil, unwritable(path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// Write replaces path in one step.
func Write(path string, data []byte) error {
	return WriteAfter(path, data, func() error { return nil })
}

// WriteAfter puts data on disk, calls step, and replaces path only if step succeeded. Step is thus
// not taken for a file that cannot be written.
func WriteAfter(path string, data []byte, step func() error) error {
	var stepErr error
	err := atomicfile.Disk{}.Replace(path, data, 0o600, func() error {
		stepErr = step()
		return stepErr
	})
	if err != nil && stepErr == nil {
		return unwritable(path, err)
	}
	return err
}

func unwritable(path string, err error) error {
	return fault.New(fault.Storage, "cannot write %s (%w); make room or mend the permissions, or set TRIAD_HOME to "+
		"a folder that you can write", path, err)
}
