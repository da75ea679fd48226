package journal

const (
	snapshotBlob = "snapshot"
	resultBlob   = "result"
)

func putBlob(tx *statements, runID, name string, value []byte) error {
	if value == nil {
		return nil
	}
	return putValue(tx, "blobs", runID, name, value)
}

func (s *Store) blob(id, name string) ([]byte, error) {
	value, found, err := getValue(s.read, "blobs", "name", cleanID(id), name)
	if err == nil && !found {
		_, err = unprunedRun(s.read, id)
	}
	return value, s.explain(err)
}

// Plan returns what a run was started with. For a pruned run the error holds ErrPruned.
func (s *Store) Plan(id string) ([]byte, error) { return s.blob(id, snapshotBlob) }

// Result returns the last result stored, or nil if there is none yet. For a pruned run the error holds ErrPruned.
func (s *Store) Result(id string) ([]byte, error) { return s.blob(id, resultBlob) }

// Step returns a finished step of any run. For a pruned run the error holds ErrPruned.
func (s *Store) Step(runID, key string) (value []byte, ok bool, err error) {
	value, ok, err = s.step(cleanID(runID), key)
	if err == nil && !ok {
		_, err = unprunedRun(s.read, runID)
	}
	return value, ok, s.explain(err)
}

func (s *Store) step(runID, key string) (value []byte, ok bool, err error) {
	value, ok, err = getStep(s.read, runID, key)
	return value, ok, s.explain(err)
}

// Step returns what was stored under key, by this owner or an earlier one.
func (o *Owner) Step(key string) (value []byte, ok bool, err error) {
	if _, written := o.written.Load(key); o.first && !written {
		return nil, false, nil
	}
	return o.store.step(o.runID, key)
}

// PutStep stores a finished step, and returns once it is on disk.
func (o *Owner) PutStep(key string, value []byte) error {
	_, err := o.KeepStep(key, value)
	return err
}

// KeepStep is PutStep, and returns the step as it was stored.
func (o *Owner) KeepStep(key string, value []byte) ([]byte, error) {
	value = o.Secrets.JSON(value)
	return value, o.write(func(tx *statements) error { return o.putStep(tx, key, value) })
}

func (o *Owner) putStep(tx *statements, key string, value []byte) error {
	o.written.Store(key, true)
	return putValue(tx, "steps", o.runID, key, value)
}

func getStep(q *statements, runID, key string) (value []byte, found bool, err error) {
	return getValue(q, "steps", "key", runID, key)
}

// Revision rewrites what is stored of one run. Only an upgrade of its format does that.
type Revision struct {
	RunID string
	Plan  []byte
	// Add holds steps to store where the run has none yet, and Drop names steps to delete.
	Add  map[string][]byte
	Drop []string
}

// Revise makes all of the revisions or none. It passes over a run that has been pruned meanwhile.
func (s *Store) Revise(revisions ...Revision) error {
	return s.write(func(tx *statements) error {
		for _, revision := range revisions {
			if err := revise(tx, revision); err != nil {
				return err
			}
		}
		return nil
	})
}

func revise(tx *statements, r Revision) error {
	run, err := storedRun(tx, r.RunID)
	if err != nil || run.Pruned {
		return err
	}
	for key, value := range r.Add {
		_, found, err := getStep(tx, run.ID, key)
		if err == nil && !found {
			err = putValue(tx, "steps", run.ID, key, value)
		}
		if err != nil {
			return err
		}
	}
	err = tx.exec(`DELETE FROM steps WHERE run_id = ? AND key IN (SELECT value FROM json_each(?))`, run.ID,
		record{r.Drop})
	if err != nil {
		return err
	}
	return putBlob(tx, run.ID, snapshotBlob, r.Plan)
}

// PlansWithout returns the runs whose plan does not begin with a prefix. Plans stored in chunks are left out.
func (s *Store) PlansWithout(prefix string) ([]string, error) {
	ids, err := collect(s.read, oneText,
		`SELECT run_id FROM blobs WHERE name = 'snapshot' AND CAST(substr(value, 1, length(?1)) AS TEXT) != ?1`, prefix)
	return ids, s.explain(err)
}
