package web_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
)

const unittest = "python3 -m unittest"

// testOf is a test file that checks one expression. Its comment is hostile.
func testOf(module, expression string) string {
	return "# " + hostile + "\nimport unittest\nfrom " + module + " import *\n\n\nclass T(unittest.TestCase):\n" +
		"    def test(self):\n        self.assertTrue(" + expression + ")\n"
}

func pythonWorld(t *testing.T, config string, answer script) *world {
	w := newWorld(t, config, answer)
	_, err := exec.LookPath("python3")
	w.needs("python3", err == nil)
	return w
}

// authorAndWorker has an author who stands by its test, and a worker whose fix is wrong if its task says so.
func authorAndWorker(r scripted.Request) scripted.Reply {
	isAuthor := strings.HasPrefix(r.System, "You write independent tests")
	switch {
	case isAuthor && len(r.Messages) == 1:
		return uses("write_test", object{"path": "test_<b>.py", "content": testOf("cart", "total([5]) == 5")})
	case isAuthor:
		return scripted.Reply{Text: "The test is right."}
	case r.Model == "critic":
		note := object{"text": "Note\n" + hostile, "severity": "minor"}
		return scripted.Reply{Text: encode(object{"pass": true, "issues": []object{note}})}
	case strings.Contains(r.Prompt(), "hastily"):
		return writes(r, "cart.py", "def total(prices):\n    return len(prices)\n", "Done.")
	}
	return writes(r, "cart.py", mended, "The old failure is outside my task.")
}

func TestARunShowsItsReasonItsRedTestsAndItsIndependentTests(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const alone = "settings: {qualityRetries: 0, mainModelId: cheap"
	w := pythonWorld(t, team+alone+"}\n", authorAndWorker)
	w.write("cart.py", original)
	w.write("test_old.py", testOf("cart", "False"))
	arguments := object{"task": "Count every price.", "files": "cart.py", "commands": unittest, "apply": "never"}
	arguments["knownFailures"] = []string{"*"}
	p := w.open("runs/" + w.call("team_delegate", arguments))
	p.see("#result .level.good", "Proven by independent tests")
	p.see("#result .failing", "test_old")
	p.see("#result .issues", "Note\n"+hostile)
	p.count("#result .issues li", 1)
	p.see("#independent .facts", "Failed before, pass now1")
	p.see("#independent summary", "test_<b>.py")
	p.see("#independent .added", "# "+hostile)
	p.inspect("independent")

	arguments["task"] = "Count every price, hastily."
	p.visit("runs/" + w.call("team_delegate", arguments))
	p.see("#result .level.warn", "The work failed a check.")
	p.see("#result .reason", "test_<b>")
	p.see("#independent", "None of these tests passed")
	p.see("#independent .added", "total([5]) == 5")
	p.inspect("rejected")

	w.configure(team + alone + ", independentTests: false}\n")
	commands := []string{"grep -q 'sum(prices)' cart.py", `echo 1..25; seq -f 'not ok %g - <b>old</b>' 25 | awk '{print $0, NR}'; exit 1`}
	p.visit("runs/" + w.call("team_delegate", object{"task": "Count.", "files": "cart.py", "commands": commands}))
	p.see("#result .level.warn", "Some tests failed before the change, and still do.")
	p.see("#result .reason", "<b>old</b>")
	p.see("#result .failing", "<b>old</b>")
	p.see("#result .failing + .hint", "At most 20")
}

func (w *world) commit(message string) {
	for _, step := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", message}} {
		git := []string{"-C", w.workspace, "-c", "user.name=t", "-c", "user.email=t@example.com"}
		w.must(exec.Command("git", append(git, step...)...).Run())
	}
}

func (w *world) bench(arguments api.BenchArgs) (runID string) {
	arguments.Commands = api.List{unittest}
	reply := w.other.Call(w.Context(), engine.Request{
		Tool: api.BenchTool, Arguments: []byte(encode(arguments)), AsUser: true, Wait: new(engine.ToTheEnd),
	})
	var result api.BenchResult
	w.must(json.Unmarshal(reply.Structured, &result))
	if reply.IsError {
		w.Fatal(reply.Text)
	}
	return result.RunID
}

func TestABenchShowsItsTableAndItsPlot(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const twin = "<b>twin</b>"
	config := strings.Replace(team, "layers:", "  - {id: "+twin+", endpoint: local, model: cheap, inputPrice: 1, outputPrice: 2}\nlayers:", 1)
	w := pythonWorld(t, config+"settings: {qualityRetries: 0, independentTests: false}\n", func(r scripted.Request) scripted.Reply {
		switch r.Model {
		case "critic":
			return scripted.Reply{Text: passes}
		case "strong":
			return writes(r, "cart.py", mended, "Done.")
		}
		return writes(r, "cart.py", "# checked\n"+original, "Done.")
	})
	for _, commit := range [][3]string{{"Begin", original, "total([]) == 0"}, {"Count " + hostile, mended, "total([5]) == 5"}} {
		w.write("cart.py", commit[1])
		w.write("test_cart.py", testOf("cart", commit[2]))
		w.commit(commit[0])
	}
	models := api.List{"cheap", "strong", "unpriced", twin}
	dry := w.bench(api.BenchArgs{Models: models, DryRun: true})
	p := w.open("runs/" + dry)
	p.see(".notice.info", "called no model. A bench would try: cheap, strong, unpriced, "+twin)
	p.see("#tasks", "Count "+hostile)

	p.visit("runs/" + w.bench(api.BenchArgs{Models: models, Prior: dry}))
	p.see("#bench tr", "strong1 of 1")
	p.see("#bench tr", twin+"0 of 1")
	p.see("#bench .hint", "cost is unknown: unpriced")
	p.count(".plot .marker", 2)
	p.see(".plot .marker", "1, 4") // the twins would cover each other
	p.until(`{ const [cheap, strong] = [...document.querySelectorAll('.plot .marker')].map((e) => e.getBoundingClientRect());
		strong.x > cheap.x && strong.y < cheap.y }`)
	p.see(".trial", twin+" Accepted but wrong Fails: test_cart.py")
	p.inspect("bench")

	// A trial worked on a copy that is gone, so its patch cannot be applied.
	p.focus("#tasks a")
	p.enter()
	p.see(".facts a", "Bench of")
	p.see("#changes .added", "# checked")
	p.count(".heading button", 0)
	p.inspect("trial")
}
