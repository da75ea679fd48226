package change

import (
	"context"
	"slices"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

// CommandRun is one run of the commands, bound to exactly what they ran on.
type CommandRun struct {
	Results []sandbox.Result `json:"results"`
	Sandbox sandbox.Report   `json:"sandbox"`
	// Subject is the changeset's hash, and Fingerprint the state of the workspace beneath it.
	Subject     string `json:"subject"`
	Fingerprint string `json:"fingerprint"`
	// Moved says that the workspace was edited while commands ran that passed.
	Moved bool `json:"moved,omitempty"`
	// Complaints says, for each command that exited well, why the change fails all the same.
	Complaints map[string]string `json:"lost,omitempty"`
	// Box is the run's place in the call graph.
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

// RunCommands runs commands on the workspace plus a changeset.
func RunCommands(ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, commands []string) (*CommandRun, error) {
	return runAs(ctx, scope, run.Label{Name: "commands", After: after}, changes, commands)
}

func runAs(ctx context.Context, scope run.Scope, label run.Label, changes workspace.Changeset, commands []string) (*CommandRun, error) {
	return journaled(scope, label, func() (*CommandRun, error) { return sharing(ctx, scope, changes, commands) })
}

func journaled(scope run.Scope, label run.Label, try func() (*CommandRun, error)) (*CommandRun, error) {
	label.Kind = "commands"
	box := scope.Open(label)
	ran, err := run.Once(box.Scope, try)
	box.Close(string(ran.Verdict().Outcome), api.BoxDetail{Checks: Checks(nil, ran)}, err)
	if ran != nil {
		ran.Box = box.Key
	}
	return ran, err
}

// sharing keeps applies out of the workspace while the commands read it.
func sharing(ctx context.Context, scope run.Scope, changes workspace.Changeset, commands []string) (*CommandRun, error) {
	release, err := scope.Workspace.Share(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return execute(ctx, scope.Setup, changes, commands)
}

func execute(ctx context.Context, setup run.Setup, changes workspace.Changeset, commands []string) (_ *CommandRun, err error) {
	ran, options := &CommandRun{Subject: changes.Hash()}, SandboxOptions(setup)
	options.ReadTests = true
	// Taken first, so that an edit made while the commands run counts as a move.
	if ran.Fingerprint, err = setup.Workspace.Fingerprint(ctx); err != nil {
		return nil, err
	}
	if ran.Results, ran.Sandbox, err = sandbox.Run(ctx, options, setup.Workspace.Root, changes, commands); err != nil {
		return nil, err
	}
	redact(setup, ran.Results)
	if ran.passes() {
		now, err := setup.Workspace.Fingerprint(ctx)
		ran.Moved = now != ran.Fingerprint
		return ran, err
	}
	return ran, nil
}

// movedSince reports whether this run saw another project than an earlier one began on.
func (r *CommandRun) movedSince(earlier *CommandRun) bool {
	return r.Moved || r.Fingerprint != earlier.Fingerprint
}

func (r *CommandRun) hasTests() bool {
	return slices.ContainsFunc(r.Results, func(result sandbox.Result) bool { return result.Tests != nil })
}

// redact comes before the journal's own, since the recheck before an apply quotes output that is never stored.
func redact(setup run.Setup, results []sandbox.Result) {
	for i, result := range results {
		results[i].Output = setup.Secrets.Text(result.Output)
		if result.Tests == nil {
			continue
		}
		for _, tests := range [][]testreport.Test{result.Tests.Tests, result.Tests.Unbuilt} {
			for j := range tests {
				tests[j].Output = setup.Secrets.Text(tests[j].Output)
			}
		}
	}
}

// Only returns the run as far as it concerns some of its commands.
func (r *CommandRun) Only(commands []string) *CommandRun {
	part := *r
	part.Results = slices.DeleteFunc(slices.Clone(r.Results), func(result sandbox.Result) bool {
		return !slices.Contains(commands, result.Command)
	})
	return &part
}

// Verdict goes by the exit codes, the runners' reports and the lost tests. No run is Unreviewed.
func (r *CommandRun) Verdict() handoff.Verdict {
	if r == nil || len(r.Results) == 0 {
		return handoff.Verdict{Outcome: handoff.Unreviewed}
	}
	if rewrote := proof.Run(r.Results).Rewrote(); rewrote != "" {
		return inconclusive(rewrote)
	}
	verdict := handoff.Verdict{Outcome: handoff.Pass}
	for _, result := range r.Results {
		if r.fails(result) {
			verdict.Outcome = handoff.Fail
			verdict.Issues = append(verdict.Issues, r.describe(result))
		}
	}
	return verdict
}

func (r *CommandRun) fails(result sandbox.Result) bool {
	return proof.Fails(result) || r.Complaints[result.Command] != ""
}

// Transcript is each command with its exit code and the useful part of its output, for a model to read.
func (r *CommandRun) Transcript() string {
	if r == nil {
		return ""
	}
	parts := make([]string, len(r.Results))
	for i, result := range r.Results {
		parts[i] = issueText(r.describe(result))
	}
	return strings.Join(parts, "\n\n")
}

func (r *CommandRun) passes() bool { return r.Verdict().Outcome == handoff.Pass }

// Report names the back end that the run ran on, or is nil for no run.
func (r *CommandRun) Report() *api.Sandbox {
	if r == nil {
		return nil
	}
	report := api.Sandbox(r.Sandbox)
	report.Advice = "" // tri_doctor gives it
	return &report
}
