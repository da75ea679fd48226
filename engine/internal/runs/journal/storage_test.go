package journal

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"triad/engine/internal/fault"
)

// homeWithRun returns a home that holds one paused run and that nobody has open.
func homeWithRun(t *testing.T, home string) (path, id string) {
	s := open(t, home)
	id, owner := start(t, s)
	call(t, owner, dollarHold(), Limits{}, halfDollar())
	check(t, owner.Finish(Ending{Status: Paused}))
	check(t, s.Close())
	return s.path(), id
}

func execute(t *testing.T, path, script string) {
	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.Exec(script)
	check(t, err)
	check(t, db.Close())
}

func TestUnusableDatabaseIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(path string)
		fix   string
	}{
		"newer":     {func(path string) { execute(t, path, `PRAGMA user_version = 99`) }, "upgrade triad"},
		"foreign":   {func(path string) { check(t, os.Remove(path)); execute(t, path, `CREATE TABLE notes (text)`) }, "move it aside"},
		"text":      {func(path string) { check(t, os.WriteFile(path, []byte(strings.Repeat("my notes\n", 99)), 0o600)) }, "move it aside"},
		"cut short": {func(path string) { check(t, os.Truncate(path, 9000)) }, "move it aside"},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := homeWithRun(t, t.TempDir())
			c.spoil(path)
			before, _ := os.ReadFile(path)
			_, err := Open(filepath.Dir(path))
			wantFault(t, err, fault.Storage, path, c.fix)
			after, _ := os.ReadFile(path)
			equal(t, bytes.Equal(before, after), true)
		})
	}
}

func TestDamagedTotalsAreNotTakenForZero(t *testing.T) {
	path, _ := homeWithRun(t, t.TempDir())
	execute(t, path, `UPDATE accounts SET record = '{"purses' WHERE name LIKE 'day/%'`)
	_, owner := start(t, open(t, filepath.Dir(path)))
	_, err := owner.Reserve(t.Context(), dollarHold(), Limits{})
	wantFault(t, err, fault.Storage, path, "damaged")
}

func TestMigration(t *testing.T) {
	path, id := homeWithRun(t, t.TempDir())
	older := open(t, filepath.Dir(path))
	upgrade := func(script string) (*Store, error) {
		scripts := fstest.MapFS{"migrations/999.sql": {Data: []byte(script)}}
		released, _ := migrations.ReadDir("migrations")
		for _, file := range released {
			scripts["migrations/"+file.Name()] = &fstest.MapFile{Data: []byte("must not run again")}
		}
		s := &Store{home: older.home, now: older.now}
		return s, s.open(scripts)
	}
	const addColumn = `ALTER TABLE runs ADD COLUMN note TEXT DEFAULT 'migrated';`
	_, err := upgrade(addColumn + `DELETE FROM runs; nonsense`)
	equal(t, err != nil, true)
	check(t, older.Learn("still", []byte("writable")))

	newer, err := upgrade(addColumn)
	check(t, err)
	defer newer.Close()
	var note string
	_, err = newer.read.row(`SELECT note FROM runs WHERE id = ?`, id).into(&note)
	check(t, err)
	equal(t, note+" "+get(t, newer, id).Totals.Amount.String(), "migrated 0.5")
	wantFault(t, older.Learn("now", []byte("refused")), fault.Storage, "upgrade triad")
}

func TestFullDisk(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	_, neighbour := start(t, s)
	check(t, owner.PutStep("plan", []byte("kept")))
	held := reserve(t, owner, dollarHold(), Limits{})
	limitPages := func(count string) {
		check(t, s.write(func(tx *statements) error { return tx.exec(`PRAGMA max_page_count = ` + count) }))
	}
	limitPages("1")

	large := make([]byte, 1<<16)
	check(t, neighbour.PutNode(Node{Key: "shares the commit that fails"}))
	_, err := held.Settle(Settlement{Usage: halfDollar().Usage, StepKey: "plan", StepValue: large})
	wantFault(t, err, fault.Storage, s.path(), "disk is full")
	nodes, _ := s.Nodes(neighbour.runID)
	equal(t, len(nodes), 1)
	_, err = owner.Reserve(t.Context(), dollarHold(), Limits{})
	wantFault(t, err, fault.Storage, "disk is full")
	_, _, err = s.Start(NewRun{Snapshot: large})
	wantFault(t, err, fault.Storage, "disk is full")
	check(t, neighbour.PutNode(Node{Key: "large", Detail: large}))
	s.writer.flush()
	wantFault(t, neighbour.PutNode(Node{Key: "next"}), fault.Storage, "disk is full")
	wantFault(t, owner.Finish(Ending{Status: Done, Result: large}), fault.Storage, "disk is full")
	equal(t, get(t, s, id).Status, Interrupted)

	limitPages("1000000")
	run, owner, err := s.Claim(id, nil)
	check(t, err)
	value, _, _ := owner.Step("plan")
	equal(t, string(value)+" "+run.Totals.Amount.String(), "kept 1")
}

func TestCloseInterruptsItsRuns(t *testing.T) {
	home := t.TempDir()
	s := open(t, home)
	id, owner := start(t, s)
	check(t, owner.PutNode(Node{Key: "queued"}))
	check(t, s.Close())
	wantFault(t, owner.PutStep("late", nil), fault.Storage, "closed")
	_, err := s.Get(id)
	wantFault(t, err, fault.Storage, "closed")
	s = open(t, home)
	equal(t, get(t, s, id).Status, Interrupted)
	_, err = s.Node(id, "queued")
	check(t, err)
}
