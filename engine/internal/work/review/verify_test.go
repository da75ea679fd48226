package review_test

import (
	"encoding/json"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

const verified = testkit.Models + `roles: [{name: worker, modelId: cheap, verifierModelId: strong}]
settings: {qualityRetries: 0, mainModelId: cheap}
`

// delegate has a worker make one edit, which the verifier's answers alone decide on.
func delegate(t *testing.T, file, content string, edit testkit.Args, answers ...string) (*testkit.Kit, api.DelegateResult) {
	verifier := reviewtest.InTurn(reviewtest.Lines{"strong": answers})
	k := testkit.New(t, verified, func(request scripted.Request) scripted.Reply {
		switch {
		case request.Model == "strong":
			return verifier(request)
		case testkit.FirstTurn(request):
			return testkit.Use("edit", edit)
		}
		return scripted.Reply{Text: "Done."}
	})
	k.Write(file, content)
	edit["path"] = file
	return k, testkit.Result[api.DelegateResult](k, "team_delegate", testkit.Args{"task": "Make it add.", "files": file})
}

func TestOnlyAReadablePassIsAPass(t *testing.T) {
	const (
		no    = "No. add(2, 3) returns -1, so the task is not done."
		noted = `{"pass": true, "issues": [{"text": "a nit", "severity": "minor"}]}`
	)
	for name, c := range map[string]struct {
		answers      []string
		want         string
		calls, notes int
	}{
		"a pass keeps its notes":     {[]string{noted}, "true", 1, 1},
		"a fail":                     {[]string{testkit.Fails}, "false", 1, 0},
		"praise is no verdict":       {[]string{"Looks fine to me."}, "null", 2, 0},
		"it is asked once more":      {[]string{"hm", testkit.Passes}, "true", 2, 0},
		"a no":                       {[]string{no}, "null", 2, 0},
		"a no outlasts a later pass": {[]string{no, testkit.Passes}, "null", 2, 0},
		"a no beside a pass":         {[]string{no + "\nPASS"}, "null", 2, 0},
		"a pass that is cut off":     {[]string{reviewtest.CutOff}, "null", 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			edit := testkit.Args{"old": "a - b", "new": "a + b"}
			k, result := delegate(t, "calc.py", "def add(a, b): return a - b\n", edit, c.answers...)
			accepted, _ := json.Marshal(result.Accepted)
			calls, notes := len(k.Asked("strong")), len(result.Proof.Verifier.Notes)
			if string(accepted) != c.want || calls != c.calls || c.want == "true" && notes != c.notes {
				t.Errorf("got %s after %d calls with %d notes, want %+v", accepted, calls, notes, c)
			}
		})
	}
}

func TestOneCharacterOfAMinifiedFileCostsOneSmallCall(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("var x=function(){return 1};", 2_000)
	edit := testkit.Args{"old": "a-b", "new": "a+b"}
	k, _ := delegate(t, "app.min.js", half+"var add=(a,b)=>a-b;"+half, edit, testkit.Passes)
	asked := k.Asked("strong")
	if len(asked) != 1 || len(asked[0].Body) > 30_000 || !strings.Contains(asked[0].Prompt(), "=>a+b;") {
		t.Errorf("the verifier got %d requests, want one small one that shows the change", len(asked))
	}
}
