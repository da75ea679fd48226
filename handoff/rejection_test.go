package handoff

import (
	"fmt"
	"testing"
)

func TestSeverityUnderAPass(t *testing.T) {
	for want, words := range map[Outcome][]string{
		Fail: {"P0", "p1", "Sev-1", "**Critical**", "HIGH", "must-fix", "catastrophic", "严重", "5"},
		Pass: {"", "P3", "nit", "Low", "non-blocking", "medium", "warning", "建议"},
	} {
		for _, word := range words {
			if got := ReadVerdict(fmt.Sprintf(`{"pass": true, "issues": [{"text": "x", "severity": %q}]}`, word)); got.Outcome != want {
				t.Errorf("%q: got %s, want %s", word, got.Outcome, want)
			}
		}
	}
	for _, reply := range []string{
		`{"pass": true, "issues": ["P0: it crashes"]}`, `{"pass": true, "findings": [{"text": "x", "priority": "P1"}]}`,
		`{"pass": false, "issues": [{"text": "x", "severity": "medium"}]}`,
		`{"pass": true, "issues": {"critical": ["x"], "minor": ["y"]}}`, `{"pass": true, "blockers": ["x"], "non_blocking": ["y"], "critical": 0}`,
		`{"pass": true, "blocking_issues": [{"text": "x"}], "resolved_blockers": ["y"]}`, `{"pass": true, "issues": [{"text": "x", "blocking": true}]}`,
		`{"pass": true, "comments": ["nice", {"text": "x", "severity": "high"}]}`, `{"pass": true, "issues": [{"text": "[P0] x"}]}`,
		`{"pass": true, "issues": ["**Critical** - x", "High-level names"]}`,
	} {
		if got := ReadVerdict(reply); len(got.Blocking()) != 1 {
			t.Errorf("%s: got %+v", reply, got)
		}
	}
}

func TestAPassBesideItsOwnRejectionIsNone(t *testing.T) {
	for word, want := range map[string]Outcome{"reject": Inconclusive, "approve": Pass} {
		if got := ReadVerdict(fmt.Sprintf(`{"pass": true, "verdict": %q}`, word)); got.Outcome != want {
			t.Errorf("%s: got %+v", word, got)
		}
	}
}

func TestRejects(t *testing.T) {
	for want, replies := range map[bool][]string{
		true: {
			`{"pass": fal`, `{'pass': False}`, `{“pass”: “no”}`, `{\"pass\": false}`, "pass: false", `{"verdict": "fail"}`, "**Verdict:** Rejected",
			`{"issues": [{"text": "it divi`, `{"pass": true, "issues": [{"severity": "P0", "text": "a "b"`, "FAIL: it divides by zero",
			"I must reject this change.", "This should not be merged.", "- [blocker] it crashes", "审查不通过",
			"No. add(2, 3) returns -1, so the task is not done.", "**No**, it subtracts.", "The change does not fix add.",
			"The patch is still wrong for small numbers.", "任务未完成。",
			`{"status": "fail"}`, `{"result": "rejected"}`, `{"ok": false}`, `{"verdict": "needs_changes"}`, "pass: no\nissues: []", "<pass>false</pass>",
			"- text: x\n  severity: blocker", "**Severity:** High", "There is a critical bug.", "It must be fixed first.", "除以零，不能合并。",
		},
		false: {
			"No issues found.", "The task is done.", "No-op changes aside, it works.",
			"This is not a blocking issue.", "OK: no problems.", "Nothing needs to be fixed.", "severity: low",
			"", "hm", "I have no opinion.", "LGTM, no blocker here.", "Fixed the test that failed.", `{"pass": tr`, `{"issues": [], "summ`,
			`{"issues": [{"text": "a typo", "severity": "minor"}, {"te`, `{"score": <0 to 10>, "pass": <true or false>}`,
		},
	} {
		for _, reply := range replies {
			if Rejects(reply) != want {
				t.Errorf("%q: want %t", reply, want)
			}
		}
	}
}

func TestSalvageIssues(t *testing.T) {
	const want = `[blocker a.go:3 "log(\"zero\")\nreturn 1 / x"]`
	for reply, want := range map[string]string{
		"{\"pass\": false, \"issues\": [{\"text\": \"t\", \"severity\": \"blocker\", \"file\": \"a.go\", \"line\": 3, \"quote\": \"log(\\\"zero\\\")\nreturn 1 / x\"}]}": want,
		`So: {"issues": [{"text": "t", "severity": "P0", "file": "a.go", "line": 3, "quote": "log("zero")\nreturn 1 / x"}], "pass": true} Bye`:                           want,
		`{'issues': [{'text': 't', 'severity': 'blocker', 'file': 'a.go', 'line': 3, 'quote': 'log("zero")\nreturn 1 / x'},], 'pass': False}`:                            want,
		`{"pass": false, "issues": [{"text": "t", "severity": "blocker"}, {"text": "cut`:                                                                                 "",
		`{"pass": true, "issues": [{"text": "a "nit"", "severity": "minor"}]}`:                                                                                           "",
	} {
		got := ""
		for _, issue := range SalvageIssues(reply) {
			got += fmt.Sprintf("[%s %s:%d %q]", issue.Severity, issue.File, issue.Line, issue.Quote)
		}
		if got != want {
			t.Errorf("%s: got %s", reply, got)
		}
	}
}
