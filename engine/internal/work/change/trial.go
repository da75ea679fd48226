// Package change attempts a change with agents, checks it with the user's commands, and applies it.
package change

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

const (
	exitMisuse   = 2
	exitNotFound = 127
	correctIt    = `call again with commands as a shell takes them, such as ["go test ./..."]`
)

// shellComplaint is output that holds nothing but bash's syntax error in the command itself. One in a
// script or a Makefile reads otherwise, and a change may mend it.
var shellComplaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S*bash: -c: line \d+: .*\n?)+$`)
})

// Trial is one run of the commands, bound to exactly what they ran on.
type Trial struct {
	Results []sandbox.Result `json:"results"`
	Sandbox sandbox.Report   `json:"sandbox"`
	// Subject is the changeset's hash, and Fingerprint the state of the workspace beneath it.
	Subject     string `json:"subject"`
	Fingerprint string `json:"fingerprint"`
	// Lost names, for each command that exited well, the tests that ran before the change and no longer do.
	Lost map[string]string `json:"lost,omitempty"`
	// Box is the trial's place in the call graph.
	Box string `json:"-"`
}

// SandboxOptions returns today's sandbox settings.
func SandboxOptions(setup run.Setup) sandbox.Options {
	s := setup.Config.Settings.Sandbox
	return sandbox.Options{
		Mode: s.Mode, Network: s.Network, ReadPaths: s.ReadPaths, Env: s.Env,
		Timeout: time.Duration(s.TimeoutMs) * time.Millisecond, Home: setup.Home, Views: setup.Views,
	}
}

// Try runs the commands on the workspace plus a changeset.
func Try(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, commands []string) (*Trial, error) {
	return tryAs(ctx, scope, "commands", after, changes, commands)
}

func tryAs(ctx context.Context, scope run.Scope, name string, after []string, changes workspace.Changeset, commands []string) (*Trial, error) {
	return journaled(scope, run.Label{Kind: "commands", Name: name, After: after}, func() (*Trial, error) {
		return sharing(ctx, scope, changes, commands)
	})
}

func journaled(scope run.Scope, label run.Label, try func() (*Trial, error)) (*Trial, error) {
	box := scope.Open(label)
	trial, err := run.Once(box.Scope, try)
	box.Close(string(trial.Verdict().Outcome), api.BoxDetail{Checks: Checks(nil, trial)}, err)
	if trial != nil {
		trial.Box = box.Key
	}
	return trial, err
}

// sharing keeps applies out of the workspace while the commands read it.
func sharing(ctx context.Context, scope run.Scope, changes workspace.Changeset, commands []string) (*Trial, error) {
	release, err := scope.Workspace.Share(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return execute(ctx, scope.Setup, scope.Version, changes, commands)
}

func execute(ctx context.Context, setup run.Setup, version run.Version, changes workspace.Changeset, commands []string) (_ *Trial, err error) {
	trial, options := &Trial{Subject: changes.Hash()}, SandboxOptions(setup)
	options.ReadTests = version != run.FirstVersion
	// Taken first, so that an edit made while the commands run counts as a move.
	if trial.Fingerprint, err = setup.Workspace.Fingerprint(ctx); err != nil {
		return nil, err
	}
	if trial.Results, trial.Sandbox, err = sandbox.Run(ctx, options, setup.Workspace.Root, changes, commands); err != nil {
		return nil, err
	}
	redact(setup, trial.Results)
	return trial, nil
}

// redact takes keys out of all that commands printed, before it is stored or shown.
func redact(setup run.Setup, results []sandbox.Result) {
	for i, result := range results {
		results[i].Output = setup.Keys.Redact(result.Output)
		if result.Tests == nil {
			continue
		}
		for _, tests := range [][]testreport.Test{result.Tests.Tests, result.Tests.Unbuilt} {
			for j := range tests {
				test := &tests[j]
				test.Name, test.Function, test.Output = setup.Keys.Redact(test.Name), setup.Keys.Redact(test.Function), setup.Keys.Redact(test.Output)
			}
		}
	}
}

// hopeless returns an error for a failure that no change to the files could mend.
func (t *Trial) hopeless(files []string) error {
	for _, result := range t.Results {
		output := strings.TrimSpace(clip.Middle(result.Output, 400))
		namesFile := slices.ContainsFunc(files, func(file string) bool { return strings.Contains(result.Command, path.Base(file)) })
		switch {
		case result.Hindrance != "":
			return fault.New(fault.Sandbox, "the sandbox stops the command %q before any change: %s", result.Command, result.Hindrance)
		case result.Exit == exitNotFound && !namesFile:
			return fault.New(fault.Argument, "the command %q is missing (exit 127: %s); install it, or %s", result.Command, output, correctIt)
		case result.Exit == exitMisuse && shellComplaint().MatchString(result.Output):
			return fault.New(fault.Argument, "the shell cannot read the command %q (%s); %s", result.Command, output, correctIt)
		}
	}
	return nil
}

// Only returns the trial as far as it concerns some of its commands.
func (t *Trial) Only(commands []string) *Trial {
	part := *t
	part.Results = slices.DeleteFunc(slices.Clone(t.Results), func(r sandbox.Result) bool { return !slices.Contains(commands, r.Command) })
	return &part
}

// Verdict goes by the exit codes, the runners' reports and the lost tests. No trial is Unreviewed.
func (t *Trial) Verdict() handoff.Verdict {
	if t == nil || len(t.Results) == 0 {
		return handoff.Verdict{Outcome: handoff.Unreviewed}
	}
	verdict := handoff.Verdict{Outcome: handoff.Pass}
	for _, result := range t.Results {
		if len(result.Altered) > 0 {
			return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: fmt.Sprintf("the command %q rewrote %s, so its result is about "+
				"other bytes than the patch holds; use a command that only checks", result.Command, strings.Join(result.Altered, ", "))}
		}
		if t.fails(result) {
			verdict.Outcome = handoff.Fail
			verdict.Issues = append(verdict.Issues, t.describe(result))
		}
	}
	return verdict
}

func (t *Trial) fails(result sandbox.Result) bool {
	return proof.Fails(result) || t.Lost[result.Command] != ""
}

// Transcript is each command with its exit code and the useful part of its output, for a model to read.
func (t *Trial) Transcript() string {
	if t == nil {
		return ""
	}
	parts := make([]string, len(t.Results))
	for i, result := range t.Results {
		parts[i] = issueText(t.describe(result))
	}
	return strings.Join(parts, "\n\n")
}

func (t *Trial) passes() bool { return t.Verdict().Outcome == handoff.Pass }

// Report names the back end that the trial ran on, or is nil for no trial.
func (t *Trial) Report() *api.Sandbox {
	if t == nil {
		return nil
	}
	report := api.Sandbox(t.Sandbox)
	report.Advice = "" // tri_doctor gives it
	return &report
}
