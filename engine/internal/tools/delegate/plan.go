// Package delegate is team_delegate: one role works on a bounded job, and commands and a verifier
// show whether the work is right.
package delegate

import (
	"context"
	_ "embed" // for the prompts
	"slices"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
)

//go:embed prompts/brief.md
var briefText string

var briefPrompt = prompt.New(briefText)

// Plan is a delegation as its run keeps it.
type Plan struct {
	Role       team.Role `json:"Role"`
	Task       string    `json:"Task"`
	Acceptance string    `json:"Acceptance"`
	Context    string    `json:"Context"`
	Files      []string  `json:"Files"`
	Commands   []string  `json:"Commands"`
	Retries    int       `json:"Retries"`
	Candidates int       `json:"Candidates"`
	MaxSteps   int       `json:"MaxSteps"`
	// Apply says that accepted work is applied by itself.
	Apply    bool     `json:"Apply"`
	Warnings []string `json:"Warnings"`
}

// Title implements run.Plan.
func (p Plan) Title() string { return p.Task }

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string {
	if p.Role.VerifierID == "" {
		return p.Role.ModelIDs()
	}
	return append(p.Role.ModelIDs(), p.Role.VerifierID)
}

// Prepare refuses what can be refused without running anything.
func Prepare(ctx context.Context, setup run.Setup, args *api.DelegateArgs) (plan Plan, err error) {
	settings := setup.Config.Settings
	plan = Plan{
		Task: args.Task, Acceptance: args.Acceptance, Context: args.Context, Commands: args.Commands,
		Retries: settings.QualityRetries, Candidates: args.Candidates, MaxSteps: settings.MaxSteps,
		// Without a list, the caller has not said which files may change, so it must see the patch first.
		Apply: args.Apply != api.ApplyNever && len(args.Files) > 0,
	}
	if plan.Role, err = team.Named(setup.Config, args.Role); err != nil {
		return plan, err
	}
	if err := setup.Config.Ready(); err != nil {
		return plan, err
	}
	if plan.Files, err = change.Files(setup, "files", args.Files); err != nil {
		return plan, err
	}
	if plan.Candidates > 1 && len(plan.Commands) == 0 {
		return plan, fault.New(fault.Argument, "candidates needs commands, which choose among them")
	}
	if plan.Candidates > 1 && !plan.Role.Edits() {
		return plan, fault.New(fault.Argument, "candidates needs a role that changes files: commands cannot choose among the answers of the %s", plan.Role.Name)
	}
	plan.dropUnfitFallback(setup)
	if err := agent.Fit(setup, plan.job(setup, nil)); err != nil || len(plan.Commands) == 0 {
		return plan, err
	}
	return plan, sandbox.Probe(ctx, change.SandboxOptions(setup)).Err()
}

// dropUnfitFallback ends the ladder a rung early, where that rung would be refused after the others were paid for.
func (p *Plan) dropUnfitFallback(setup run.Setup) {
	job := p.job(setup, nil)
	if job.ModelID = p.Role.FallbackID; job.ModelID == "" {
		return
	}
	if err := agent.Fit(setup, job); err != nil {
		p.Role.FallbackID, p.Warnings = "", append(p.Warnings, "the role's fallback is left out: "+err.Error())
	}
}

func (p Plan) job(setup run.Setup, before *change.Trial) agent.Job {
	job := agent.Job{
		ModelID: p.Role.ModelID, System: p.Role.Prompt, Tools: p.Role.Tools, MaxSteps: p.MaxSteps,
		MustLook: !p.Role.Edits() && len(p.Role.Tools) > 0, Reviewer: p.Role.Name == "reviewer",
		Brief: briefPrompt.Fill(struct {
			Plan
			Failing string
		}{p, change.Complaint(before.Verdict())}),
	}
	if p.Role.Edits() {
		job.May = workspace.Writable{Any: len(p.Files) == 0, Files: p.Files}
	}
	if slices.Contains(p.Role.Tools, "fetch") {
		job.Fetch = fetch.New(fetch.HostsIn(p.Task, p.Acceptance, p.Context), setup.Config.Settings.FetchHosts)
	}
	return job
}
