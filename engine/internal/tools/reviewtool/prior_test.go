package reviewtool_test

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

func states(result api.ReviewResult) (text string) {
	for _, old := range result.Prior {
		state := "unknown"
		if old.Mended != nil {
			state = fmt.Sprint(*old.Mended)
		}
		text += old.Text + "=" + state + " "
	}
	return strings.TrimSpace(text)
}

func TestASecondReviewSaysWhatIsMended(t *testing.T) {
	t.Parallel()
	const both = `{"pass": false, "issues": [{"text": "leaks", "severity": "major", "file": "a.txt", "quote": "open()"},
		{"text": "crashes", "severity": "major", "file": "a.txt", "quote": "1 / 0"}]}`
	const byNumber = `{"pass": false, "issues": [{"text": "still bad", "severity": "major", "file": "a.txt", "quote": "2 / 0", "earlier": 2}]}`
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {both, byNumber, "hm", "hm", finds("in other words", "major", "a.txt", "2 / 0"), pass}}))
	k.Write("a.txt", "open()\n1 / 0\n")
	result := review(k, testkit.Args{"files": "a.txt", "reviewer": "cheap", "task": "be careful"})
	for _, c := range []struct{ text, want, reminder string }{
		{"close()\n2 / 0\n", "fail leaks=true crashes=false", "2. [major, a.txt, line 2] crashes"},
		{"close()\n\n2 / 0\n", "inconclusive still bad=unknown", "1. [major, a.txt, line 2] still bad"},
		{"close()\n\n\n2 / 0\n", "fail still bad=false", "be careful"},
		{"close()\n\n\n2 / 0\n", "pass in other words=false", "in other words"},
		{"close()\n2 / 1\n", "pass in other words=true", "in other words"},
	} {
		k.Write("a.txt", c.text)
		result = review(k, testkit.Args{"prior": result.RunID})
		k.Contains(lastAsked(k).Prompt(), c.reminder)
		if got := fmt.Sprint(result.Verdict, " ", states(result)); got != c.want || len(result.Issues) > 1 || len(result.Issues) == 1 && result.Issues[0].Earlier == 0 {
			t.Fatalf("got %s, want %s: %+v", got, c.want, result)
		}
	}
}

func TestEachReviewerIsRemindedOfItsOwnFindings(t *testing.T) {
	t.Parallel()
	remark := func(text string) string { return fmt.Sprintf(`{"pass": true, "issues": [%q]}`, text) }
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {remark("apples"), pass}, "strong": {remark("pears"), pass}, "other": {pass}}))
	first := review(k, testkit.Args{"content": "one", "reviewers": []string{"cheap", "strong"}})
	second := review(k, testkit.Args{"content": "two", "reviewers": []string{"cheap", "other"}, "prior": first.RunID})
	k.Contains(k.Asked("cheap")[1].Prompt(), "apples", "pears")
	if heard := k.Asked("other")[0].Prompt(); strings.Contains(heard, "apples") || states(second) != "apples=true pears=true" {
		t.Errorf("%s after:\n%s", states(second), heard)
	}
	k.Refused("tri_review", testkit.Args{"content": "x", "prior": "nothing"}, "prior")
	question := testkit.Result[api.AskResult](k, "tri_ask", testkit.Args{"question": "?", "models": "other"})
	k.Refused("tri_review", testkit.Args{"content": "x", "prior": question.RunID}, "one of tri_ask")
}
