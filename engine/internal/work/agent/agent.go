// Package agent runs one model on one job: a loop of tool calls over a changeset or, for a model that
// cannot call tools, one answer with whole files. Whatever depends on the files, the config or a
// provider is journaled, so running a job again at the same place retraces it for nothing.
package agent

import (
	"context"
	_ "embed" // for the prompts
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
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

// Result is how a job ended. Keys are redacted from all of it but Changes.
type Result struct {
	// ModelID is the model that answered last.
	ModelID, StopReason, Output string
	// Report is set when the job was Completed with one, as it always is when it has Statuses.
	Report *handoff.Report
	// Changes is the job's Base with the agent's own changes.
	Changes workspace.Changeset
	// Rewritten are the files that existed, and that the job wrote whole.
	Rewritten []string
	// Wiped are the files in which an agent program or the shell did away with the user's uncommitted work.
	Wiped []string
	// Used are the calls of Job.Extra that succeeded, in order.
	Used []Use
	// Turns counts the model's answers and, beside an error, the launches that left only edits.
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
	// launched says that an agent program has taken a turn, in which it does the whole job.
	launched bool
	// unfinished counts the launches of this turn that left edits and no answer.
	unfinished int
	// checks and shells count the calls of those tools.
	checks, shells int
	// unread are the files that someone else has changed since the conversation showed them.
	unread []string
	// sights holds what the model was shown of each file that it has read.
	sights map[string]*sight
	// handled are the files that an agent program or the shell has changed.
	handled []string
}

// Run does a job at a place inside an open box. An error is an outage, a cap, a cancellation or a
// refusal; the outcome beside it holds the changes so far.
func Run(ctx context.Context, scope run.Scope, job Job) (Result, error) {
	a := &agent{scope: scope, job: job, sights: map[string]*sight{}}
	a.outcome = Result{ModelID: job.ModelID, Changes: job.Base}
	if scope.Workspace != nil {
		a.view = scope.Workspace.View(job.Base, job.May)
	}
	err := a.work(ctx)
	if err != nil {
		a.outcome.Turns += a.unfinished
	} else if a.job.edits() {
		a.refuseBrokenData()
		a.warnOfGenerated()
		err = a.findWiped(ctx)
	}
	if a.view != nil {
		a.outcome.Changes = a.view.Changeset()
	}
	return a.outcome, err
}

// Explore is Run for a job that only answers. What it writes is scratch, so a model without tools
// writes nothing, and a final text will do in place of a report.
func Explore(ctx context.Context, scope run.Scope, job Job, explorer Explorer) (Result, error) {
	job.explorer = &explorer
	return Run(ctx, scope, job)
}

func (a *agent) work(ctx context.Context) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	if a.StartsWhole {
		return a.rewriteFiles(ctx)
	}
	if err := a.converse(ctx, a.job.offered()); err != nil || !a.outcome.NoTools {
		return err
	}
	a.outcome.Continued = false
	if len(a.job.Extra) > 0 {
		a.stop(Malformed, "the model cannot call tools")
		return nil
	}
	if a.job.edits() {
		return a.rewriteFiles(ctx)
	}
	return a.converse(ctx, nil)
}

// stop ends the job unfinished. Each reason has a prompt of its name.
func (a *agent) stop(reason string, detail any) {
	a.outcome.StopReason = reason
	a.outcome.Complaint = a.redact(say(reason, detail))
}

func (a *agent) complete(output string, report *handoff.Report) {
	a.outcome.StopReason, a.outcome.Output, a.outcome.Report = Completed, output, report
}

func (a *agent) redact(text string) string { return a.scope.Secrets.Text(text) }

// ownChanges lists the files that differ from the job's base.
func (a *agent) ownChanges() []string {
	if a.view == nil {
		return nil
	}
	return a.job.Base.Reverse().With(a.view.Changeset()).Paths()
}

var (
	//go:embed prompts/parts.tmpl
	partsText string
	parts     = prompt.New(partsText)
)

// say fills in the prompt of that name.
func say(name string, data any) string { return strings.TrimSpace(parts.FillPart(name, data)) }
