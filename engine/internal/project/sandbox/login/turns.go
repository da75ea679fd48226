package login

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Turn is one launch's hold on its login folders, over all processes.
type Turn struct {
	// Alone says that no other launch is using the folders, so that whatever is in them is the user's.
	Alone bool
	locks []*flock.Flock
}

// TakeTurn waits for the folders among paths, which have no links in them. A launch has them alone if
// it asks to, or if one holds a link: a launch beside it could have put that there, to have it followed.
func TakeTurn(ctx context.Context, paths []string, alone bool) (Turn, error) {
	var folders []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if entries, err := os.ReadDir(path); err == nil {
			folders = append(folders, path)
			alone = alone || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Type() == fs.ModeSymlink })
		}
	}
	turn := Turn{Alone: alone}
	for _, folder := range folders {
		lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
		take := lock.TryRLockContext
		if alone {
			take = lock.TryLockContext
		}
		if _, err := take(ctx, 50*time.Millisecond); err != nil {
			turn.End()
			return Turn{}, err
		}
		turn.locks = append(turn.locks, lock)
	}
	return turn, nil
}

// End lets the next launch in.
func (t Turn) End() {
	for _, lock := range t.locks {
		_ = lock.Close()
	}
}
