package run

import (
	"encoding/json"

	"triad/engine/internal/fault"
)

// StoredPlan is a plan as the journal keeps it.
type StoredPlan struct {
	Version Version         `json:"version"`
	Plan    json.RawMessage `json:"plan"`
}

// EncodePlan gives a new run's plan today's version.
func EncodePlan(plan Plan) ([]byte, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return json.Marshal(StoredPlan{CurrentVersion, encoded})
}

// DecodePlan also reads the first release's plans, which stand bare and have neither of StoredPlan's keys.
func DecodePlan(runID string, snapshot []byte) (stored StoredPlan, err error) {
	if err := json.Unmarshal(snapshot, &stored); err != nil {
		return stored, damagedPlan(err)
	}
	if stored.Version == FirstVersion {
		stored.Plan = snapshot
	}
	return stored, stored.Version.Check("run " + runID)
}

// Into reads the plan into its tool's own type.
func (s StoredPlan) Into(plan any) error {
	if err := json.Unmarshal(s.Plan, plan); err != nil {
		return damagedPlan(err)
	}
	return nil
}

// PlanOf reads the plan of another run.
func PlanOf[P Plan](s Setup, runID string) (plan P, _ error) {
	snapshot, err := s.Journal.Plan(runID)
	if err != nil {
		return plan, err
	}
	stored, err := DecodePlan(runID, snapshot)
	if err == nil {
		err = stored.Into(&plan)
	}
	return plan, err
}

func damagedPlan(cause error) error {
	return fault.New(fault.Storage, "the run's stored plan is damaged; start a new run: %w", cause)
}
