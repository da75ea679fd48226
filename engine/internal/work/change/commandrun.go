package change

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	Results proof.Run      `json:"results"`
	Sandbox sandbox.Report `json:"sandbox"`
	// Subject is the changeset's hash, and Fingerprint the state of the workspace beneath it.
	Subject     string `json:"subject"`
	Fingerprint string `json:"fingerprint"`
	// Folder is where the commands started, if not in the workspace.
	Folder  string    `json:"folder,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Moved says that the workspace was edited while the commands ran.
	Moved bool `json:"moved,omitempty"`
	// Remembered says that the passing tests are those of an earlier run on the same project.
	Remembered bool `json:"remembered,omitempty"`
	// Remarks hold, by command, what a comparison with the baseline adds to its result.
	Remarks map[string]proof.Remark `json:"remarks,omitempty"`
	// Box is the run's place in the call graph.
	Box string `json:"-"`

	// leftOut counts, by command, the old failures that forModel has taken out.
	leftOut map[string]int
}

// SandboxOptions returns today's sandbox settings.
func SandboxOptions(setup run.Setup) sandbox.Options {
	s := setup.Config.Settings.Sandbox
	return sandbox.Options{
		Mode: s.Mode, Network: s.Network, ReadPaths: s.ReadPaths, Env: s.Env,
		Ports: s.Ports, Shell: s.Shell, MaxProcesses: s.MaxProcesses, MaxMemoryMB: s.MaxMemoryMB,
		Timeout: time.Duration(s.TimeoutMs) * time.Millisecond, Home: setup.Home, Views: setup.Views,
		Origin: sandbox.Origin(setup.Config.Origin),
	}
}

// RunCommands runs commands on the workspace plus a changeset.
func RunCommands(
	ctx context.Context, scope run.Scope, after []string, changes workspace.Changeset, commands []string,
) (*CommandRun, error) {
	return request{changes: changes, commands: commands}.run(ctx, scope, run.Label{Name: "commands", After: after})
}

// request is a run of commands that is yet to be made.
type request struct {
	changes  workspace.Changeset
	commands []string
	folder   string
	// listed are the files that the workers may change.
	listed []string
	// only is nil for all the tests.
	only        *testreport.Selection
	onFirstPass func()
	// turn, if set, is held while the commands run.
	turn sync.Locker
}

// of asks for only some tests.
func (r request) of(tests []testreport.Test) request {
	r.only = &testreport.Selection{Tests: withoutOutput(tests)}
	return r
}

// key goes into a place, so that a stored result is never read back for other files or tests.
func (r request) key() string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, r.changes.Hash(), r.only)))
}

func (r request) run(ctx context.Context, scope run.Scope, label run.Label) (*CommandRun, error) {
	return journaled(scope, label, func() (*CommandRun, error) { return r.share(ctx, scope) })
}

// runTrusted runs the whole commands after all, if a run of some tests does not answer for them or is not trusted.
func (r request) runTrusted(
	ctx context.Context, scope run.Scope, label run.Label, trusted func(proof.Run) bool,
) (*CommandRun, error) {
	ran, err := r.run(ctx, scope, label)
	if err != nil || !ran.Results.Selected() || len(r.only.Files)+len(r.only.Except) > 0 {
		return ran, err
	}
	if ran.Results.Answers(r.only.Tests) && trusted(ran.Results) {
		return ran, nil
	}
	r.only = nil
	return r.run(ctx, scope.At("whole"), label)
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

// share keeps applies out of the workspace while the commands read it.
func (r request) share(ctx context.Context, scope run.Scope) (*CommandRun, error) {
	if r.turn != nil {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	release, err := scope.Workspace.Share(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return r.execute(ctx, scope.Setup)
}

func (r request) execute(ctx context.Context, setup run.Setup) (_ *CommandRun, err error) {
	ran := &CommandRun{Subject: r.changes.Hash(), Folder: r.folder, Started: time.Now()}
	options := SandboxOptions(setup)
	options.ReadTests = true
	options.Folder, options.Only, options.OnFirstPass = r.folder, r.only, r.onFirstPass
	changed := r.changes.Paths()
	options.Watch = slices.DeleteFunc(slices.Clone(r.listed), func(file string) bool {
		return slices.Contains(changed, file)
	})
	ran.Fingerprint, err = setup.Workspace.Fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	ran.Results, ran.Sandbox, err = sandbox.Run(ctx, options, setup.Workspace.Root, r.changes, r.commands)
	if err != nil {
		return nil, err
	}
	now, err := setup.Workspace.Fingerprint(ctx)
	ran.Moved = now != ran.Fingerprint
	return ran, err
}

// Commands are those that were run.
func (r *CommandRun) Commands() (commands []string) {
	for _, result := range r.results() {
		commands = append(commands, result.Command)
	}
	return commands
}

func (r *CommandRun) results() proof.Run {
	if r == nil {
		return nil
	}
	return r.Results
}

// movedSince reports whether this run saw another project than an earlier one began on.
func (r *CommandRun) movedSince(earlier *CommandRun) bool {
	return r.Moved || r.Fingerprint != earlier.Fingerprint
}

func (r *CommandRun) hasTests() bool {
	return slices.ContainsFunc(r.Results, func(result sandbox.Result) bool { return result.Tests != nil })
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
	if rewrote := r.Results.Rewrote(); rewrote != "" {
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
	remark := r.Remarks[result.Command]
	return proof.Fails(result) && !remark.Excused || remark.Complaint != ""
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
