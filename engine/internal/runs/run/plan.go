package run

import (
	"encoding/json"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
)

// Version numbers the format of a run's plan, steps and saved change. Package upgrade converts the earlier ones.
type Version int

// CurrentVersion is that of every run that executes. Raise it when stored steps could be misread by a
// release's rules, in either direction.
const CurrentVersion Version = 2

// Check refuses what a later release has stored, since reading it by today's rules could pay twice or
// write the wrong files.
func (v Version) Check(what string) error {
	if v <= CurrentVersion {
		return nil
	}
	return fault.New(fault.Storage,
		"%s was stored by a newer triad (version %d, and this one reads up to %d); "+
			"upgrade triad", what, v, CurrentVersion)
}

// StoredPlan is a plan as the journal keeps it.
type StoredPlan struct {
	Version Version         `json:"version"`
	Plan    json.RawMessage `json:"plan"`
	// Named are the ignored files that the call lets agents read.
	Named workspace.Writable `json:"named,omitzero"`
}

// EncodePlan gives a new run's plan today's version.
func EncodePlan(plan Plan, named workspace.Writable) ([]byte, error) {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return json.Marshal(StoredPlan{CurrentVersion, encoded, named})
}

// DecodePlan refuses a plan that a newer release has stored.
func DecodePlan(runID string, snapshot []byte) (stored StoredPlan, err error) {
	if err := json.Unmarshal(snapshot, &stored); err != nil {
		return stored, damagedPlan(err)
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

func damagedPlan(cause error) error {
	return fault.New(fault.Storage, "the run's stored plan is damaged; start a new run: %w", cause)
}
