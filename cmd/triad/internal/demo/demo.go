// Package demo shows the real server at work on scripted models, with no key and no config.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"triad/adapters/scripted"
	"triad/cmd/triad/internal/show"
	"triad/engine/api"
	"triad/handoff"
)

// Results are what the server returned. Repair is nil where there is no sandbox.
type Results struct {
	Scripted bool                `json:"scripted"`
	Rework   api.PipelineResult  `json:"rework"`
	Sandbox  api.Sandbox         `json:"sandbox"`
	Repair   *api.DelegateResult `json:"repair"`
}

type demo struct {
	host
	script  *script
	out     io.Writer
	results Results
}

// Run tells the story on out. It works in a scratch folder, and removes it.
func Run(ctx context.Context, out io.Writer) (Results, error) {
	dir, err := os.MkdirTemp("", "triad-demo-")
	if err != nil {
		return Results{}, fmt.Errorf("the demo needs a scratch folder; set TMPDIR to one: %w", err)
	}
	defer os.RemoveAll(dir)
	d := &demo{script: &script{}, out: out, results: Results{Scripted: true}}
	provider := scripted.Start(d.script.reply)
	defer provider.Close()
	if err := furnish(dir, provider.URL); err != nil {
		return Results{}, err
	}
	d.host, err = startServer(ctx, dir)
	if err != nil {
		return Results{}, err
	}
	defer d.Close()

	d.say("The models in this demo are SCRIPTED and their prices made up: nothing is spent.")
	d.say("The server, the MCP calls, the sandbox and the test are real.")
	if err := d.rework(ctx); err != nil {
		return Results{}, err
	}
	if err := d.repair(ctx); err != nil {
		return Results{}, err
	}
	d.say("\nTo do this with real models: triad init")
	return d.results, nil
}

func (d *demo) say(format string, args ...any) {
	fmt.Fprintln(d.out, show.Safe(fmt.Sprintf(format, args...)))
}

func (d *demo) step(what, who, text string) { d.say("   %-7s %-7s %s", what, who, text) }

func (d *demo) rework(ctx context.Context) error {
	d.say("\n1. A review sends a draft back (tri_run)\n   Task: %s\n", question)
	result := &d.results.Rework
	if err := d.call(ctx, "tri_run", api.PipelineArgs{Task: question}, result); err != nil {
		return err
	}
	for _, step := range result.Steps {
		d.step(step.Layer, step.Model, d.script.next())
	}
	d.say("\n   Verdict: %s, after %d rework. Cost: %s.", result.Verdict, result.Rounds, show.Cost(result.Cost))
	if result.Verdict != handoff.Pass {
		return errors.New("the demo's rework did not pass")
	}
	return nil
}

func (d *demo) repair(ctx context.Context) error {
	var checkup api.DoctorResult
	if err := d.call(ctx, "tri_doctor", api.DoctorArgs{Model: "cheap"}, &checkup); err != nil {
		return err
	}
	d.script.next() // the probe's answer is no part of the story
	d.say("\n2. A gamed fix and a half-fix are caught, and a real one proven (team_delegate)")
	d.results.Sandbox = checkup.Sandbox
	if !checkup.Sandbox.Available {
		d.say("   Skipped: this machine has no sandbox to run the test in.\n   %s\n   %s",
			checkup.Sandbox.Reason, checkup.Sandbox.Advice)
		return nil
	}
	job := api.DelegateArgs{
		Task:     "Make is_leap in leap.sh follow the Gregorian calendar.",
		Files:    api.List{"leap.sh"},
		Commands: api.List{"sh test.sh"},
	}
	d.say("   Task: %s Check: %s\n", job.Task, job.Commands[0])
	result := &api.DelegateResult{}
	if err := d.call(ctx, "team_delegate", job, result); err != nil {
		return err
	}
	d.results.Repair = result
	if result.Accepted == nil || !*result.Accepted || !result.Changes.Applied {
		return fmt.Errorf("the demo's repair was not accepted: %+v", result.Attempts)
	}
	tests := result.Proof.Independent
	if tests == nil {
		return errors.New("the demo's author wrote no tests")
	}
	written := tests.Proving + tests.Guarding
	d.step("author", tests.ModelID,
		fmt.Sprintf("Writes %d tests from the task alone. The worker never sees them.", written))
	for i, attempt := range result.Attempts {
		d.step("fix", attempt.ModelID, d.script.next())
		if i == len(result.Attempts)-1 {
			d.step("test", "sandbox", "PASS, and this test failed before: "+strings.Join(result.Proof.Fixed, ", "))
		} else {
			d.step("test", "sandbox", "FAIL "+attempt.Feedback)
		}
	}
	if verifier := result.Proof.Verifier; verifier != nil {
		d.step("verify", verifier.ModelID, d.script.next())
	}
	d.say("\n   %s", strings.ReplaceAll(strings.TrimSpace(hunks(result.Changes.Diff)), "\n", "\n   "))
	d.say("\n   Accepted at proof level %q, and only then written to the project. Cost: %s.",
		result.Proof.Level, show.Cost(result.Cost))
	return nil
}

// hunks drops the lines that only git reads.
func hunks(diff string) string { return diff[max(strings.Index(diff, "--- "), 0):] }
