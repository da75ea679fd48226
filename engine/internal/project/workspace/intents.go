package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The intents of all workspaces lie in one folder of the home, which is nearly always empty, so that
// looking for unfinished work costs one listing. An intent's name says how it stands.
const (
	// openIntent ends the name of a transaction that is under way, or whose process has died.
	openIntent = ".json"
	// setAsideIntent ends the name of one that triad no longer takes back by itself. That is for good,
	// since a later run may write the very same bytes to its files.
	setAsideIntent = ".set-aside"
)

func intentsFolder(home string) string { return filepath.Join(home, "workspaces", "unfinished") }

func (w *Workspace) intentFile(id string) string {
	return filepath.Join(intentsFolder(w.triadHome), id+openIntent)
}

// loadIntents returns the transactions of one standing, oldest first, and an error for each that cannot be read.
func loadIntents(home, standing string) (found []transaction, damaged []error) {
	entries, _ := os.ReadDir(intentsFolder(home)) // the first apply makes the folder
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), standing) {
			continue
		}
		name := filepath.Join(intentsFolder(home), entry.Name())
		t, err := loadJSON[transaction](name)
		t.Root = unquotePath(t.Root)
		t.RecordFile = unquotePath(t.RecordFile)
		t.file = name
		if err != nil {
			damaged = append(damaged, err)
		} else if t.ID != "" { // it may have ended since the listing
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b transaction) int { return a.Started.Compare(b.Started) })
	return found, damaged
}

// openIntents returns the open transactions of the workspace's whole project.
func (w *Workspace) openIntents() []transaction {
	found, _ := loadIntents(w.triadHome, openIntent) // Recover reports the damaged ones
	return slices.DeleteFunc(found, func(t transaction) bool {
		return Enclosing(t.Root, w.triadHome) != w.project.Root
	})
}

func (w *Workspace) setAsideFor(recordFile string) []transaction {
	found, _ := loadIntents(w.triadHome, setAsideIntent)
	return slices.DeleteFunc(found, func(t transaction) bool {
		return t.Root != w.Root || t.RecordFile != realPath(recordFile)
	})
}

// saveIntent stages under one name for the whole project, whose lock the caller holds, so that crashes
// leave no heap of files.
func (w *Workspace) saveIntent(t transaction) error {
	disk, staged := w.homeDisk(), filepath.Join(w.project.state, "intent.tmp")
	t.Root, t.RecordFile = quotePath(t.Root), quotePath(t.RecordFile)
	err := disk.Remove(staged)
	if err == nil {
		err = disk.MkdirAll(filepath.Dir(t.file), 0o700)
	}
	if err == nil {
		err = w.stageJSON(staged, t)
	}
	if err == nil {
		err = disk.Rename(staged, t.file)
	}
	if err != nil {
		_ = disk.Remove(staged) // on a full disk, what was written of it takes the last room
		return err
	}
	return disk.SyncFolder(filepath.Dir(t.file))
}

func (w *Workspace) setAside(t transaction) error {
	if err := w.homeDisk().Rename(t.file, strings.TrimSuffix(t.file, openIntent)+setAsideIntent); err != nil {
		return err
	}
	return w.homeDisk().SyncFolder(filepath.Dir(t.file))
}

// forget removes what the home holds of a transaction that has ended.
func (w *Workspace) forget(t transaction) error {
	for _, name := range []string{t.stagedRecord(), t.file} {
		if err := w.homeDisk().Remove(name); err != nil {
			return err
		}
	}
	return w.homeDisk().SyncFolder(filepath.Dir(t.file))
}

// quotePath keeps the bytes of an absolute path that are not UTF-8, which JSON would replace.
func quotePath(abs string) string {
	if utf8.ValidString(abs) {
		return abs
	}
	return strconv.Quote(abs)
}

func unquotePath(stored string) string {
	if abs, err := strconv.Unquote(stored); err == nil {
		return abs
	}
	return stored
}
