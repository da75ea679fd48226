package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// AdoptIntents moves what the first release left unfinished to where Recover looks. That release kept an
// intent beside each workspace's lock, and did not name the workspace in it, so rootOf must find that from
// the record file. After an error, call it again another time.
func AdoptIntents(triadHome string, rootOf func(recordFile string) string) error {
	home := realPath(triadHome)
	states, _ := os.ReadDir(filepath.Join(home, "workspaces")) // a home need not have any
	var errs []error
	for _, state := range states {
		name := filepath.Join(home, "workspaces", state.Name(), "intent.json")
		t, err := loadJSON[transaction](name)
		if err != nil || t.ID == "" {
			continue
		}
		if root := rootOf(t.RecordFile); root != "" {
			errs = append(errs, locateProject(root, home).adopt(name))
		}
	}
	return errors.Join(errs...)
}

func (w *Workspace) adopt(name string) error {
	lock, err := w.lockFile(projectLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	free, err := lock.TryLock()
	if !free {
		return errors.Join(fmt.Errorf("another triad is at work in %s", w.Root), err)
	}
	t, err := loadJSON[transaction](name)
	if err != nil || t.ID == "" { // it may have ended before the lock was free
		return err
	}
	info, err := os.Lstat(name)
	if err != nil {
		return err
	}
	t.Root = w.Root
	t.Started = info.ModTime()
	t.Adopted = true
	t.RecordFile = realPath(t.RecordFile)
	t.file = w.intentFile(t.ID)
	if err := w.saveIntent(t); err != nil {
		return err
	}
	if err := w.homeDisk().Remove(name); err != nil {
		return err
	}
	return w.homeDisk().SyncFolder(filepath.Dir(name))
}
