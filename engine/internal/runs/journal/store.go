// Package journal keeps runs, their finished steps and the ledger of model requests in one SQLite
// database that any number of processes share.
package journal

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the database/sql driver
)

// Store is one process's way into the journal, and the session of sessionBudget. It is safe for concurrent use.
type Store struct {
	home    string
	session string
	now     func() time.Time

	readers *sql.DB
	read    *statements
	writer  *writer

	owners    sync.Map // lock name to *Owner, for the runs that this Store is running
	unsaved   unsavedSteps
	freed     signal       // a hold ended in this process
	lastSweep atomic.Int64 // when a waiting Reserve last looked for dead owners, in Unix nanoseconds
}

// Open opens home/triad.db, creating or migrating it as needed.
func Open(home string) (*Store, error) {
	absolute, err := filepath.Abs(home)
	s := &Store{home: absolute, session: rand.Text(), now: time.Now}
	if err == nil {
		err = s.open(migrations)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(scripts fs.FS) error {
	if err := s.createFiles(); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", s.dsn("synchronous(FULL)", "journal_size_limit(8388608)", "cache_size(-1024)"))
	if err != nil {
		return err
	}
	version, err := s.migrate(db, scripts)
	if err == nil {
		s.writer, err = startWriter(db, version)
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s.readers, err = sql.Open("sqlite", s.dsn("query_only(1)", "cache_size(-256)"))
	if err != nil {
		return errors.Join(err, s.writer.close())
	}
	s.readers.SetMaxOpenConns(2)
	s.read = newStatements(s.readers.PrepareContext)
	return nil
}

// createFiles makes the database file itself, since SQLite would let others read it. The WAL takes its mode.
func (s *Store) createFiles() error {
	if err := os.MkdirAll(s.lockPath(""), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) dsn(pragmas ...string) string {
	query := url.Values{"_pragma": append(pragmas, "busy_timeout(30000)", "temp_store(MEMORY)"),
		"_txlock": {"immediate"}}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(s.path()), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}

func (s *Store) path() string { return filepath.Join(s.home, "triad.db") }

// Close writes what is queued. Runs that were not finished read as Interrupted from then on.
func (s *Store) Close() error {
	err := errors.Join(s.readers.Close(), s.writer.close())
	s.owners.Range(func(_, owner any) bool {
		owner.(*Owner).unlock()
		return true
	})
	return s.explain(err)
}

// Dir is the folder of a run's products; Start creates it. What is no run id names a folder that no run has.
func (s *Store) Dir(runID string) string {
	id := cleanID(runID)
	if _, ok := parseID(id); !ok {
		id = "unknown"
	}
	return filepath.Join(s.home, "runs", id)
}

// write runs change in a transaction and returns once that is on disk.
func (s *Store) write(change func(tx *statements) error) error {
	return s.explain(s.writer.do(change))
}

// Learnt returns what Learn stored under key, or nil.
func (s *Store) Learnt(key string) ([]byte, error) {
	var value []byte
	_, err := s.read.row(`SELECT value FROM learnt WHERE key = ?`, key).into(&value)
	return value, s.explain(err)
}

// Learn remembers a model's quirks for all later runs. An empty value forgets them.
func (s *Store) Learn(key string, value []byte) error {
	return s.write(func(tx *statements) error {
		if len(value) == 0 {
			return tx.exec(`DELETE FROM learnt WHERE key = ?`, key)
		}
		return tx.exec(`INSERT OR REPLACE INTO learnt VALUES (?, ?)`, key, value)
	})
}
