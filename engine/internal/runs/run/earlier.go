package run

import (
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
)

// MaxChain is how many runs may build on one another through `prior`.
const MaxChain = 50

// Finished returns the run that a call names as `prior`. It must be done, and of one of the tools.
func (s Setup) Finished(id string, tools ...string) (journal.Run, error) {
	earlier, err := s.Journal.Get(strings.TrimSpace(id))
	switch {
	case err != nil:
		return earlier, fault.New(fault.KindOf(err), "prior: %w", err)
	case !slices.Contains(tools, earlier.Tool):
		return earlier, fault.New(fault.Argument, "prior: run %s is one of %s; give the runId of an earlier %s", earlier.ID, earlier.Tool, strings.Join(tools, " or "))
	case earlier.Pruned:
		return earlier, fault.New(fault.NotFound, "prior: run %s has been pruned; leave prior out to start afresh", earlier.ID)
	case earlier.Status != journal.Done:
		return earlier, fault.New(fault.Argument, "prior: run %s is not done (%s); finish it with tri_job first, or leave prior out", earlier.ID, earlier.Status)
	}
	return earlier, nil
}

// CheckChain refuses a run that would make a chain of this length.
func CheckChain(length int) error {
	if length <= MaxChain {
		return nil
	}
	return fault.New(fault.Limit, "prior: the chain has reached the limit of %d runs; leave prior out to start afresh", MaxChain)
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

func decodeStored(runID string, stored []byte, into any) error {
	if err := json.Unmarshal(stored, into); err != nil {
		return fault.New(fault.Storage, "what is stored of run %s is damaged; leave prior out to start afresh: %w", runID, err)
	}
	return nil
}
