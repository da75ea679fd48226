package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/internal/models/dispatch/program"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/sandbox/login"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
)

const (
	// probeTime is how long doctor waits for a program's one word.
	probeTime = 2 * time.Minute
	// launchBytesPerToken estimates the tokens of a program that reports none.
	launchBytesPerToken = 4
	progressBytes       = 120
)

// Assignment is what an agent program is given: a prompt, and the files to work on.
type Assignment struct {
	Prompt string
	sandbox.Task
	// Keep, if set, is given the edits of a launch that ends without an answer.
	Keep func(workspace.Changeset) error
}

func (a Assignment) keep(edits workspace.Changeset) error {
	if a.Keep == nil || len(edits) == 0 {
		return nil
	}
	return a.Keep(edits)
}

// Launch is what an agent program left beside its text.
type Launch struct {
	// Changes are its edits to the files that its assignment allowed.
	Changes workspace.Changeset `json:"changes,omitempty"`
}

// launch has an agent program answer the call, under a slot and a hold. It is never tried again,
// since the programs make their own retries and each launch uses up the user's plan.
func (x *exchange) launch(ctx context.Context) ([]byte, error) {
	assignment, err := x.assignment(ctx)
	if err != nil {
		return nil, err
	}
	opts := x.sandboxOptions()
	report := sandbox.Probe(ctx, opts)
	use := program.Use{Confined: report.WorkspaceSafe, Edits: assignment.Allow != nil}
	if assignment.Workspace != nil {
		use.Workspace = assignment.Workspace.Root
	}
	use.Run = func(question sandbox.Program) {
		brief := opts
		brief.Timeout = min(opts.Timeout, probeTime)
		_, _ = sandbox.Launch(ctx, brief, question, sandbox.Task{}) // the launch itself reports what is wrong
	}
	start, err := program.Start(x.target, use)
	defer start.Close() //nolint:staticcheck // it is usable beside an error
	err = cmp.Or(context.Cause(ctx), err, report.Err())
	if err != nil {
		return nil, err
	}
	x.Keys.Remember(x.target.Program.Key())
	start.Input = x.account.Secrets.Text(assignment.Prompt)
	release, err := x.takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	inputTokens := int64(len(start.Input) / launchBytesPerToken)
	held, err := x.hold(ctx, journal.Hold{Prices: journal.Prices(x.target.Prices), InputTokens: inputTokens})
	if err != nil {
		return nil, err
	}
	launched, reply, err := x.follow(ctx, opts, start.Program, assignment.Task)
	outputTokens := int64(len(reply.Message.Text) / launchBytesPerToken)
	settlement := journal.Settlement{Usage: reply.Bill.Usage, EstimatedOutput: outputTokens}
	if err != nil {
		unkept := assignment.keep(launched.Edits.Changes)
		return nil, cmp.Or(unkept, x.settleLaunch(held, settlement, launched, err))
	}
	stored, err := json.Marshal(x.launchAnswer(reply, launched))
	if err == nil {
		settlement.StepKey, settlement.StepValue = x.account.Step, stored
	}
	_, unsettled := held.Settle(settlement)
	return stored, errors.Join(err, unsettled)
}

func (x *exchange) assignment(ctx context.Context) (Assignment, error) {
	parts := []string{x.call.Request.System}
	for _, message := range x.call.Request.Messages {
		if len(message.Images) > 0 {
			return Assignment{}, explain(x.target, &adapters.Error{
				Kind: adapters.NoVision, URL: x.target.EndpointID,
				Message: "an agent program takes no images; choose another model",
			})
		}
		if message.Role == adapters.Assistant {
			message.Text = "You answered:\n<your-answer>\n" + message.Text + "\n</your-answer>"
		}
		parts = append(parts, message.Text)
	}
	assignment, err := Assignment{Prompt: prompt.Paragraphs(parts...)}, error(nil)
	if x.call.Assign != nil {
		assignment, err = x.call.Assign(ctx)
	}
	if strings.HasPrefix(strings.TrimSpace(assignment.Prompt), "/") {
		// A program would take it for a command of its own, such as /logout.
		assignment.Prompt = "The task:\n" + assignment.Prompt
	}
	return assignment, err
}

func (x *exchange) sandboxOptions() sandbox.Options {
	s := x.account.Config.Settings.Sandbox
	opts := sandbox.Options{
		Mode: s.Mode, ReadPaths: s.ReadPaths, Env: s.Env, MaxProcesses: s.MaxProcesses, MaxMemoryMB: s.MaxMemoryMB,
		Timeout: x.target.Program.Timeout, Home: filepath.Dir(x.Configs.Path()),
	}
	opts.Origin = sandbox.Origin(x.account.Config.Origin)
	if x.call.Probe {
		opts.Timeout = min(opts.Timeout, probeTime)
	}
	return opts
}

// follow runs the program and reads its output. Its own failure is an *adapters.Error.
func (x *exchange) follow(
	ctx context.Context, opts sandbox.Options, start sandbox.Program, task sandbox.Task,
) (sandbox.Launched, adapters.Reply, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	reader := program.NewReader(x.target.Program)
	reader.Stop, reader.Progress = stop, func(text string) {
		line := strings.Join(strings.Fields(x.account.Secrets.Text(text)), " ")
		x.account.Progress(x.target.ID + ": " + clip.Head(line, progressBytes, "…"))
	}
	start.Stdout, start.Stderr = reader.Stdout, reader.Stderr
	launched, err := sandbox.Launch(running, opts, start, task)
	for i, entry := range launched.Edits.Changes { // it may have copied a marker from its prompt
		if restored := x.account.Secrets.Restore(string(entry.New)); restored != string(entry.New) {
			launched.Edits.Changes[i].New = []byte(restored)
		}
	}
	reply, failure := reader.End(launched, x.now())
	switch {
	case err != nil && ctx.Err() != nil:
		return launched, reply, context.Cause(ctx)
	case err != nil && !reader.Stopped():
		return launched, reply, err
	case failure != nil:
		return launched, reply, failure
	}
	return launched, reply, nil
}

// settleLaunch records a launch that gave no answer, and returns why.
func (x *exchange) settleLaunch(
	held *journal.Held, settlement journal.Settlement, launched sandbox.Launched, cause error,
) (err error) {
	settlement.Failure = "stopped"
	failure, own := errors.AsType[*adapters.Error](cause)
	if own {
		settlement.Failure = string(failure.Kind)
		parts := append([]string{failure.Message}, restoredWarning(launched)...)
		failure.Message = x.account.Secrets.Text(strings.Join(parts, "; "))
		cause = x.giveUp(failure)
	}
	if own && failure.Unbilled {
		err = held.Release(settlement.Failure)
	} else {
		_, err = held.Settle(settlement)
	}
	return cmp.Or(err, cause)
}

func (x *exchange) launchAnswer(reply adapters.Reply, launched sandbox.Launched) Answer {
	reply.Message.Text = x.account.Secrets.Text(reply.Message.Text)
	answer := Answer{
		Message: reply.Message, ModelID: x.target.ID, Truncated: reply.Truncated,
		Ms: time.Since(x.started).Milliseconds(), Launch: &Launch{Changes: launched.Edits.Changes},
	}
	notes := append([]string{promises(launched.Report)}, restoredWarning(launched)...)
	if edits := launched.Edits; edits.DroppedCount > 0 {
		notes = append(notes, "its edits to these files were dropped, since it may not change them, "+
			"they are no text, they changed meanwhile, or they are half of a move: "+
			firstOf(edits.Dropped, edits.DroppedCount))
	}
	for _, note := range notes {
		warning := fmt.Sprintf("model %q: %s", x.target.ID, note)
		answer.Warnings = append(answer.Warnings, x.account.Secrets.Text(warning))
	}
	if x.outage != nil {
		answer.FallbackFrom = x.call.ModelID
		warning := fmt.Sprintf("the fallback %q answered in place of %s", x.target.ID, x.outage)
		answer.Warnings = append(answer.Warnings, warning)
	}
	return answer
}

func promises(r sandbox.Report) string {
	text := fmt.Sprintf("its program ran with the network and its own login "+
		"(sandbox %s: workspaceSafe %t, keysHidden %t, noNetwork %t)",
		r.Backend, r.WorkspaceSafe, r.KeysHidden, r.NoNetwork)
	if !r.WorkspaceSafe {
		text += "; only its own sandbox and approvals held it"
	}
	return text
}

func restoredWarning(launched sandbox.Launched) []string {
	if len(launched.Restored) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("these settings changed while it ran, and were put back "+
		"(the changed files are in %s, in its login folder): %s",
		login.AsideFolder, firstOf(launched.Restored, len(launched.Restored)))}
}

// firstOf lists some of count names.
func firstOf(names []string, count int) string {
	const most = 20
	if count <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), count-most)
}
