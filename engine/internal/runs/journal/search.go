package journal

import (
	"database/sql"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"
)

const searchBatch = 100

// Query chooses runs by what their rows say. Each field that is set narrows the choice.
type Query struct {
	// Words are in lower case, and must all be in the id or the task.
	Words           []string
	Tool, Workspace string
	HasWorkspace    bool
	Statuses        []Status
	Verdicts        []string
	Passed          *bool
	Since, Until    time.Time
	BeforeID        string
}

// searchRuns reads the task from the plan only where the title is cut short.
// A plan that is stored in chunks is too large to search, so its title stands for it.
const searchRuns = `SELECT id, iif(?9 AND title LIKE '%…', coalesce((
		SELECT coalesce(plan ->> '$.plan.task', plan ->> '$.plan.Task', plan ->> '$.plan.question')
		FROM (SELECT CAST(value AS TEXT) AS plan FROM blobs WHERE run_id = runs.id AND name = 'snapshot')
			WHERE json_valid(plan)
	), title), title)
	FROM runs WHERE id < ?1 AND ?2 IN ('', tool) AND ?3 IN ('', workspace)
	AND (?4 = 'null' OR status IN (SELECT value FROM json_each(?4))) AND (?5 = 'null' OR verdict IN (SELECT value
		FROM json_each(?5)))
	AND coalesce(?6, passed) = passed AND created >= ?7 AND created < ?8 AND (NOT ?10 OR workspace != '')
		ORDER BY id DESC`

// Search yields the runs that a query chooses, newest first. A run whose owner has died counts as Interrupted.
func (s *Store) Search(q Query) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		ids, err := s.searchIDs(q)
		// The caller may want a page or sift through them all, so they are read a batch at a time.
		for batch := range slices.Chunk(ids, searchBatch) {
			var runs []Run
			list, _ := json.Marshal(batch) // a list of strings always encodes
			if runs, err = queryRuns(s.read, `WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC`,
				string(list)); err != nil {
				break
			}
			for _, run := range runs {
				if !yield(s.current(run)) {
					return
				}
			}
		}
		if err != nil {
			yield(Run{}, s.explain(err))
		}
	}
}

func (s *Store) searchIDs(q Query) (ids []string, err error) {
	before, err := upperBound(q.BeforeID)
	if err != nil {
		return nil, err
	}
	_ = s.sweep() // as in current, a full disk must not hide the history
	until := q.Until
	if until.IsZero() {
		until = time.UnixMilli(1 << 62)
	}
	statuses, _ := json.Marshal(q.Statuses) // lists of strings always encode
	verdicts, _ := json.Marshal(q.Verdicts)
	// The words are compared here, because SQLite knows the letter case of ASCII alone.
	err = s.read.each(func(rows *sql.Rows) error {
		var id, task string
		err := rows.Scan(&id, &task)
		text := id + " " + strings.ToLower(task)
		if !slices.ContainsFunc(q.Words, func(word string) bool { return !strings.Contains(text, word) }) {
			ids = append(ids, id)
		}
		return err
	}, searchRuns, before, q.Tool, q.Workspace, string(statuses), string(verdicts), q.Passed,
		q.Since.UnixMilli(), until.UnixMilli(), len(q.Words) > 0, q.HasWorkspace)
	if err != nil {
		return nil, err
	}
	return ids, nil
}

func oneText(text *string) []any { return []any{text} }

// Used returns the tools and the workspaces that any run has had, in alphabetical order.
func (s *Store) Used() (tools, workspaces []string, err error) {
	tools, err = collect(s.read, oneText, `SELECT DISTINCT tool FROM runs ORDER BY 1`)
	if err == nil {
		workspaces, err = collect(s.read, oneText,
			`SELECT DISTINCT workspace FROM runs WHERE workspace != '' ORDER BY 1`)
	}
	return tools, workspaces, s.explain(err)
}

// Linked returns the runs that a run builds on, and those that build on it, oldest first.
func (s *Store) Linked(id string) (priors, followUps []Run, err error) {
	if priors, err = queryRuns(s.read, `WHERE id IN (SELECT prior_id FROM priors WHERE run_id = ?) ORDER BY id`,
		cleanID(id)); err == nil {
		followUps, err = queryRuns(s.read, `WHERE id IN (SELECT run_id FROM priors WHERE prior_id = ?) ORDER BY id`,
			cleanID(id))
	}
	return priors, followUps, s.explain(err)
}

// StepKeys returns the keys of a run's steps at and inside a place, in the order that they were stored.
func (s *Store) StepKeys(runID, place string) ([]string, error) {
	// '0' is the character after '/'.
	keys, err := collect(s.read, oneText,
		`SELECT key FROM steps WHERE run_id = ?1 AND (key = ?2 OR key > ?2 || '/' AND key < ?2 || '0') ORDER BY rowid`,
		cleanID(runID), place)
	return keys, s.explain(err)
}
