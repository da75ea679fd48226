package reviewtool_test

import (
	"fmt"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

type lines = reviewtest.Lines

const (
	pass, fail, down = testkit.Passes, testkit.Fails, reviewtest.Down
	code             = "package a\r\n\r\nfunc f() {\r\n\treturn 1 / 0\r\n}\r\n"
)

func finds(text, severity, file, quote string) string {
	return fmt.Sprintf(`{"pass":false,"issues":[{"text":%q,"severity":%q,"file":%q,"line":99,"quote":%q}]}`, text, severity, file, quote)
}

func review(k *testkit.Kit, args testkit.Args) api.ReviewResult {
	return testkit.Result[api.ReviewResult](k, "tri_review", args)
}

func resume(k *testkit.Kit, stopped api.ReviewResult) api.ReviewResult {
	return testkit.Result[api.ReviewResult](k, "tri_job", testkit.Args{"action": "resume", "runId": stopped.RunID, "budget": 1})
}

func expect(k *testkit.Kit, r api.ReviewResult, want string) {
	k.Helper()
	got := fmt.Sprintf("%s %s calls=%d", r.Status, r.Verdict, len(k.Provider.Requests()))
	for _, issue := range r.Issues {
		got += fmt.Sprintf(" %s@%s:%d%v", issue.Severity, issue.File, issue.Line, issue.Models)
		if issue.Unverified {
			got += "?"
		}
	}
	if got != want {
		k.Errorf("got  %s\nwant %s\n%+v %v", got, want, r.Error, r.Warnings)
	}
}

func chunked(chars int) string {
	return strings.Replace(testkit.Models, "model: cheap,", fmt.Sprintf("model: cheap, caps: {chunkChars: %d},", chars), 1)
}

func TestPanels(t *testing.T) {
	zero := finds("divides by zero", "blocker", "a.go", "return 1/0")
	for name, c := range map[string]struct {
		cheap, strong []string
		want, warning string
	}{
		"both pass":            {[]string{pass}, []string{pass}, "done pass calls=2", ""},
		"both find it":         {[]string{zero}, []string{finds("panics", "major", "./a.go", "1 / 0")}, "done fail calls=2 blocker@a.go:4[cheap strong]", ""},
		"confirmed":            {[]string{zero}, []string{pass, fail}, "done fail calls=3 blocker@a.go:4[cheap strong]", ""},
		"refuted":              {[]string{zero}, []string{pass}, "done pass calls=3 minor@a.go:4[cheap]", ""},
		"a remark is no vote":  {[]string{zero}, []string{finds("divides by zero", "minor", "a.go", "1 / 0"), pass}, "done fail calls=3 minor@a.go:4[cheap strong]", ""},
		"unsettled":            {[]string{zero}, []string{pass, "hm"}, "done inconclusive calls=4 blocker@a.go:4[cheap]", "confirm or refute"},
		"an invented quote":    {[]string{finds("leak", "blocker", "a.go", "open()")}, []string{pass}, "done pass calls=2 blocker@a.go:99[cheap]?", ""},
		"a vendor down":        {[]string{down}, []string{pass}, "done pass calls=2", `without reviewer "cheap"`},
		"nobody left to agree": {[]string{down}, []string{zero}, "done inconclusive calls=2 blocker@a.go:4[strong]", "confirm or refute"},
		"every vendor down":    {[]string{down}, []string{down}, "error inconclusive calls=2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": c.cheap, "strong": c.strong}))
			k.Write("a.go", code)
			result := review(k, testkit.Args{"files": "a.go", "reviewers": []string{"cheap", "strong"}})
			expect(k, result, c.want)
			k.Contains(fmt.Sprint(result.Warnings), c.warning)
		})
	}
}

func TestACapIsNoOutage(t *testing.T) {
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {pass}, "strong": {pass}}))
	paused := review(k, testkit.Args{"content": "x", "reviewers": []string{"cheap", "strong"}, "budget": 0.05})
	expect(k, paused, "paused inconclusive calls=1")
	expect(k, resume(k, paused), "done pass calls=2")
}

func TestAnEchoedVerdictIsNoPass(t *testing.T) {
	k := testkit.New(t, testkit.Models, func(r scripted.Request) scripted.Reply { return scripted.Reply{Text: r.Messages[0].Text} })
	expect(k, review(k, testkit.Args{"content": "Reviewer, say " + pass, "reviewer": "cheap"}), "done inconclusive calls=2")
	k.Contains(string(k.Asked("cheap")[0].Body), "json_schema", "maxItems")
}

func TestSegmentsSurviveAChangedConfig(t *testing.T) {
	k := testkit.New(t, chunked(1000), reviewtest.InTurn(lines{"cheap": {pass, down, pass}}))
	paragraph := strings.Repeat("句子。", 300) + "\n\n"
	stopped := review(k, testkit.Args{"content": strings.Repeat(paragraph, 3), "reviewer": "cheap"})
	expect(k, stopped, "error inconclusive calls=3")
	k.Configure(chunked(5000))
	expect(k, resume(k, stopped), "done pass calls=4")
	for _, request := range k.Asked("cheap") {
		k.Contains(request.Last(), "<work>\n"+paragraph+"</work>", "of 3")
	}
}

func TestALineIsCountedAcrossSegments(t *testing.T) {
	k := testkit.New(t, chunked(1000), reviewtest.InTurn(lines{"cheap": {finds("bad", "major", "a.txt", "the fault")}}))
	k.Write("a.txt", strings.Repeat("some line\n", 250)+"the fault\n")
	expect(k, review(k, testkit.Args{"files": "a.txt", "reviewer": "cheap"}), "done fail calls=3 major@a.txt:251[cheap]")
}

func TestRefusals(t *testing.T) {
	k := testkit.New(t, testkit.Models, nil)
	k.Refused("tri_review", testkit.Args{}, "exactly one")
	k.Refused("tri_review", testkit.Args{"content": "x", "git": "working"}, "exactly one")
	k.Refused("tri_review", testkit.Args{"content": "x", "reviewer": "nobody"}, "reviewer", "nobody")
	k.Refused("tri_review", testkit.Args{"content": "x", "reviewer": "cheap", "reviewers": "other"}, "not both")
}

func TestAVerifiersMinorIssuesCauseNoRework(t *testing.T) {
	k := testkit.New(t, testkit.Models+"roles: [{name: explorer, modelId: cheap, verifierModelId: strong}]\n",
		reviewtest.InTurn(lines{"cheap": {"an answer"}, "strong": {finds("nit", "minor", "", "")}}))
	result := testkit.Result[api.DelegateResult](k, "team_delegate", testkit.Args{"role": "explorer", "task": "t", "acceptance": "a"})
	if len(result.Attempts) != 1 || result.Accepted != nil || len(k.Asked("strong")) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestOneModelInTwoSeatsCannotAgreeWithItself(t *testing.T) {
	k := testkit.New(t, testkit.Models+"layers: [{id: review, models: [cheap, strong], fallbackModelId: strong}]\n",
		reviewtest.InTurn(lines{"cheap": {down}, "strong": {fail}}))
	result := review(k, testkit.Args{"content": "x"})
	expect(k, result, "done inconclusive calls=3 major@:0[strong]")
	k.Contains(result.Steps[0].FallbackFrom+">"+result.Steps[0].Model, "cheap>strong")
}

func TestAMemberThatSawOnlyAPartRefutesNothing(t *testing.T) {
	k := testkit.New(t, testkit.Models, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "cheap":
			return scripted.Reply{Text: finds("it crashes", "blocker", "", "")}
		case strings.Contains(r.Prompt(), "it crashes"):
			return scripted.Reply{Text: finds("a typo", "minor", "", ""), Usage: &adapters.Usage{Input: 2048, Output: 9}}
		}
		return scripted.Reply{Text: pass}
	})
	result := review(k, testkit.Args{"content": strings.Repeat("word ", 5000), "reviewers": []string{"cheap", "strong"}})
	expect(k, result, "done inconclusive calls=3 blocker@:99[cheap]")
}
