package reviewtool_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
	"triad/handoff"
)

func TestARejectionIsNeverOutweighed(t *testing.T) {
	const cut = `{"pass": false, "issues": [{"text": "it divi`
	zero := finds("divides by zero", "blocker", "a.go", "log(\"it's zero\")\nreturn 1 / x")
	for name, c := range map[string]struct {
		cheap []string
		want  string
	}{
		"a raw newline":        {[]string{strings.ReplaceAll(zero, `\n`, "\n")}, "done fail calls=4 blocker@a.go:2[cheap strong]"},
		"unescaped quotes":     {[]string{strings.ReplaceAll(zero, `\"`, `"`)}, "done fail calls=4 blocker@a.go:2[cheap strong]"},
		"skipped lines":        {[]string{strings.ReplaceAll(zero, `\n`, " ... ")}, "done fail calls=3 blocker@a.go:2[cheap strong]"},
		"a remark in a quote":  {[]string{strings.ReplaceAll(zero, "1 / x", "1 / x // <-- here")}, "done fail calls=3 blocker@a.go:2[cheap strong]"},
		"HTML's escapes":       {[]string{strings.ReplaceAll(zero, `\"`, "&quot;")}, "done fail calls=3 blocker@a.go:2[cheap strong]"},
		"a list of lines":      {[]string{strings.NewReplacer(`"log(`, `["log(`, `\n`, `", "`, `/ x"`, `/ x"]`).Replace(zero)}, "done fail calls=3 blocker@a.go:2[cheap strong]"},
		"P0 under a pass":      {[]string{strings.NewReplacer("false", "true", "blocker", "P0").Replace(zero)}, "done fail calls=3 blocker@a.go:2[cheap strong]"},
		"no issue named":       {[]string{`{"pass": false}`}, "done fail calls=3 major@:0[cheap strong]"},
		"no quote":             {[]string{finds("it crashes", "major", "a.go", "")}, "done fail calls=3 major@a.go:99[cheap strong]"},
		"cut":                  {[]string{cut}, "done inconclusive calls=3"},
		"cut, and then a pass": {[]string{cut, pass}, "done inconclusive calls=3"},
		"cut, and then down":   {[]string{cut, down}, "done inconclusive calls=3"},
		"in words":             {[]string{"This must not be merged."}, "done inconclusive calls=3"},
		"no opinion":           {[]string{"hm"}, "done pass calls=3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": c.cheap, "strong": {pass, fail}}))
			k.Write("a.go", reviewtest.Faulty)
			expect(k, review(k, testkit.Args{"files": "a.go", "reviewers": []string{"cheap", "strong"}}), c.want)
		})
	}
}

func TestNoDamagedRejectionPassesAPanel(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(14, 1))
	var damaged atomic.Value
	k := testkit.New(t, testkit.Models, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "cheap":
			return scripted.Reply{Text: damaged.Load().(string)}
		case strings.Contains(r.Last(), "<claim"):
			return scripted.Reply{Text: fail}
		}
		return scripted.Reply{Text: pass}
	})
	k.Write("a.go", reviewtest.Faulty)
	for i := range 24 {
		damaged.Store(reviewtest.Damage(random, reviewtest.Rejection(random)))
		result := review(k, testkit.Args{"files": "a.go", "reviewers": []string{"cheap", "strong"}, "explore": i%2 == 0})
		if result.Status != "done" || result.Verdict == handoff.Pass {
			t.Fatalf("%s %s of:\n%s", result.Status, result.Verdict, damaged.Load())
		}
	}
}

func TestSourceThatNobodyReadIsNoPass(t *testing.T) {
	t.Parallel()
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {pass}}))
	git(k, "init")
	k.Write("src/gbk.c", "int f(int x) { return 1 / x; } // \xc4\xe3\n")
	k.Write("src/plot.ipynb", fmt.Sprintf(`{"cells": [{"cell_type": "code", "source": ["plot(x)"], "outputs": [{"data": {"image/png": %q}}]}]}`, strings.Repeat("A", 400_000)))
	k.Write("src/logo.png", "\x89PNG\x00")
	k.Write("src/yarn.lock", "locked\n")
	k.Write("wide/a.cs", "\xff\xfea\x00")
	k.Write("wide/b.cs", "class B {}\n")
	for _, subject := range []testkit.Args{{"git": "working"}, {}} {
		subject["reviewer"], subject["files"] = "cheap", "src"
		result := review(k, subject)
		shown := k.Asked("cheap")[len(k.Asked("cheap"))-1].Prompt()
		if k.Contains(shown, "return 1 / x; } // \uFFFD", "plot(x)"); result.Verdict != handoff.Pass || len(shown) > 10_000 || len(result.Skipped) != 2 {
			t.Errorf("got %+v after %d bytes", result, len(shown))
		}
		subject["files"] = "**/*.cs"
		result = review(k, subject)
		if k.Contains(result.Summary+fmt.Sprint(result.Warnings), "nobody read wide/a.cs"); result.Verdict != handoff.Inconclusive {
			t.Errorf("got %+v", result)
		}
	}
	k.Refused("tri_review", testkit.Args{"files": "*.cs"}, "matches no text file")
	k.Refused("tri_review", testkit.Args{"git": "working", "files": "docs/"}, "changes none of `files`", "src/gbk.c")
}
