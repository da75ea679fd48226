package orchestrate

import (
	_ "embed" // for the brief
	"slices"
	"strings"

	"triad/engine/internal/models/team"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
	"triad/roles"
)

//go:embed prompts/brief.md
var briefText string

var briefPrompt = prompt.New(briefText)

// brief is what one agent is told.
type brief struct {
	Task, RootPlan        string
	Item                  Item
	Constraints, Criteria []string
	Commands              []string
	VisionInputs          *VisionInputs
	Evidence              []evidence
	Diff, Results         string
}

type evidence struct{ Role, Status, Text string }

// job is an agent without its brief: what it may do, and on which files.
func (p Plan) job(setup run.Setup, role team.Role, item Item, saved change.SavedChange) agent.Job {
	job := agent.Job{
		ModelID: role.ModelID, System: role.Prompt, Tools: role.Tools, Statuses: role.Statuses, MaxSteps: p.MaxSteps,
		Base: saved.Changes, May: workspace.Writable{Files: item.Files}, Reviewer: role.Stage == review,
	}
	if len(item.Files) == 0 {
		job.Tools = role.ReadOnlyTools()
	}
	if role.Stage != implement {
		job.FallbackID = role.FallbackID // a worker's fallback is for bad work, and an outage is not that
	}
	if slices.Contains(job.Tools, "fetch") {
		job.Fetch = p.fetcher(setup)
	}
	_, implements := p.stage(implement)
	nothingToShow := !implements && len(saved.Whole()) == 0
	job.MustLook = role.Stage == explore || role.Stage == research || role.Stage == review && nothingToShow
	return job
}

// goal is the part of a brief that is the same for every role.
func (o *orchestration) goal() brief {
	b := brief{Task: o.Task, Constraints: o.handoff.Constraints, Criteria: o.handoff.AcceptanceCriteria}
	if o.hasRootPlan() && o.rootPlanText() != o.Task {
		b.RootPlan = o.rootPlanText()
	}
	return b
}

// briefed is an agent with the whole reports of the stages that its role receives.
func (o *orchestration) briefed(role team.Role, item Item, results string) agent.Job {
	b := o.goal()
	b.Item, b.Results = item, results
	if role.Stage == implement {
		b.Commands = o.Commands
	}
	if role.Stage == vision {
		b.VisionInputs = &o.VisionInputs
	}
	for _, stage := range role.Receives {
		author, _ := roles.ByStage(stage)
		for _, report := range *reportsOf(&o.handoff, stage) {
			text := strings.TrimSpace(agent.ReportText(report.Report) + "\n\n" + report.Commands)
			b.Evidence = append(b.Evidence, evidence{author.Name, report.Status, text})
		}
	}
	// A reviewer gets the diff in segments instead.
	if role.Stage == implement || slices.Contains(role.Receives, implement) && role.Stage != review {
		b.Diff = o.scope.DiffForModel(o.saved.Whole())
	}
	job := o.job(o.scope.Setup, role, item, o.saved)
	job.Brief = briefPrompt.Fill(b)
	return job
}
