package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// The cheap model gets only the easy task right, and the strong one takes over the other.
func TestStatsCreditAChangeToTheModelThatMadeIt(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	var k *testkit.Kit
	config := testkit.Models + "roles: [{name: worker, verifierModelId: other}]\n" +
		"settings: {workerModelId: cheap, mainModelId: strong, qualityRetries: 0}"
	k = testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		reply, content := scripted.Reply{Text: "Written."}, "good\n"
		if request.Model == "cheap" && strings.Contains(request.Prompt(), "hard") {
			content = "worse\n"
		}
		switch {
		case request.Model == "other":
			reply.Text = testkit.Passes
		case testkit.Prompted(request):
			reply = testkit.Use("write", testkit.Args{"path": "a.txt", "content": content})
		case strings.Contains(request.Prompt(), "clash"):
			k.Write("a.txt", "mine\n")
		}
		reply.Usage = &adapters.Usage{Input: 1000, Output: 500}
		return reply
	})
	delegate := func(task string) string {
		k.Write("a.txt", "bad\n")
		args := testkit.Args{"task": task, "files": "a.txt", "commands": "grep -q good a.txt"}
		return testkit.Result[api.DelegateResult](k, "team_delegate", args).RunID
	}
	k.Call("tri_job", testkit.Args{"action": "undo", "runId": delegate("an easy one")})
	delegate("a hard one")
	delegate("one that will clash")

	stats, err := k.Engine.Stats(30)
	k.Must(err)
	changes := stats.Changes
	var got []string
	for _, row := range append(changes.ByModel, changes.ByProject...) {
		got = append(got, fmt.Sprintln(row.Name, row.Attempts, row.Accepted, row.Undone, *row.CostPerAccepted))
	}
	got = append(got, fmt.Sprintln(*changes.Workers.Cost.Amount, *changes.Verifying.Cost.Amount, changes.AtMainPrices.EstimatedAmount))
	want := "chat/cheap 3 1 1 0.02\nmessages/strong 1 1 0 0.025\n" + k.Workspace + " 4 2 1 0.0225\n0.033 0.012 0.084\n"
	if strings.Join(got, "") != want || len(stats.Passed) != 2 {
		t.Errorf("got %d passed runs and\n%s\nwant 2 and\n%s", len(stats.Passed), strings.Join(got, ""), want)
	}
}
