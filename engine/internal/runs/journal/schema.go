package journal

import (
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/gofrs/flock"

	"triad/engine/internal/fault"
)

// migrations holds one script for each version of the schema. A released script is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// applicationID is "tria", which tells triad's database from another program's.
const applicationID = 0x74726961

// migrate brings the database up to the last script, and returns that version.
func (s *Store) migrate(db *sql.DB, scripts fs.FS) (int, error) {
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return 0, err
	}
	latest := len(names)
	if version, err := schemaVersion(db, latest); err != nil || version == latest {
		return version, err
	}
	// Two processes that switch to WAL at once fail instead of waiting, so they take turns here.
	turn := flock.New(s.path() + ".lock")
	if err := turn.Lock(); err != nil {
		return 0, err
	}
	defer turn.Close()
	version, err := schemaVersion(db, latest)
	if err != nil || version == latest {
		return version, err
	}
	if _, err := db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
		return 0, err
	}
	return latest, s.runScripts(db, scripts, names[version:], version, latest)
}

func schemaVersion(db *sql.DB, latest int) (int, error) {
	var version, application, tables int
	err := db.QueryRow(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return 0, err
	case version < 0, application != applicationID && tables > 0:
		return 0, fmt.Errorf("%w: it is not triad's database", errDamaged)
	case version > latest:
		return 0, newerError(version, latest)
	}
	return version, nil
}

func newerError(version, latest int) error {
	return fmt.Errorf("%w (it has version %d, and this triad knows up to %d)", errNewer, version, latest)
}

// runScripts applies all the scripts or none.
func (s *Store) runScripts(db *sql.DB, scripts fs.FS, names []string, from, version int) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if from > 0 {
		if err := s.checkIdle(tx); err != nil {
			return err
		}
	}
	for _, name := range names {
		script, err := fs.ReadFile(scripts, name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(string(script)); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID,
		version)); err != nil {
		return err
	}
	return tx.Commit()
}

// checkIdle refuses while an older triad is running a run. It could not store another step under a new
// schema, and would lose the answers that it is paying for.
func (s *Store) checkIdle(tx *sql.Tx) error {
	runs, err := collect(newStatements(tx.PrepareContext), idAndOwner,
		`SELECT id, owner FROM runs WHERE status = 'running'`)
	for _, run := range runs {
		if s.alive(run.owner) {
			return fault.New(fault.Conflict,
				"an older triad is still running run %s in %s, so this one cannot upgrade "+
					"that folder yet; call again once the run has ended, or stop that triad", run.ID, s.home)
		}
	}
	return err
}
