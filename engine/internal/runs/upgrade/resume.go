package upgrade

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/roles"
)

// Resume moves a stopped run of an earlier release, which the caller owns, to today's rules. The models'
// answers stay. What commands showed and what was decided from it goes, since that is free to repeat.
//
// A run whose patch has been written cannot be judged again, as the old files are gone. For such a
// run Resume returns a result, with which the caller closes it.
func Resume(r *run.Run, tool string, plan run.StoredPlan) (api.Result, error) {
	if plan.Version == run.CurrentVersion {
		return nil, nil
	}
	status, err := workspace.StatusOf(filepath.Join(r.Journal.Dir(r.ID), undoRecord))
	if err != nil {
		return nil, err
	}
	if status.Transaction != "" {
		r.Warn("an earlier triad wrote this patch and then stopped; the verdict is that release's, " +
			"and was not checked again")
		return closingResult(r, tool)
	}
	revision := journal.Revision{RunID: r.ID}
	revision.Drop, err = outdatedSteps(r)
	if err != nil {
		return nil, err
	}
	plan.Version = run.CurrentVersion
	revision.Plan, err = json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return nil, r.Journal.Revise(revision)
}

func outdatedSteps(r *run.Run) ([]string, error) {
	keys, err := r.Journal.StepKeys(r.ID, "")
	if err != nil {
		return nil, err
	}
	var outdated []string
	for _, key := range keys {
		value, _, err := r.Journal.Step(r.ID, key)
		if err != nil {
			return nil, err
		}
		var step struct{ Results json.RawMessage }
		_ = json.Unmarshal(value, &step) // a step of another shape holds no results of commands
		if step.Results != nil || key == "/apply" || key == "/conversation" || strings.Contains(key, "/proof/") {
			outdated = append(outdated, key)
		}
	}
	return outdated, nil
}

// savedChange is what a closing result needs of the change as the earlier releases saved it.
type savedChange struct {
	Changes workspace.Changeset
	Trial   struct{ Results []api.CommandOutput }
	Proof   *struct {
		Findings api.Proof
		Opinion  struct{ ModelID, Outcome string }
	}
}

func (s savedChange) checks() []api.Check {
	checks := []api.Check{}
	for _, result := range s.Trial.Results {
		checks = append(checks, api.Check{Command: result.Command, After: &result.Exit, Ms: result.Ms})
	}
	return checks
}

func (s savedChange) proof() *api.Proof {
	if s.Proof == nil {
		return nil
	}
	found, opinion := s.Proof.Findings, s.Proof.Opinion
	found.Fixed = append([]string{}, found.Fixed...)
	found.Doubts = append([]api.Doubt{}, found.Doubts...)
	if opinion.ModelID != "" {
		found.Verifier = &api.Verifier{ModelID: opinion.ModelID, Verdict: opinion.Outcome}
	}
	return &found
}

// closingResult says that the change was accepted, since no release wrote any other by itself.
func closingResult(r *run.Run, tool string) (api.Result, error) {
	stored, _, err := r.Journal.Step(r.ID, changeStep)
	if err != nil {
		return nil, err
	}
	var saved savedChange
	if err := json.Unmarshal(stored, &saved); err != nil {
		return nil, fmt.Errorf("cannot read the change of run %s: %w", r.ID, err)
	}
	added, removed := saved.Changes.LineCounts()
	changes := api.Changes{
		Files: saved.Changes.Paths(), Stat: &api.Stat{Files: len(saved.Changes), Added: added, Removed: removed},
		PatchFile: filepath.Join(r.Journal.Dir(r.ID), "changes.patch"), Diff: saved.Changes.Diff(),
	}
	if tool == "team_delegate" {
		return &api.DelegateResult{
			Accepted: new(true), Proof: saved.proof(), Attempts: []api.Attempt{}, Checks: saved.checks(),
			Changes: changes,
		}, nil
	}
	return &api.OrchestrateResult{Roles: []string{}, Result: api.Orchestration{
		Verdict: api.VerdictPassed, CanAccept: true, Proof: saved.proof(), OperationID: cmp.Or(r.OperationID, r.ID),
		Recovery: api.Recovery{Resumed: true}, Errors: []string{}, Warnings: r.Warnings(),
		Phases: map[string]api.Items[api.Phase]{}, Checks: saved.checks(), Changes: changes, Handoff: handoffOf(r),
		ReportFiles: []api.ReportFile{}, Runs: []api.StageRun{}, Metrics: []api.Metric{},
	}}, nil
}

// handoffOf gathers the reports that the stages left in the run's folder.
func handoffOf(r *run.Run) (handoff api.Handoff) {
	fields := map[string]any{"runId": r.ID, "constraints": []string{}, "acceptanceCriteria": []string{}}
	for _, role := range roles.All() {
		path := filepath.Join(r.Journal.Dir(r.ID), role.Stage+".json")
		data, _ := os.ReadFile(path) // a stage that did not run has no file
		var file struct{ Reports []api.StageReport }
		_ = json.Unmarshal(data, &file)
		for i := range file.Reports {
			file.Reports[i].Source = &api.Source{Path: path, Pointer: fmt.Sprintf("/reports/%d", i)}
		}
		if len(file.Reports) > 0 {
			fields[role.HandoffKey] = file.Reports
		}
	}
	encoded, _ := json.Marshal(fields) // they were decoded from JSON
	_ = json.Unmarshal(encoded, &handoff)
	return handoff
}
