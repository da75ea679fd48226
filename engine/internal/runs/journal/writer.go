package journal

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

// lazyDelay is how long a write that nobody waits for may wait to share another's commit.
const lazyDelay = 20 * time.Millisecond

// A job may be run twice, the first time in a transaction that is rolled back.
type job struct {
	change func(tx *statements) error
	done   func(error)
}

// writer owns the one writing connection. Whatever queues up during a commit shares the next one, so
// that many goroutines pay for one sync of the disk.
type writer struct {
	db      *sql.DB
	conn    *sql.Conn
	tx      *statements
	version int
	// othersWrites is SQLite's data_version, which moves when another connection has committed.
	othersWrites int64

	mu     sync.Mutex
	queue  []job
	lazy   int // jobs that nobody waits for, queued or being written
	closed bool

	timer   *time.Timer
	wake    chan struct{}
	stopped chan struct{}
}

func startWriter(db *sql.DB, version int) (*writer, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	w := &writer{
		db: db, conn: conn, tx: newStatements(conn.PrepareContext), version: version, othersWrites: -1,
		timer: time.NewTimer(lazyDelay), wake: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	w.tx.accounts = newAccountCache()
	w.timer.Stop()
	go w.serve()
	return w, nil
}

// do returns once change and everything queued before it is on disk.
func (w *writer) do(change func(*statements) error) error {
	result := make(chan error, 1)
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return errClosed
	}
	w.queue = append(w.queue, job{change, func(err error) { result <- err }})
	w.mu.Unlock()
	w.nudge()
	return <-result
}

// later queues change without waiting for it. Failed hears of its error, if it has one.
func (w *writer) later(change func(*statements) error, failed func(error)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	if len(w.queue) == 0 {
		w.timer.Reset(lazyDelay)
	}
	w.lazy++
	w.queue = append(w.queue, job{change, func(err error) {
		if err != nil {
			failed(err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.lazy--
	}})
	return nil
}

// flush waits for what later has queued.
func (w *writer) flush() {
	w.mu.Lock()
	pending := w.lazy > 0
	w.mu.Unlock()
	if pending {
		_ = w.do(func(*statements) error { return nil }) // each job reports its own failure
	}
}

func (w *writer) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) serve() {
	defer close(w.stopped)
	for closed := false; !closed; {
		select {
		case <-w.wake:
		case <-w.timer.C:
		}
		w.mu.Lock()
		batch := w.queue
		w.queue, closed = nil, w.closed
		w.timer.Stop()
		w.mu.Unlock()
		if len(batch) > 0 {
			w.commit(batch)
		}
	}
}

// commit writes a batch. If that fails it halves the batch, so that one job's failure is not another's.
func (w *writer) commit(batch []job) {
	err := w.tx.exec(`BEGIN IMMEDIATE`)
	if err == nil {
		err = w.apply(batch)
		if err != nil {
			_ = w.tx.exec(`ROLLBACK`) // after some errors SQLite has rolled back already
			w.tx.accounts = newAccountCache()
			if half := len(batch) / 2; half > 0 {
				w.commit(batch[:half])
				w.commit(batch[half:])
				return
			}
		}
	}
	for _, job := range batch {
		job.done(err)
	}
}

func (w *writer) apply(batch []job) error {
	if err := w.catchUp(); err != nil {
		return err
	}
	for _, job := range batch {
		if err := job.change(w.tx); err != nil {
			return err
		}
	}
	if err := w.tx.accounts.flush(w.tx); err != nil {
		return err
	}
	return w.tx.exec(`COMMIT`)
}

// catchUp takes note of what other processes have written since this one last did. A newer triad may
// even have migrated the database.
func (w *writer) catchUp() error {
	var othersWrites int64
	if _, err := w.tx.row(`PRAGMA data_version`).into(&othersWrites); err != nil || othersWrites == w.othersWrites {
		return err
	}
	var version int
	if _, err := w.tx.row(`PRAGMA user_version`).into(&version); err != nil {
		return err
	}
	if version > w.version {
		return newerError(version, w.version)
	}
	w.othersWrites, w.tx.accounts = othersWrites, newAccountCache()
	return nil
}

func (w *writer) close() error {
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.mu.Unlock()
	if again {
		return nil
	}
	w.nudge()
	<-w.stopped
	return errors.Join(w.tx.close(), w.conn.Close(), w.db.Close())
}
