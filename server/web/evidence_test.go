package web_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

// hostile is markup that also tries to widen the page.
var hostile = markup + strings.Repeat("W", 120)

func uses(tool string, arguments object) scripted.Reply {
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: encode(arguments)}}}
}

// tap is a test runner for one test, which passes if calc.py adds.
const tap = `echo 1..1; if grep -q 'a + b' calc.py; then echo 'ok 1 - adds <b>two</b>'; else echo 'not ok 1 - adds <b>two</b>'; exit 1; fi`

func TestARunOpensOnItsProofAndItsDoubtsStandBesideTheirLines(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "critic":
			issue := object{"text": "Remark " + hostile, "severity": "minor", "file": "calc.py", "line": 3, "quote": "return a + b"}
			return scripted.Reply{Text: encode(object{"pass": true, "score": 8, "summary": "Fine " + hostile, "issues": []object{issue}})}
		case len(r.Messages) == 1:
			return uses("read", object{"path": "<i>missing</i>"})
		case len(r.Messages) == 3:
			return uses("write", object{"path": "calc.py", "content": "import os  # noqa " + hostile + "\ndef add(a, b):\n    return a + b\n"})
		}
		return scripted.Reply{Text: "Said " + hostile}
	})
	w.write("calc.py", "def add(a, b):\n    return a - b\n")
	first := w.call("team_delegate", object{"task": strings.Repeat("Mend it. ", 20) + hostile, "files": "calc.py", "commands": tap, "apply": "never"})
	p := w.open("runs/" + first)
	p.see("#result .level.good", "Proven by your tests")
	p.see("#patch", "not in the workspace")
	p.see("#result .mended", "adds <b>two</b>")
	p.see("#result .facts", "0 passed, 1 failed")
	p.see("#result .part", "Doubts, settled by the verifier")
	p.see("#result .prose", "Fine "+hostile)
	p.see("#result .issues", "Remark "+hostile)
	p.see(`#changes .line[data-now="1"] + .remark`, "skips a check")
	p.see(`#changes .line[data-now="3"] + .remark`, "Remark "+hostile)
	p.see(`#changes .line.removed[data-old="2"]:not([data-now])`, "a - b")
	p.see("#changes .counts", "+2 −1")
	p.click("#task summary", "")
	p.see("#task .prose", hostile)

	p.click(".box", "cheap")
	p.count(".turns > li", 3)
	p.see(".call[open] summary", "read <i>missing</i> refused")
	p.focus(".call:not([open]) summary")
	p.enter()
	p.see(".call dd", "def add(a, b):\n    return a + b")
	p.inspect("proof")

	p.goTo("spend")
	p.see("#accepted td", "1 of 1")
	p.see("#models small", "your price")
}

func TestAFailedCommandOpensAtItsFirstFailure(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team+"settings: {qualityRetries: 0, mainModelId: cheap, sandbox: {timeoutMs: 60000}}\n", func(r scripted.Request) scripted.Reply {
		if r.Model == "critic" {
			return scripted.Reply{Text: passes}
		}
		return writes(r, "a.txt", "new\n", "Done.")
	})
	noisy := `seq -f 'ok handles error %g' 300; printf '\033[31mFAILED\033[0m <b>why</b>\n'; seq -f 'later %g' 900; exit 1`
	p := w.open("runs/" + w.call("team_delegate", object{"task": "Edit.", "files": "a.txt", "commands": noisy}))
	p.see("#result .level.warn", "Not acceptedThe work failed a check.")
	p.see("#commands .output", "error 300\nFAILED <b>why</b>\nlater 1\n")
	p.see("#commands .output", "later 900")
	p.until(`{ const mark = document.querySelector('#commands mark'), frame = mark.parentElement;
		mark.textContent.startsWith('FAILED') && mark.offsetTop > frame.scrollTop && mark.offsetTop < frame.scrollTop + frame.clientHeight }`)

	w.configure(team + "settings: {qualityRetries: 0, mainModelId: cheap, sandbox: {timeoutMs: 100}}\n")
	w.write("a.txt", "old\n")
	p.visit("runs/" + w.call("tri_review", object{"files": "a.txt", "commands": "sleep 60", "explore": false}))
	p.see("#commands .badge", "timed out")

	// A run that stopped before any change claims nothing about one, and leads to its setting.
	p.visit("runs/" + w.stopped("team_delegate", object{"task": "Edit.", "files": "a.txt", "commands": "sleep 60"}))
	p.see(".notice.bad", "ran out of time")
	p.count(".level", 0)
	p.click(".notice a", "Go to Limits")
	p.holds(field("limits:sandbox", "sandbox.timeoutMs"), "100")

	// Limits would be a dead end for a project that has a value of its own.
	w.configure(team + "projects: [{path: " + encode(w.workspace) + ", sandbox: {timeoutMs: 90}}]\n")
	p.returnToWindow()
	p.visit("runs/" + w.stopped("team_delegate", object{"task": "Edit.", "files": "a.txt", "commands": "sleep 60"}))
	p.see(".notice a", "Go to Projects")
	p.inspect("stopped")
	p.click(".notice a", "Go to Projects")
	p.click("summary", "More options")
	p.holds(`[name="sandbox.timeoutMs"]`, "90")
}

func TestAReviewShowsItsSummaryItsSkippedFilesAndItsTest(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const test = "echo 1..1; echo 'not ok 1 - <b>zero</b>'; exit 1"
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		if len(r.Tools) > 0 && len(r.Messages) == 1 {
			return uses("write", object{"path": "zero_test.sh", "content": test})
		}
		issue := object{"text": "Zero " + hostile, "severity": "blocker", "file": "cart.py", "line": 2, "quote": "sum(prices[1:])", "test": "zero_test.sh"}
		return scripted.Reply{Text: encode(object{"pass": false, "score": 2, "summary": "Broken " + hostile, "issues": []object{issue}})}
	})
	w.write("src/logo.png", "\x89PNG\x00\x00")
	w.write("cart.py", original)
	for _, step := range []string{"init", "-c user.name=t -c user.email=t@example.com commit --allow-empty -m start", "add ."} {
		w.must(exec.Command("git", append([]string{"-C", w.workspace}, strings.Fields(step)...)...).Run())
	}
	arguments := object{"git": "working", "commands": `for f in *_test.sh; do [ ! -f "$f" ] || sh "$f" || exit 1; done`}
	first := w.call("tri_review", arguments)
	p := w.open("runs/" + first)
	p.see("#result .prose", "Broken "+hostile)
	p.see("#result .facts", "2 of 10")
	p.see("#result .issues .badge", "reproduced")
	p.see("#result details[open] .output", test)
	p.see(`#reviewed .line[data-now="2"] + .remark.bad`, "Zero "+hostile)
	p.see("#result .issues", "src/logo.png")
	p.inspect("review")

	p.visit("runs/" + w.call("tri_review", object{"git": "working", "explore": false, "prior": first}))
	p.see("#result .badge", "still there")
	p.click(".facts a", "")
	p.see("#standing", first)
	p.see(".facts", "Followed up by")
}

func TestAnswersStandSideBySide(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		if r.Model == "critic" {
			return scripted.Reply{Status: 400, Body: encode(object{"error": object{"message": hostile}})}
		}
		return scripted.Reply{Text: r.Model + hostile}
	})
	p := w.open("runs/" + w.call("tri_ask", object{"question": "Why?", "models": []string{"cheap", "strong", "critic"}}))
	p.see(".answers .prose", "strong"+hostile)
	p.see(".answers .notice.bad", "<b>bold</b>")
	p.until(`new Set([...document.querySelectorAll('.answers > *')].map((e) => e.offsetTop)).size === 1`)
	p.inspect("answers")
}

func TestABlockedStageSaysWhy(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, func(scripted.Request) scripted.Reply {
		return uses("report", object{"status": "blocked", "summary": "Stuck " + hostile, "blocking": []string{"No <b>schema</b>"}, "neededFiles": []string{"db.sql"}})
	})
	w.write("a.txt", "old\n")
	p := w.open("runs/" + w.call("agent_delegate", object{"role": "worker", "task": "Edit.", "files": "a.txt"}))
	p.see("#result .issues > li", "Stuck "+markup)
	p.see("#result .issues ul", "No <b>schema</b>")
	p.see("#result .issues ul", "db.sql")
	p.inspect("blocked")
}

func TestStagesThatPassOverADoubtAreNotGreen(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team+"settings: {autoVerify: false}\n", func(r scripted.Request) scripted.Reply {
		switch {
		case !slices.Contains(r.Tools, "write"):
			return uses("report", object{"status": "passed", "summary": "They pass."})
		case len(r.Messages) == 1:
			return uses("write", object{"path": "calc.py", "content": "def add(a, b):\n    return a + b  # noqa\n"})
		}
		return uses("report", object{"status": "done", "summary": "Done."})
	})
	w.write("calc.py", "def add(a, b):\n    return a - b\n")
	p := w.open("runs/" + w.call("agent_orchestrate", object{
		"task": "Mend.", "prior": object{"rootPlan": "Add them."}, "plan": []string{"implement", "test"}, "workTasks": []object{{"objective": "Add.", "files": "calc.py"}}, "testCommands": tap,
	}))
	p.see(".level.warn", "A doubt is not settled.")
	p.see("#standing .warn", "unproven")
	p.count("#standing .good", 0)
	p.click("button", "Apply without a pass")
	p.agree()
	p.see(".notice.warn", "though this change was not accepted")
}

func TestAPatchIsReadWhateverItsFilesAreCalled(t *testing.T) {
	t.Parallel()
	p := newWorld(t, team, agreeable).open("runs")
	patch := `diff --git "a/\344\270\255 \"q\".txt" "b/\344\270\255 \"q\".txt"
--- "a/\344\270\255 \"q\".txt"
+++ "b/\344\270\255 \"q\".txt"
@@ -7,2 +7,2 @@
 diff --git a/x b/x
--- old
\ No newline at end of file
+++ new
diff --git a/a b/c b/a b/c
new file mode 100644
GIT binary patch
diff --git a/from b/moved to
rename from from
rename to moved to
`
	got := evaluate[string](p, fmt.Sprintf(`import('/runs/patch.js').then(({ filesOfPatch }) => filesOfPatch(%s)
		.map((f) => [f.path, f.note, ...f.lines.filter((l) => l.kind !== 'hunk').map((l) => [l.kind, l.old, l.now].join(':'))].join('|')).join('\n'))`, encode(patch)))
	if want := "中 \"q\".txt||same:7:7|removed:8:|added::8\na b/c|binary\nmoved to|rename from from"; got != want {
		t.Errorf("got:\n%s", got)
	}
}
