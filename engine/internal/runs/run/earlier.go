package run

import (
	"triad/engine/internal/runs/journal"
)

// Finished is Prior for those who want only the record.
func (s Setup) Finished(id string, tools ...string) (journal.Run, error) {
	prior, err := s.Prior(id, tools...)
	return prior.Run, err
}

// StepOf reads what Once stored at a place of another run. found is false if it stored nothing there.
func StepOf[T any](s Setup, runID string, place ...any) (value T, found bool, _ error) {
	stored, found, err := s.Journal.Step(runID, Scope{}.At(place...).Key)
	if err != nil || !found {
		return value, false, err
	}
	return value, true, decodeStored(runID, stored, &value)
}

// ResultOf reads the result of another run that is done.
func ResultOf[T any](s Setup, runID string) (result T, _ error) {
	stored, err := s.Journal.Result(runID)
	if err == nil {
		err = decodeStored(runID, stored, &result)
	}
	return result, err
}
