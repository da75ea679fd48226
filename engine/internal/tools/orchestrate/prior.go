package orchestrate

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/roles"
)

const priorExample = `"prior":{"runId":"the earlier result's runId","rootPlan":"…"}`

// inherit takes over the evidence and the change of the call that `prior` comes from.
func (p *Plan) inherit(setup run.Setup, args *api.OrchestrateArgs) error {
	if args.Prior != nil {
		p.Prior = *args.Prior
	}
	if p.Prior.RunID == "" && len(p.Prior.Impl) > 0 && p.Prior.Impl[0].Source != nil {
		// Without its run, a worker's report would come without the change that it describes.
		p.Prior.RunID = runOf(*p.Prior.Impl[0].Source)
	}
	if p.Prior.RunID != "" {
		earlier, err := p.carryFrom(setup, p.Prior.RunID)
		if err != nil {
			return err
		}
		p.Prior = overlay(earlier.Handoff, p.Prior)
	}
	p.Prior.Constraints = merged(p.Prior.Constraints, args.Constraints)
	p.Prior.AcceptanceCriteria = merged(p.Prior.AcceptanceCriteria, args.AcceptanceCriteria)
	return reload(setup.Journal, &p.Prior)
}

// overlay lets a run's own handoff stand in for whatever the caller left out of it.
func overlay(stored, given api.Handoff) api.Handoff {
	for _, role := range roles.All() {
		if reports := *reportsOf(&given, role.Stage); len(reports) > 0 {
			*reportsOf(&stored, role.Stage) = reports
		}
	}
	if len(given.RootPlan) > 0 {
		stored.RootPlan = given.RootPlan
	}
	stored.Constraints = merged(stored.Constraints, given.Constraints)
	stored.AcceptanceCriteria = merged(stored.AcceptanceCriteria, given.AcceptanceCriteria)
	return stored
}

func merged(lists ...api.List) api.List {
	all := api.List{}
	seen := map[string]bool{}
	for _, text := range slices.Concat(lists...) {
		if !seen[text] {
			all = append(all, text)
			seen[text] = true
		}
	}
	return all
}

// carryFrom returns an earlier run's result, and makes its change this plan's.
func (p *Plan) carryFrom(setup run.Setup, runID string) (api.Orchestration, error) {
	var earlier api.OrchestrateResult
	record, err := setup.PriorSoFar(runID, "agent_orchestrate", "agent_delegate")
	if err == nil {
		err = record.Result(&earlier)
	}
	if err != nil {
		return earlier.Result, refuse(priorExample, "%v", err)
	}
	if earlier.Result.Verdict == "" {
		return earlier.Result, refuse(priorExample, "run %s is %s, and has no handoff", record.ID, record.Status)
	}
	saved, err := change.Load(setup, record.ID)
	if err != nil || len(saved.Whole()) == 0 {
		return earlier.Result, err
	}
	if err := record.CheckWorkspace(); err != nil {
		return earlier.Result, err
	}
	p.carried, err = change.Carry(setup, record.ID, saved)
	p.Carried = p.carried.SavedChange
	p.ToRedo = p.carried.ToRedo(setup)
	return earlier.Result, err
}

// Redo implements change.Redoer: one worker redoes the change, and the same stages judge it.
func (p Plan) Redo(runID string, saved change.SavedChange) *api.Next {
	workers, _ := p.stage(implement)
	files := saved.Changes.Paths()
	for _, item := range workers.Items {
		files = append(files, item.Files...)
	}
	slices.Sort(files)
	stages := []string{implement}
	call := map[string]any{
		"task": p.Task, "prior": map[string]string{"runId": runID},
		"workTasks": []api.WorkTask{{Objective: change.RedoTask, Files: slices.Compact(files)}},
	}
	if saved.Run != nil {
		stages = append(stages, test)
	}
	if saved.Run != nil && p.Folder == "" { // otherwise they are the project's, which start in its own folder
		call["testCommands"] = saved.Run.Commands()
	}
	if p.covers(review) {
		stages = append(stages, review)
	}
	if len(p.FixCommands) > 0 {
		call["fixCommands"] = p.FixCommands
	}
	if len(p.KnownFailures) > 0 {
		call["knownFailures"] = p.KnownFailures
	}
	call["plan"] = stages
	return api.FollowUpCall("agent_orchestrate", call)
}

// takeOver drops the leading stages that passed in a finished run, and goes on from what it left.
func (p *Plan) takeOver(setup run.Setup, runID string) error {
	earlier, err := p.carryFrom(setup, runID)
	if err != nil {
		return err
	}
	passed := slices.IndexFunc(earlier.Runs, func(r api.StageRun) bool { return r.Stage == earlier.Recovery.NextStage })
	p.TakenOver = earlier.Runs[:max(passed, 0)]
	p.Stages = slices.DeleteFunc(p.Stages, func(s Stage) bool { return p.tookOver(s.Role.Stage) })
	p.Prior = earlier.Handoff
	return reload(setup.Journal, &p.Prior)
}

// covers reports whether the call asked for a stage, be it run here or taken over.
func (p Plan) covers(stage string) bool {
	_, runs := p.stage(stage)
	return runs || p.tookOver(stage)
}

func (p Plan) tookOver(stage string) bool {
	return slices.ContainsFunc(p.TakenOver, func(r api.StageRun) bool { return r.Stage == stage })
}

// Priors implements run.Follower. A report's source lies in the folder of the run that wrote it.
func (p Plan) Priors() (ids []string) {
	if p.Prior.RunID != "" {
		ids = append(ids, p.Prior.RunID)
	}
	for _, role := range roles.All() {
		for _, report := range *reportsOf(&p.Prior, role.Stage) {
			if report.Source != nil {
				ids = append(ids, runOf(*report.Source))
			}
		}
	}
	return ids
}
