package runner

import (
	"encoding/json"

	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
)

// storedPlan is a plan as the journal keeps it.
type storedPlan struct {
	Version run.Version     `json:"version"`
	Plan    json.RawMessage `json:"plan"`
}

func encodePlan(plan run.Plan) ([]byte, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedPlan{run.CurrentVersion, encoded})
}

// decodePlan also reads the first release's plans, which stand bare and have neither of storedPlan's keys.
func decodePlan(runID string, snapshot []byte) (stored storedPlan, err error) {
	if err := json.Unmarshal(snapshot, &stored); err != nil {
		return stored, damagedPlan(err)
	}
	if stored.Version == run.FirstVersion {
		stored.Plan = snapshot
	}
	return stored, stored.Version.Check("run " + runID)
}

func damagedPlan(cause error) error {
	return fault.New(fault.Storage, "the run's stored plan is damaged; start a new run: %w", cause)
}
