package orchestrate

import (
	"cmp"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
	"triad/handoff"
	"triad/roles"
)

// phaseBytes keeps a phase to a glance; the handoff beside it has more.
const phaseBytes = 160

// report fills in the result from what the stages left behind.
func (o *orchestration) report(
	result *api.OrchestrateResult, input string, verdict handoff.Verdict, stopped error,
) error {
	r := &result.Result
	o.handoff.RunID = o.scope.ID
	o.handoff.Constraints = merged(o.handoff.Constraints)
	o.handoff.AcceptanceCriteria = merged(o.handoff.AcceptanceCriteria)
	r.Handoff = excerpts(o.handoff)
	r.OperationID = cmp.Or(o.scope.OperationID, o.scope.ID)
	r.Delegation = o.Route
	evidence := o.evidence()
	evidence.Stopped = stopped != nil
	r.Checks = o.checks
	r.Sandbox = o.before.Report()
	r.Proof = evidence.Proof()
	if !r.CanAccept && r.Proof.Reason == "" {
		r.Proof.Reason = `This call did not judge the change; call again with prior and plan ["test","review"].`
	}
	change.WarnOfLimits(o.scope, r.Proof)
	r.Verdict, r.Errors = o.verdict(verdict, stopped)
	if result.Error != nil {
		r.Errors = append(r.Errors, result.Error.Message)
	}
	r.Recovery = o.recovery(r, stopped != nil)
	explored := o.covers(explore) && (r.Verdict == api.VerdictPassed || o.at == implement)
	if explored && stopped == nil && !o.hasRootPlan() {
		r.Continuation = &api.Continuation{RequiresRootDecision: true, SuggestedPlan: []string{implement, test, review}}
	}
	r.ReportFiles = []api.ReportFile{{Stage: "input", Path: input}}
	r.Warnings = o.scope.Warnings()
	result.AgentsStarted = o.started
	return o.listStages(result)
}

func (o *orchestration) verdict(verdict handoff.Verdict, stopped error) (word string, errors []string) {
	switch {
	case stopped != nil:
		return api.VerdictBlocked, []string{o.at + ": " + stopped.Error()}
	case len(o.Stages) == 0:
		return api.VerdictRootRequired, []string{}
	case verdict.Outcome == handoff.Pass:
		return api.VerdictPassed, []string{}
	case verdict.Outcome != handoff.Fail:
		return api.VerdictBlocked, []string{o.at + ": " + verdict.Reason}
	}
	for _, issue := range verdict.Blocking() {
		errors = append(errors, o.at+": "+issue.Text) // a command's output is its quote, and checks holds that
	}
	return api.VerdictFailed, errors
}

func (o *orchestration) listStages(result *api.OrchestrateResult) error {
	r := &result.Result
	ledger, err := o.scope.Ledger()
	result.Roles = []string{}
	r.Phases = map[string]api.Items[api.Phase]{}
	r.Metrics = []api.Metric{}
	r.Runs = append([]api.StageRun{}, o.TakenOver...)
	for _, role := range roles.All() {
		tallies := o.tallies[role.Stage]
		if tallies != nil {
			result.Roles = append(result.Roles, role.Name)
			r.Runs = append(r.Runs, api.StageRun{Stage: role.Stage, RunID: o.scope.ID})
		} else if !o.tookOver(role.Stage) {
			continue
		}
		for i, report := range *reportsOf(&o.handoff, role.Stage) {
			summary := clip.Middle(report.Summary, phaseBytes)
			phase := api.Phase{Status: report.Status, Summary: summary, Source: report.Source}
			r.Phases[role.Stage] = append(r.Phases[role.Stage], phase)
			if i == 0 && report.Source != nil {
				r.ReportFiles = append(r.ReportFiles, api.ReportFile{Stage: role.Stage, Path: report.Source.Path})
			}
		}
		for _, t := range tallies {
			target, _ := o.scope.Config.Target(t.modelID) // a model removed since leaves its names empty
			r.Metrics = append(r.Metrics, api.Metric{
				Stage: role.Stage, Role: role.Name, Provider: target.EndpointID, Model: target.Name, RunID: o.scope.ID,
				Verdict: cmp.Or(t.status, statusBlocked), FailureCount: t.failures, Escalated: t.escalated,
				Spend: ledger.Under(t.boxes...),
			})
		}
	}
	return err
}

func (o *orchestration) recovery(r *api.Orchestration, stopped bool) api.Recovery {
	recovery := api.Recovery{
		SafeToRetry: !r.Changes.Applied,
		Resumed:     o.scope.Resumed || len(o.TakenOver) > 0,
		Suggestion:  o.suggestion(r, stopped),
	}
	if r.Verdict == api.VerdictFailed || r.Verdict == api.VerdictBlocked {
		recovery.NextStage = o.at
		recovery.EscalateToManager = !stopped // an outage is nobody's failure
		recovery.RequiresInspection = !stopped && len(r.Changes.Files) > 0
	}
	return recovery
}

func (o *orchestration) suggestion(r *api.Orchestration, stopped bool) string {
	prior := `prior {"runId":"` + o.scope.ID + `","rootPlan":"…"}`
	var needed []string
	for _, report := range o.handoff.Impl {
		needed = append(needed, report.NeededFiles...)
	}
	slices.Sort(needed)
	switch {
	case stopped:
		return "The work so far is kept. Mend the cause and make the next call, or repeat this one with resumeFrom."
	case r.Verdict == api.VerdictRootRequired:
		return "Do this yourself: " + o.Route.Reason + "."
	case r.Verdict == api.VerdictBlocked && len(needed) > 0:
		return "The worker needs " + strings.Join(slices.Compact(needed), ", ") + ". If you agree, call again with " +
			prior + " and those files added to workTasks; it goes on from the saved change."
	case r.Verdict == api.VerdictBlocked:
		return "Supply what the " + o.at + " stage lacks, then call again with " + prior + "."
	case r.Verdict == api.VerdictFailed:
		return "The workspace is untouched, and any patch is kept. " +
			"Read the errors, then mend it yourself, or call again with " + prior + " and a sharper plan."
	case r.Changes.Applied:
		return api.AppliedAdvice
	case len(r.Changes.Files) > 0 && !r.CanAccept:
		return "The change is not applied. " + r.Proof.Reason + " To go on, call again with " + prior + "."
	case len(r.Changes.Files) > 0:
		return "The change passed and is not applied."
	default:
		return "Read the reports and decide. To go on, call again with " + prior + "."
	}
}
