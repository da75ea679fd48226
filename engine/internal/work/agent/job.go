package agent

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/handoff"
)

// CheckFunc runs a job's command of that number, or all for zero, on a changeset. It journals its work
// under place, and is called again on a resume. after, unless empty, becomes the agent's changeset.
// An error stops the run.
type CheckFunc func(
	ctx context.Context, place run.Scope, changes workspace.Changeset, command int,
) (text string, after workspace.Changeset, err error)

// Job is what one agent is asked to do.
type Job struct {
	// FallbackID takes over in an outage, and may be empty.
	ModelID, FallbackID string
	System, Brief       string
	Images              []adapters.Image
	// Tools are any of read, glob, grep, edit, write, delete, move, replace, fetch, check and shell.
	Tools []string
	// Extra are the caller's own tools. A job with any is never done in whole-file mode or by a program:
	// if its model refuses tools, it ends Malformed with Result.NoTools.
	Extra []Tool
	// Base is laid over the run's workspace, which may be nil only when no file tool is given.
	Base workspace.Changeset
	May  workspace.Writable
	// Fetch is needed for the fetch tool.
	Fetch *fetch.Client
	// Statuses, the good one first, make the agent end with a report.
	Statuses []string
	// MayGiveUp lets a job without Statuses end with a report too, whose status may be Blocked.
	MayGiveUp bool
	// Commands are what the check tool runs, through Check.
	Commands []string
	Check    CheckFunc
	// Shell, if set, is the sandbox for the shell tool.
	Shell *sandbox.Options
	// FixCommands run on the change before Commands do. The model is only told of them.
	FixCommands []string
	// Continue is an earlier job's conversation, which goes on with FollowUp as its next message. Where
	// it cannot, the job starts from Brief, which must therefore be complete.
	Continue *Conversation
	FollowUp string
	// MustLook refuses a model without tools, since the brief alone is not enough for the job.
	MustLook bool
	// MaxSteps is the most model turns; zero takes the setting.
	MaxSteps int
	// Params shape the requests of a conversation. Their JSON is not used.
	Params config.Params
	// Reviewer lets the agent spend finalReviewReserve.
	Reviewer bool

	// explorer is set by Explore.
	explorer *Explorer
}

// Explorer says how a job looks around that is there to answer, and not to change anything.
type Explorer struct {
	// View, if set, gives the files for one call of read, glob or grep. own is the changeset so far.
	View func(ctx context.Context, own workspace.Changeset) (*workspace.View, error)
	// Enough is asked before each turn but the first, with the last request's size. When it says so,
	// the job stops as if its steps had run out. It journals its answer at place.
	Enough func(place run.Scope, last dispatch.Size) (bool, error)
}

// looksElsewhere reports whether the job reads other files than the work tree's.
func (j Job) looksElsewhere() bool { return j.explorer != nil && j.explorer.View != nil }

// mustReport is false for an explorer, whose caller reads a final text as well as a report.
func (j Job) mustReport() bool { return j.reports() && j.explorer == nil }

// Fit refuses, before any spend, a job that its model is known to be unable to do.
func Fit(setup run.Setup, job Job) error {
	target, err := setup.Config.Target(job.ModelID)
	if err != nil {
		return err
	}
	if job.FallbackID != "" {
		if _, err := setup.Config.Target(job.FallbackID); err != nil {
			return err
		}
	}
	if len(job.Extra) > 0 && target.Program != nil {
		return fault.New(fault.Config, "model %q is an agent program, which cannot use triad's tools", target.ID)
	}
	if sees := target.Caps.Vision; len(job.Images) > 0 && sees != nil && !*sees {
		return fault.New(fault.Config, "model %q takes no images: give the role a modelId that does, "+
			"or set this model's caps.vision to true if it can", target.ID)
	}
	callsTools, err := setup.CallsTools(target)
	if err != nil || callsTools {
		return err
	}
	return job.fitWithoutTools()
}

func (j Job) fitWithoutTools() error {
	switch {
	case len(j.Extra) > 0: // it ends without an error, so that its caller can go on without it
	case j.MustLook:
		return fault.New(fault.Config, "model %q cannot call tools, and this role must look around: "+
			"give the role a modelId that can", j.ModelID)
	case j.edits() && len(j.May.Files) == 0:
		return fault.New(fault.Argument, "model %q cannot call tools, "+
			"so it must be shown the files that it may change: list them in `files`, "+
			"or give the role a modelId that can", j.ModelID)
	}
	return nil
}

// edits reports whether the job has both a tool that writes text and leave to use it.
func (j Job) edits() bool {
	return j.explorer == nil && (j.has("edit") || j.has("write") || j.has("replace")) && !j.May.IsEmpty()
}

func (j Job) hasShell() bool { return j.Shell != nil && j.has("shell") }

// shellName is empty for a job without a shell.
func (j Job) shellName() string {
	if !j.hasShell() {
		return ""
	}
	return sandbox.ShellName(j.Shell.Shell)
}

func (j Job) has(tool string) bool { return slices.Contains(j.Tools, tool) }

func (j Job) reports() bool { return len(j.Statuses) > 0 }

// blockedLine matches an answer that opens with the word BLOCKED as a label, however it is dressed.
var blockedLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\s*#"]*(?:BLOCKED\b|(?i:blocked)\**[:：])[\s*":：.-]*`)
})

// statuses are those that the job's report may have, the good one first. Without any, it has no report tool.
func (j Job) statuses() []string {
	if j.MayGiveUp && !j.reports() {
		return []string{"done", Blocked}
	}
	return j.Statuses
}

// gaveUp reports whether the job has ended with a report of any status but the good one.
func (a *agent) gaveUp() bool {
	return a.outcome.Report != nil && a.outcome.Report.Status != a.job.statuses()[0]
}

// givesUpIn recognises a model that gives up in text, for want of the report tool or of the skill to call it.
func (j Job) givesUpIn(text string) (handoff.Report, bool) {
	if !j.MayGiveUp {
		return handoff.Report{}, false
	}
	if label := blockedLine().FindString(text); label != "" {
		reason := strings.TrimSpace(text[len(label):])
		if reason == "" {
			reason = "The model gave up without a reason."
		}
		return handoff.Report{Status: Blocked, Summary: reason}, true
	}
	// A report inside prose may be a quotation.
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "```") {
		return handoff.Report{}, false
	}
	report, err := handoff.ParseReport(text, j.statuses())
	return report, err == nil && report.Status == Blocked
}
