package delegate

import (
	_ "embed" // for the prompts
	"slices"

	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
)

//go:embed prompts/brief.md
var briefText string

var briefPrompt = prompt.New(briefText)

// diffShown bounds the earlier work in a brief; the files themselves can still be read.
const diffShown = 12_000

// brief is what the worker is told.
type brief struct {
	Plan
	// Shown are the files and patterns as the caller gave them.
	Shown []string
	// Failing is how the commands fail before any work, and Diff the work of earlier runs.
	Failing, Diff string
	CanCheck      bool
}

// worker is the job with its brief, and with the conversation of the prior run if there is one.
func (d *delegation) worker() (job agent.Job, err error) {
	b := brief{Plan: d.Plan, Shown: slices.Concat(d.listed().Named(), d.Patterns), CanCheck: slices.Contains(d.Role.Tools, "check")}
	if b.Diff = clip.Middle(d.scope.Keys.Redact(d.checker.Whole(d.Prior.Change.Changes).Diff()), diffShown); b.Diff == "" {
		b.Failing = change.Complaint(d.checker.Before.Verdict())
	}
	job = d.job(d.scope.Setup)
	job.Brief, job.MayGiveUp = briefPrompt.Fill(b), !d.scope.Legacy()
	if d.Prior.RunID != "" {
		job.FollowUp = briefPrompt.FillPart("follow-up", b)
		job.Continue, err = d.Prior.conversation(d.scope.Setup)
	}
	return job, err
}
