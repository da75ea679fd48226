package agent

import (
	"bytes"
	"context"
	_ "embed" // for the prompt
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/handoff"
)

var (
	//go:embed prompts/program.tmpl
	programText   string
	programPrompt = prompt.New(programText)
)

// assign describes the job to an agent program, which has tools of its own. It may be standing in
// for a model that has begun, so it is given the changes so far.
func (a *agent) assign(ctx context.Context) (dispatch.Assignment, error) {
	looks := a.view != nil && slices.ContainsFunc(a.job.Tools, func(tool string) bool { return tool != "fetch" })
	rules := programPrompt.Fill(map[string]any{
		"Job": a.job, "Looks": looks, "Edits": a.job.edits(),
		"Begun": len(a.ownChanges()) > 0, "Reports": a.job.mustReport(), "Fixes": say("fix_commands", a.job),
		"HonestTests": say("honest_tests", nil),
	})
	assignment := dispatch.Assignment{
		Prompt: prompt.Paragraphs(a.job.System, rules, say("guide", a.opening), a.job.Brief),
	}
	if !looks {
		return assignment, nil
	}
	assignment.Workspace, assignment.Changes = a.scope.Workspace, a.view.Changeset()
	if a.job.looksElsewhere() {
		view, err := a.job.explorer.View(ctx, assignment.Changes)
		if err != nil {
			return assignment, err
		}
		assignment.Changes = view.Changeset()
	}
	if a.job.edits() {
		known := a.view.Known()
		assignment.Allow, assignment.Keep = a.job.May.Allows, a.keepUnfinished
		assignment.Original = func(path string) ([]byte, bool) {
			if _, seen := known[path]; !seen {
				return nil, false
			}
			data, err := a.view.Bytes(path, workspace.MaxFileBytes)
			return data, err == nil
		}
	}
	return assignment, nil
}

// takeLaunch ends the job with a program's edits and text.
func (a *agent) takeLaunch(ctx context.Context, answer dispatch.Answer) error {
	a.launched, a.outcome.Continued, a.outcome.PartlySeen = true, false, false
	a.adoptLaunch(answer.Launch.Changes)
	text, changed := answer.Message.Text, a.ownChanges()
	report, gaveUp := a.job.givesUpIn(text)
	switch {
	case gaveUp:
		a.complete(report.Summary, &report)
	case answer.Truncated:
		a.stop(CutOff, nil)
	case text == "" && len(changed) == 0:
		a.stop(Malformed, "the answer was empty")
	case a.job.mustReport():
		return a.takeLaunchReport(ctx, text, changed)
	case text == "":
		a.complete(say("changed", changed), nil)
	default:
		a.complete(text, nil)
	}
	return nil
}

// adoptEdits takes over what a program or the shell wrote, as far as the role's tools allow: it needs
// delete to delete a file, and write to create one. It returns the other files.
func (a *agent) adoptEdits(edits workspace.Changeset) (dropped []string) {
	creates := a.job.has("write") || a.job.has("move")
	deletes := a.job.has("delete") || a.job.has("move")
	if !creates && slices.ContainsFunc(edits, func(e workspace.Entry) bool { return !e.Existed }) {
		deletes = false // a deletion may be half of a move
	}
	var kept workspace.Changeset
	for _, e := range edits {
		if e.Deleted && !deletes || !e.Existed && !creates {
			dropped = append(dropped, e.Path)
		} else {
			kept = append(kept, e)
		}
	}
	if len(kept) > 0 {
		a.view.Adopt(a.view.Changeset().With(kept))
		a.handled = append(a.handled, kept.Paths()...)
	}
	for _, e := range kept {
		// Nothing tells how the file was written, and one that has grown shorter may have been written whole.
		if lineCount(e.New) < lineCount(e.Old) {
			a.noteRewritten(e)
		}
	}
	return dropped
}

func lineCount(text []byte) int { return bytes.Count(text, []byte("\n")) }

func (a *agent) adoptLaunch(edits workspace.Changeset) {
	dropped := a.adoptEdits(edits)
	if len(dropped) > 0 {
		a.scope.Warn("an agent program's role may not create or delete these files, so that was dropped: %.2000s",
			strings.Join(dropped, ", "))
	}
}

// keepUnfinished stores the edits of a launch that gave no answer. They become the agent's changes so far,
// from which a fallback or a resume goes on.
func (a *agent) keepUnfinished(edits workspace.Changeset) error {
	edits, err := run.Once(a.nextUnfinished(), func() (workspace.Changeset, error) { return edits, nil })
	if err == nil {
		a.unfinished++
		a.adoptLaunch(edits)
	}
	return err
}

// recallUnfinished reads back what keepUnfinished stored at this turn.
func (a *agent) recallUnfinished() error {
	a.unfinished = 0
	for {
		_, stored, err := a.scope.Owner.Step(a.nextUnfinished().Key)
		if err != nil || !stored {
			return err
		}
		if err := a.keepUnfinished(nil); err != nil {
			return err
		}
	}
}

func (a *agent) nextUnfinished() run.Scope {
	return a.scope.At("turn", a.turn, "unfinished", a.unfinished)
}

// takeLaunchReport reads the report that is due. Changes speak for themselves, and any other text is
// put into form by one more launch.
func (a *agent) takeLaunchReport(ctx context.Context, text string, changed []string) error {
	report, problem := handoff.ParseReport(text, a.job.Statuses)
	if problem != nil && len(changed) > 0 {
		report = handoff.Report{Status: a.job.Statuses[0], Summary: say("changed", changed), Evidence: text}
		problem = nil
	}
	if problem != nil {
		call := dispatch.Call{ModelID: a.outcome.ModelID, Reviewer: a.job.Reviewer}
		call.Request = adapters.Request{System: a.job.System, Messages: []adapters.Message{
			{Role: adapters.Assistant, Text: clip.Middle(text, a.room())},
			{Role: adapters.User, Text: repairRequest(problem, a.job.Statuses, false)},
		}}
		again, err := a.scope.At("repair").Ask(ctx, call)
		if err != nil {
			return err
		}
		a.note(again)
		report, problem = handoff.ParseReport(again.Message.Text, a.job.Statuses)
	}
	if problem != nil {
		a.stop(Malformed, problem)
		return nil
	}
	a.complete(report.Summary, &report)
	return nil
}
