package handoff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const (
	passing = `{"pass": true, "score": 9, "issues": []}`
	failing = `{"pass": false, "score": 2, "issues": ["wrong"]}`
)

var verdictCases = []struct {
	name, reply, shown string
	want               Outcome
}{
	{"fenced among chatter", "Here {it} is:\n```json\n" + passing + "\n```\nDone.", "", Pass},
	{"after a quoted brace", `The "{" is fine. ` + passing, "", Pass},
	{"quoted values", `{"Pass": "True", "score": "8"}`, "", Pass},
	{"after reasoning", "<think>" + failing + "</think>" + passing, "", Pass},
	{"after reasoning with no opening tag", passing + "</think>" + failing, "", Fail},
	{"only in reasoning", "<THINK>" + passing + "</THINK>", "", Inconclusive},
	{"in unfinished reasoning", "<think>\n" + passing, "", Inconclusive},
	{"a tag in a sentence", "It strips <think> well. " + passing, "", Pass},
	{"a tag in an issue", `{"pass": false, "issues": ["</think> stays"]}`, "", Fail},
	{"first line", "\uFEFF**PASS**\r\nAll good.", "", Pass},
	{"last line", "It leaks.\nFAIL\n", "", Fail},
	{"a word in a sentence", "This does not PASS", "", Inconclusive},
	{"the form, in a rejection", `The form is {"pass": true}, but this is broken: FAIL`, "", Inconclusive},
	{"both lines", "PASS\nbut\nFAIL", "", Inconclusive},
	{"two verdicts", passing + failing, "", Inconclusive},
	{"a repeated key", `{"pass": false, "pass": true}`, "", Inconclusive},
	{"JSON against a line", passing + "\nFAIL", "", Inconclusive},
	{"JSON against broken JSON", passing + ` {"pass": false, "issues": ["a "b""]}`, "", Inconclusive},
	{"a line against a loose no", "PASS\n" + `{"pass": "no"}`, "", Inconclusive},
	{"a pass with no issues, in words", "PASS: no issues\n" + passing, "", Pass},
	{"JSON against a zero", passing + `{"pass": 0}`, "", Inconclusive},
	{"a line against a blocker", "PASS\n" + `{"issues": [{"text": "leak", "severity": "blocker"}]}`, "", Inconclusive},
	{"JSON against a blocker beside it", passing + `{"issues": [{"text": "leak", "severity": "blocker"}]}`, "", Inconclusive},
	{"a pass that quotes a fail", `{"pass": true, "issues": ["pass: false reads oddly"]}`, "", Pass},
	{"a pass with a labelled blocker", `{"pass": true, "issues": ["[Blocker] leak"]}`, "", Fail},
	{"inside a broken object", `{"issues": [{"pass": true}], oops}`, "", Inconclusive},
	{"nested", `{"add": {"pass": true}}`, "", Inconclusive},
	{"a pass with a blocker", `{"pass": true, "issues": [{"text": "leak", "severity": "Critical"}]}`, "", Fail},
	{"a pass with a remark", `{"pass": true, "issues": "rename it"}`, "", Pass},
	{"an echo", "It says " + passing, "+{\n+ \"pass\":true,\n+ \"score\":9,\"issues\":[]}", Inconclusive},
	{"an echo and a fail", passing + failing, passing, Fail},
	{"an echoed line", "It printed:\nPASS", "ok\nPASS\n", Inconclusive},
	{"a lone word beside test output", "PASS", "ok\nPASS\n", Pass},
	{"a lone verdict like the example", "```json\n" + passing + "\n```", passing, Pass},
	{"a short verdict beside the format", `Fine. {"pass": true}`, `{"score": <0 to 10>, "pass": <true or false>}`, Pass},
	{"its own pass beside an example", `{"summary": "sound", "pass": true}`, passing, Pass},
	{"nothing", "", "", Inconclusive},
}

func TestReadVerdict(t *testing.T) {
	for _, c := range verdictCases {
		if got := ReadVerdict(c.reply, c.shown); got.Outcome != c.want {
			t.Errorf("%s: got %+v, want %s", c.name, got, c.want)
		}
	}
}

func TestIssuesAndScores(t *testing.T) {
	for reply, want := range map[string]string{
		`{"pass":false,"score":"3/10","issues":"bad"}`:                 `{"outcome":"fail","score":3,"issues":[{"text":"bad","severity":"major"}]}`,
		`{"pass":true,"score":85,"issues":["nit","None.",null,"nit"]}`: `{"outcome":"pass","issues":[{"text":"nit","severity":"minor"}]}`,
		`{"pass":false,"score":"NaN","summary":"off topic"}`:           `{"outcome":"fail","issues":[{"text":"off topic","severity":"major"}]}`,
		`{"pass":false,"issues":{"text":"x","line":"7","file":"a"}}`:   `{"outcome":"fail","issues":[{"text":"x","severity":"major","file":"a","line":7}]}`,
		"FAIL\nIt leaks.": `{"outcome":"fail","issues":[{"text":"It leaks.","severity":"major"}]}`,
	} {
		if got, _ := json.Marshal(ReadVerdict(reply)); string(got) != want {
			t.Errorf("%s: got %s", reply, got)
		}
	}
}

func TestALongListKeepsItsBlocker(t *testing.T) {
	reply := `{"pass":true,"issues":[`
	for i := range 200 {
		reply += fmt.Sprintf(`"nit %d",`, i)
	}
	got := ReadVerdict(reply + `{"text":"leak","severity":"blocker"}]}`)
	if got.Outcome != Fail || len(got.Issues) != maxIssues || got.Issues[0].Text != "leak" {
		t.Errorf("got %+v", got)
	}
}

func TestReadChoice(t *testing.T) {
	for reply, want := range map[string]int{
		`Sure: {"choice": "B", "reason": "r"}`: 1, `{"model": "a"}`: 0, " b\n": 1,
		`{"choice": "C"}`: -1, `{"choice": "A"} {"choice": "B"}`: -1, "A or B": -1,
	} {
		if got, _ := ReadChoice(reply, []string{"A", "B"}); got != want {
			t.Errorf("%s: got %d, want %d", reply, got, want)
		}
	}
}

func FuzzReadVerdict(f *testing.F) {
	for _, c := range verdictCases {
		f.Add(c.reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		objects, _ := scan(reply)
		for _, object := range objects {
			if !json.Valid(object) || !strings.Contains(reply, string(object)) {
				t.Errorf("%q is no object of the reply", object)
			}
		}
		got := ReadVerdict(reply)
		if got.Outcome == Pass && len(got.Blocking()) > 0 || got.Score != nil && (*got.Score < 0 || *got.Score > 10) {
			t.Errorf("got %+v", got)
		}
		if len(objects) > 0 && json.Valid([]byte(reply)) && ReadVerdict("It says "+reply, reply).Outcome == Pass {
			t.Error("a quotation from the prompt passed")
		}
	})
}

func BenchmarkHostileReply(b *testing.B) {
	for name, unit := range map[string]string{"nested": `{"a":`, "broken": "{\"\n", "tags": "x<think></", "passes": passing} {
		for _, size := range []int{1 << 16, 1 << 20} {
			reply := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					ReadVerdict(reply)
				}
			})
		}
	}
}
