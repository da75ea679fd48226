package delegate

import (
	_ "embed" // for the prompts
	"slices"

	"triad/engine/internal/runs/run"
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
}

// instruct gives the worker its brief, and the conversation of the prior run if there is one.
func (p Plan) instruct(scope run.Scope, session *change.Session, job *agent.Job) error {
	b := brief{Plan: p, Shown: slices.Concat(p.listed().Named(), p.Patterns)}
	b.Diff = clip.Middle(scope.DiffForModel(session.Whole(p.Prior.Change.Changes)), diffShown)
	if b.Diff == "" {
		b.Failing = session.Failing()
	}
	job.Brief = briefPrompt.Fill(b)
	job.MayGiveUp = true
	if p.Prior.RunID != "" {
		job.FollowUp = briefPrompt.FillPart("follow-up", b)
	}
	prior, err := scope.Prior(p.Prior.RunID, "team_delegate")
	if err != nil {
		return err
	}
	return prior.Step(&job.Continue, conversationPlace)
}
