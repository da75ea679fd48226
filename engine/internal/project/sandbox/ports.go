package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/view"
)

// ports are sorted, so that two checks which need the same ones never wait for each other.
func (o Options) ports() []int { return slices.Compact(slices.Sorted(slices.Values(o.Ports))) }

// takePorts waits until no other check of this user's has any of the ports, since they would share a database.
func takePorts(ctx context.Context, ports []int) (release func(), err error) {
	var held []*flock.Flock
	release = func() {
		for _, lock := range held {
			_ = lock.Close()
		}
	}
	for _, port := range ports {
		lock, err := lockPort(ctx, port)
		if err != nil {
			release()
			return nil, fault.New(fault.Sandbox, "the turn at port %d cannot be taken: %w", port, err)
		}
		held = append(held, lock)
	}
	return release, nil
}

func lockPort(ctx context.Context, port int) (*flock.Flock, error) {
	// Hosts give their servers different values of TMPDIR, so it is only the second choice.
	dir, err := "", errors.ErrUnsupported
	if runtime.GOOS != "windows" {
		dir, err = view.OwnFolder("/tmp", "triad-ports-")
	}
	if err != nil {
		dir, err = view.OwnFolder(os.TempDir(), "triad-ports-")
	}
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprint(port, ".lock")))
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, err
}
