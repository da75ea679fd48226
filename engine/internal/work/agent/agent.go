// Package agent runs one model on one job: a loop of tool calls over a changeset or, for a model that
// cannot call tools, one answer with whole files. Whatever depends on the files, the config or a
// provider is journaled, so running a job again at the same place retraces it for nothing.
package agent

import (
	"context"
	"errors"
	"slices"

	"triad/adapters"
	"triad/engine/internal/fetch"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/handoff"
)

// The ways in which an agent stops. Only Completed is finished work.
const (
	Completed   = "completed"
	MaxSteps    = "max_steps"
	Repeating   = "repeating"
	CutOff      = "cut_off"
	Malformed   = "malformed"
	ContextFull = "context_full"
)

// Blocked is the status of a report with which an agent gives up.
const Blocked = "blocked"

// CheckFunc runs a job's command of that number, or all for zero, on a changeset. It journals its work
// under place, and is called again on a resume. after, unless empty, becomes the agent's changeset.
// An error stops the run.
type CheckFunc func(ctx context.Context, place run.Scope, changes workspace.Changeset, command int) (text string, after workspace.Changeset, err error)

// Guide is a repository's instructions for agents, under the name of their file.
type Guide struct{ Name, Text string }

// Job is what one agent is asked to do.
type Job struct {
	// FallbackID takes over in an outage, and may be empty.
	ModelID, FallbackID string
	System, Brief       string
	Images              []adapters.Image
	// Tools are any of read, glob, grep, edit, write, delete, move, replace, fetch and check.
	Tools []string
	// Base is laid over the run's workspace, which may be nil only when no file tool is given.
	Base workspace.Changeset
	May  workspace.Writable
	// Fetch is needed for the fetch tool.
	Fetch *fetch.Client
	// Statuses, the good one first, make the agent end with a report.
	Statuses []string
	// Answers, if set, recognises a final text that will do in place of that report.
	Answers func(text string) bool
	// MayGiveUp lets a job without Statuses end with a report too, whose status may be Blocked.
	MayGiveUp bool
	// Commands are what the check tool runs, through Check.
	Commands []string
	Check    CheckFunc
	// Look, if set, gives the view for one call of read, glob or grep. own is the changeset so far.
	Look func(ctx context.Context, own workspace.Changeset) (*workspace.View, error)
	// Guide, if set, stands in for the workspace's instructions to agents.
	Guide *Guide
	// Continue is an earlier job's conversation, which goes on with FollowUp as its next message. Where
	// it cannot, the job starts from Brief, which must therefore be complete.
	Continue *Conversation
	FollowUp string
	// MustLook refuses a model without tools, since the brief alone is not enough for the job.
	MustLook bool
	// MaxSteps is the most model turns; zero takes the setting.
	MaxSteps int
	// Enough, if set, is asked before each turn but the first, with the last request's size. When it
	// says so, the job stops as if its steps had run out. It journals its answer at place.
	Enough func(place run.Scope, last dispatch.Size) (bool, error)
	// Scratch says that what the agent writes is thrown away, so that a model without tools writes nothing.
	Scratch bool
	// Params shape the requests of a conversation. Their JSON is not used.
	Params config.Params
	// Reviewer lets the agent spend finalReviewReserve.
	Reviewer bool
}

// Result is how a job ended. Keys are redacted from all of it but Changes.
type Result struct {
	// ModelID is the model that answered last.
	ModelID, StopReason, Output string
	// Report is set when the job was Completed with one, as it always is when it has Statuses.
	Report *handoff.Report
	// Changes is the job's Base with the agent's own changes.
	Changes workspace.Changeset
	// Turns counts the model's answers.
	Turns int
	// PartlySeen says that the server cut the prompt down, so that a judgement in it is no pass.
	PartlySeen bool
	// CutText is what the model said in answers that were cut off, and then asked for again.
	CutText string
	// Complaint is what to tell the next attempt when this one did not complete.
	Complaint string
	// Conversation is nil after an error, in whole-file mode, and when the context ran out.
	Conversation *Conversation
	// Continued says that the job went on in Job.Continue.
	Continued bool
	// NoTools says that the model was asked without tools, because it cannot call them.
	NoTools bool
	// FallbackFrom is the model that a fallback first stood in for.
	FallbackFrom string
	// Ms is the time that the model's answers took.
	Ms int64
}

// agent is a job under way.
type agent struct {
	scope run.Scope
	job   Job
	opening
	// view is nil without a workspace.
	view    *workspace.View
	outcome Result
	// turn numbers the place of the latest request, answered or not.
	turn int
	// checks counts the calls of Job.Check.
	checks int
	// unread are the files that someone else has changed since the conversation showed them.
	unread []string
}

// Run does a job at a place inside an open box. An error is an outage, a cap, a cancellation or a
// refusal; the outcome beside it holds the changes so far.
func Run(ctx context.Context, scope run.Scope, job Job) (Result, error) {
	a := &agent{scope: scope, job: job, outcome: Result{ModelID: job.ModelID, Changes: job.Base}}
	if scope.Workspace != nil {
		a.view = scope.Workspace.View(job.Base, job.May)
	}
	err := a.work(ctx)
	if errors.Is(err, errLaunched) {
		err = nil
	}
	if a.view != nil {
		a.outcome.Changes = a.view.Changeset()
	}
	return a.outcome, err
}

func (a *agent) work(ctx context.Context) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	if a.StartsWhole {
		return a.rewriteFiles(ctx)
	}
	err := a.converse(ctx, a.job.offered())
	if !errors.Is(err, errNoTools) {
		return err
	}
	a.outcome.NoTools, a.outcome.Continued = true, false
	if a.job.edits() {
		return a.rewriteFiles(ctx)
	}
	return a.converse(ctx, nil)
}

// stop ends the job unfinished. Each reason has a prompt of its name.
func (a *agent) stop(reason string, detail any) {
	a.outcome.StopReason, a.outcome.Complaint = reason, a.redact(say(reason, detail))
}

func (a *agent) complete(output string, report *handoff.Report) {
	a.outcome.StopReason, a.outcome.Output, a.outcome.Report = Completed, output, report
}

func (a *agent) redact(text string) string { return a.scope.Keys.Redact(text) }

// ownChanges lists the files that differ from the job's base.
func (a *agent) ownChanges() []string {
	if a.view == nil {
		return nil
	}
	hashes := map[string]string{}
	for _, entry := range a.job.Base {
		hashes[entry.Path] = workspace.Changeset{entry}.Hash()
	}
	var paths []string
	for _, entry := range a.view.Changeset() {
		if hashes[entry.Path] != (workspace.Changeset{entry}).Hash() {
			paths = append(paths, entry.Path)
		}
		delete(hashes, entry.Path)
	}
	for reverted := range hashes {
		paths = append(paths, reverted)
	}
	slices.Sort(paths)
	return paths
}
