package journal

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
	err = tx.exec(`DELETE FROM steps WHERE run_id = ? AND key IN (SELECT value FROM json_each(?))`, run.ID, record{r.Drop})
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
