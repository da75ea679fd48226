package workspace

import (
	"errors"
	"slices"
)

// Unfinished is an Apply or Undo that was cut short, and whose files may hold a part of the change.
// The next Apply or Undo with the same record file settles it.
type Unfinished struct {
	Root, RecordFile string
	// IntentFile is triad's note of it.
	IntentFile string
	// Cause is why it could not be taken back. It is nil where the user has since edited or committed its
	// files. For a note that cannot be read it is the only field.
	Cause error
}

// Concerns reports whether the files lie in the project of the workspace root.
func (u Unfinished) Concerns(root, triadHome string) bool {
	if u.Root == "" || root == "" {
		return false
	}
	home := realPath(triadHome)
	ours, theirs := Enclosing(root, home), Enclosing(u.Root, home)
	return encloses(ours, theirs) || encloses(theirs, ours)
}

// Recover takes back, in whatever workspace, each transaction whose process has died and whose files are
// as it left them. It returns the ones that are left. It never waits for another process, and
// passes over a workspace whose folder is gone.
func Recover(triadHome string) (left []Unfinished) {
	open, damaged := loadIntents(triadHome, openIntent)
	for _, t := range open {
		err := mendIfIdle(t.Root, triadHome)
		if err == nil || !present(t.file) || !present(t.Root) {
			continue
		}
		if committed, _ := t.committed(); !committed {
			left = append(left, Unfinished{t.Root, t.RecordFile, t.file, err})
		}
	}
	setAside, alsoDamaged := loadIntents(triadHome, setAsideIntent)
	for _, t := range setAside {
		if present(t.Root) {
			left = append(left, Unfinished{t.Root, t.RecordFile, t.file, nil})
		}
	}
	for _, err := range slices.Concat(damaged, alsoDamaged) {
		left = append(left, Unfinished{Cause: err})
	}
	return left
}

// mendIfIdle leaves a project alone while another holds its lock for writing, since that is the
// transaction's own process or one that is mending it.
func mendIfIdle(root, triadHome string) error {
	w, err := Peek(root, triadHome)
	if err != nil {
		return err
	}
	defer w.Close()
	lock, err := w.lockFile(projectLock)
	if err != nil {
		return err
	}
	defer lock.Close()
	free, _ := lock.TryLock() // the second try reports a lock that cannot be used
	if free {
		return w.mendProject()
	}
	shared, err := lock.TryRLock()
	if shared {
		return errors.New("commands are running in the project")
	}
	return err
}

// mendProject ends or sets aside each open transaction of the project. The caller holds the project's
// lock alone, so their processes have died or given up.
func (w *Workspace) mendProject() error {
	writing.RLock()
	defer writing.RUnlock()
	var errs []error
	for _, t := range w.openIntents() {
		theirs, err := Peek(t.Root, w.triadHome)
		if err == nil {
			theirs.beforeChange = w.beforeChange
			err = errors.Join(theirs.mend(t), theirs.Close())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (w *Workspace) mend(t transaction) error {
	committed, err := t.committed()
	switch {
	case err != nil:
		return err
	case committed:
		return w.tidy(t)
	case slices.ContainsFunc(t.Steps, w.edited) || w.writtenByHand(t) || w.takenByGit(t):
		return w.setAside(t)
	}
	return w.rollBack(t)
}

// makeWay lets a new transaction start. One that cannot be taken back now is set aside, since a later
// try could take the new one's files for its own.
func (w *Workspace) makeWay() error {
	cause := w.mendProject()
	if cause == nil {
		return nil
	}
	for _, t := range w.openIntents() {
		if committed, _ := t.committed(); committed {
			return cause
		}
		if err := w.setAside(t); err != nil {
			return errors.Join(cause, err)
		}
	}
	return nil
}
