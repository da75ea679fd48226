package journal

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
)

// statements runs SQL, preparing each text once. The writer has one set and the readers share another.
type statements struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	mu       sync.Mutex
	prepared map[string]*sql.Stmt
	// accounts is nil for the readers.
	accounts *accountCache
}

func newStatements(prepare func(context.Context, string) (*sql.Stmt, error)) *statements {
	return &statements{prepare: prepare, prepared: map[string]*sql.Stmt{}}
}

func (q *statements) statement(query string) (*sql.Stmt, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if stmt, ok := q.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := q.prepare(context.Background(), query)
	if err == nil {
		q.prepared[query] = stmt
	}
	return stmt, err
}

func (q *statements) close() (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, stmt := range q.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return err
}

func (q *statements) exec(query string, args ...any) error {
	stmt, err := q.statement(query)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	return err
}

// each calls visit for every row. Visit must not start another query.
func (q *statements) each(visit func(*sql.Rows) error, query string, args ...any) error {
	stmt, err := q.statement(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect scans every row into the fields that columns picks.
func collect[T any](q *statements, columns func(*T) []any, query string, args ...any) ([]T, error) {
	var all []T
	err := q.each(func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return rows.Scan(columns(&all[len(all)-1])...)
	}, query, args...)
	return all, err
}

type row struct {
	row *sql.Row
	err error
}

func (q *statements) row(query string, args ...any) row {
	stmt, err := q.statement(query)
	if err != nil {
		return row{err: err}
	}
	return row{row: stmt.QueryRow(args...)}
}

func (r row) into(columns ...any) (found bool, err error) {
	if r.err != nil {
		return false, r.err
	}
	err = r.row.Scan(columns...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// record reads or writes a value as a JSON column. NULL leaves the value as it is.
type record struct{ value any }

func (r record) Value() (driver.Value, error) {
	text, err := json.Marshal(r.value)
	return string(text), err
}

func (r record) Scan(column any) error {
	if column == nil {
		return nil
	}
	text, _ := column.(string)
	if err := json.Unmarshal([]byte(text), r.value); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil
}

// millis reads a column of Unix milliseconds. NULL leaves the time as it is.
type millis struct{ time *time.Time }

func (m millis) Scan(column any) error {
	if ms, ok := column.(int64); ok {
		*m.time = time.UnixMilli(ms)
	}
	return nil
}
