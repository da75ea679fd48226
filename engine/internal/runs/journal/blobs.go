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
	return o.write(func(tx *statements) error { return o.putStep(tx, key, value) })
}

func (o *Owner) putStep(tx *statements, key string, value []byte) error {
	o.written.Store(key, true)
	return putValue(tx, "steps", o.runID, key, value)
}

func getStep(q *statements, runID, key string) (value []byte, found bool, err error) {
	return getValue(q, "steps", "key", runID, key)
}
