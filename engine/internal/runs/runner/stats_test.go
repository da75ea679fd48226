package runner_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// Each task leaves the other's command failing, so only the batch can accept them.
func TestStatsFollowABatchsVerdictAndTheUsersProjects(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	root := t.TempDir()
	config := testkit.Models + "settings: {workerModelId: cheap, autoVerify: false, qualityRetries: 0}\n" +
		fmt.Sprintf("projects: [{path: %q}]\n", filepath.Dir(root))
	k := testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		if !testkit.FirstTurn(request) {
			return scripted.Reply{Text: "Written."}
		}
		path := "a.txt"
		if strings.Contains(request.Prompt(), "Mend the second") {
			path = "b.txt"
		}
		return testkit.Use("write", testkit.Args{"path": path, "content": "good\n"})
	})
	result := testkit.Result[api.DelegateResult](k, "team_delegate", testkit.Args{
		"task": "Mend both", "files": []string{"a.txt", "b.txt"}, "workspace": root,
		"commands": []string{"grep -qs good a.txt", "grep -qs good b.txt"},
		"tasks":    []api.Task{{Task: "Mend the first"}, {Task: "Mend the second"}},
	})
	k.Call("tri_job", api.JobArgs{Action: "undo", RunID: result.RunID})
	stats, err := k.Engine.Stats(30)
	k.Must(err)
	rows := stats.Changes.ByProject
	if len(rows) != 1 || rows[0].Name != filepath.Dir(root) || rows[0].Accepted != 2 || rows[0].Undone != 2 {
		t.Errorf("want two changes accepted and undone in the project above the workspace, got %+v for %+v", rows, result)
	}
}
