package journal

import (
	"maps"
	"sync"
)

// unsavedSteps holds, by run and place, the paid answers that could not be written.
type unsavedSteps struct {
	mu    sync.Mutex
	byRun map[string]map[string][]byte
}

func (u *unsavedSteps) keep(runID, key string, value []byte) {
	if key == "" {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byRun == nil {
		u.byRun = map[string]map[string][]byte{}
	}
	if u.byRun[runID] == nil {
		u.byRun[runID] = map[string][]byte{}
	}
	u.byRun[runID][key] = value
}

func (u *unsavedSteps) forget(runID string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.byRun, runID)
}

// Unsaved returns, by place, the answers that this process paid for in a run and could not store.
// If it is this process that claims the run next, it stores them then, so that they are not paid for again.
func (s *Store) Unsaved(runID string) map[string][]byte {
	s.unsaved.mu.Lock()
	defer s.unsaved.mu.Unlock()
	return maps.Clone(s.unsaved.byRun[runID])
}

// putUnsaved leaves a place that another process has filled meanwhile, since later steps rest on its answer.
func (s *Store) putUnsaved(tx *statements, runID string) error {
	for key, value := range s.Unsaved(runID) {
		_, filled, err := getStep(tx, runID, key)
		if err == nil && !filled {
			err = putValue(tx, "steps", runID, key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
