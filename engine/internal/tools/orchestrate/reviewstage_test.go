package orchestrate_test

import (
	"fmt"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/testkit"
)

func faults(file, quote string) part {
	return part{{Text: fmt.Sprintf(`{"pass": false, "issues": [{"text": "wrong word", "severity": "major", "file": %q, "line": 9, "quote": %q}]}`, file, quote)}}
}

func TestTheReviewStageHasThePanelOfTheReviewLayer(t *testing.T) {
	t.Parallel()
	clean, garbled := part{report("clean", "fine")}, part{{Text: `{"pass": false, "issues": [{"text": "wro`}}
	for name, c := range map[string]struct {
		cheap, other  []part
		verdict, want string
	}{
		"a report and a verdict":   {[]part{clean}, []part{{{Text: testkit.Passes}}}, "passed", "fine"},
		"confirmed through report": {[]part{faults("a.txt", "right")}, []part{clean, {report("findings", "so it is")}}, "failed", "a.txt:1: wrong word"},
		"an unchanged file quoted": {[]part{faults("b.txt", "uses a")}, []part{faults("b.txt", "uses a")}, "failed", "b.txt:2: wrong word"},
		"refuted":                  {[]part{faults("a.txt", "right")}, []part{clean}, "passed", "refuted as a blocker by other"},
		"an invented quote":        {[]part{faults("a.txt", "left")}, []part{clean}, "passed", "unverified"},
		"an unreadable rejection":  {[]part{garbled}, []part{clean}, "blocked", "could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kit := testkit.New(t, testkit.Models+"  - {id: worker, endpoint: chat, model: worker, inputPrice: 1, outputPrice: 1}\n"+
				"roles: [{name: worker, modelId: worker, fallbackModelId: worker}]\nsettings: {qualityRetries: 0}\n"+
				"layers: [{id: review, models: [cheap, other]}]\n", parts{"cheap": c.cheap, "other": c.other}.script())
			kit.Write("a.txt", "broken\n")
			kit.Write("b.txt", "\nuses a\n")
			result := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement", "review"}, "testCommands": nil})).Result
			if result.Verdict != c.verdict || result.CanAccept != (c.verdict == "passed") {
				t.Errorf("got %+v", result)
			}
			kit.Contains(fmt.Sprint(result.Handoff.Review), c.want)
		})
	}
}

func TestTheReviewStageReadsALargeChangeInSegments(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("a line of the change\n", 5000) + "the fault\n"
	script := parts{"worker": {writes("a.txt", text)}}.script()
	kit := testkit.New(t, config("settings: {qualityRetries: 0}\n"), func(request scripted.Request) scripted.Reply {
		if request.Model == "reviewer" && strings.Contains(request.Prompt(), "+the fault") {
			return faults("a.txt", "the fault")[0]
		}
		return script(request)
	})
	kit.Write("a.txt", "broken\n")
	result := orchestrate(kit, fix(testkit.Args{"plan": []string{"implement"}, "testCommands": nil})).Result
	result = orchestrate(kit, testkit.Args{"task": "x", "plan": "review", "prior": result.Handoff}).Result
	if kit.Contains(all(result.Errors), "a.txt:5001"); result.Verdict != "failed" || len(kit.Asked("reviewer")) < 3 {
		t.Errorf("got %s after %d requests", result.Verdict, len(kit.Asked("reviewer")))
	}
}
