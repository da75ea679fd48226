package released

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the database/sql driver
)

const journalFile = "triad.db"

func (s *site) openJournal() *sql.DB {
	s.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.home(), journalFile)+"?_pragma=synchronous(OFF)&_pragma=busy_timeout(30000)")
	must(s.t, err)
	return db
}

func (s *site) execSQL(statements string) {
	s.t.Helper()
	db := s.openJournal()
	defer db.Close()
	_, err := db.Exec(statements)
	must(s.t, err)
}

// query returns the one column of a query's rows.
func (s *site) query(query string) (values []string) {
	s.t.Helper()
	db := s.openJournal()
	defer db.Close()
	rows, err := db.Query(query)
	must(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(s.t, rows.Scan(&value))
		values = append(values, value)
	}
	must(s.t, rows.Err())
	return values
}

// dumpJournal writes the database as SQL. Blobs are written as text, so that the paths in them can be
// replaced and an engineer can read them. The triggers of stopAfter are left out.
func (s *site) dumpJournal() string {
	s.t.Helper()
	var statements []string
	for _, pragma := range []string{"auto_vacuum", "application_id", "user_version"} {
		statements = append(statements, fmt.Sprintf("PRAGMA %s = %s", pragma, s.query("PRAGMA " + pragma)[0]))
	}
	statements = append(statements, "BEGIN")
	statements = append(statements, s.query(`SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'stop_*'`)...)
	for _, table := range s.query(`SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		var values []string
		for _, column := range s.query(fmt.Sprintf(`SELECT name FROM pragma_table_info('%s')`, table)) {
			values = append(values, fmt.Sprintf(`iif(typeof(%[1]q) = 'blob', 'CAST(' || quote(CAST(%[1]q AS TEXT)) || ' AS BLOB)', quote(%[1]q))`, column))
		}
		row := strings.Join(values, ` || ', ' || `)
		statements = append(statements, s.query(fmt.Sprintf(`SELECT 'INSERT INTO %[1]s VALUES (' || %[2]s || ')' FROM %[1]s`, table, row))...)
	}
	statements = append(statements, "COMMIT", "PRAGMA journal_mode = "+s.query("PRAGMA journal_mode")[0])
	return s.generalize(strings.Join(statements, ";\n"))
}

// stopAfter has the journal refuse every step after the next n, and refuse to record the run's end. The
// run is left as if its process had died with a step carried out and not yet stored. A signal could
// not be aimed so exactly, since many steps take less than a millisecond.
func (s *site) stopAfter(n int) {
	s.t.Helper()
	s.execSQL(fmt.Sprintf(`
		CREATE TRIGGER stop_steps BEFORE INSERT ON steps WHEN (SELECT count(*) FROM steps) >= %d BEGIN SELECT RAISE(ABORT, 'stopped'); END;
		CREATE TRIGGER stop_runs BEFORE UPDATE OF status ON runs BEGIN SELECT RAISE(ABORT, 'stopped'); END`,
		len(s.query(`SELECT key FROM steps`))+n))
}

// stepsOfOperation selects the steps of the scenario's own run, and of the child runs that began after it.
const stepsOfOperation = `SELECT key FROM steps JOIN runs ON run_id = id
	WHERE created >= (SELECT created FROM runs WHERE operation_id = '` + operationID + `')`

// storedAnswers counts the model calls of the operation whose answers the journal holds.
func (s *site) storedAnswers() int {
	s.t.Helper()
	return len(s.query(stepsOfOperation + ` AND CAST(value AS TEXT) ->> 'message' NOT NULL`))
}
