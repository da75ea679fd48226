//go:build toolchains

package web_test

import (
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

func TestARunShowsItsReasonItsRedTestsAndItsIndependentTests(t *testing.T) {
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		switch {
		case strings.HasPrefix(r.System, "You write independent tests") && len(r.Messages) == 1:
			return uses("write_test", object{"path": "test_<b>.py", "content": testOf("cart", "total([5]) == 5")})
		case r.Model == "critic":
			return scripted.Reply{Text: encode(object{"pass": true, "issues": []object{{"text": "Note " + hostile, "severity": "minor"}}})}
		}
		return writes(r, "cart.py", mended, "The old failure is outside my task.")
	})
	w.write("cart.py", original)
	w.write("test_old.py", testOf("cart", "False"))
	red := `printf '1..1\nnot ok 1 - <b>old</b>\n'; exit 1`
	arguments := object{"task": "Count every price.", "files": "cart.py", "commands": []string{unittest}, "apply": "never"}
	arguments["knownFailures"] = []string{"*"}
	p := w.open("runs/" + w.call("team_delegate", arguments))
	p.see("#result .level.good", "Proven by independent tests")
	p.see("#result .failing", "test_old")
	p.see("#result .issues", "Note "+hostile)
	p.see("#independent .facts", "Failed before, pass now1")
	p.see("#independent summary", "test_<b>.py")
	p.see("#independent .added", "# "+hostile)
	p.inspect("independent")

	w.configure(team + "settings: {qualityRetries: 0, mainModelId: cheap}\n")
	p.visit("runs/" + w.call("team_delegate", object{"task": "Count.", "files": "cart.py", "commands": []string{"grep -q 'sum(prices)' cart.py", red}}))
	p.see("#result .level.warn .reason", "")
	p.see("#result .failing", "<b>old</b>")
	p.inspect("reason")
}

func TestABenchShowsItsTableAndItsPlot(t *testing.T) {
	w := newWorld(t, team+"settings: {qualityRetries: 0, independentTests: false}\n", func(r scripted.Request) scripted.Reply {
		switch r.Model {
		case "critic":
			return scripted.Reply{Text: passes}
		case "strong":
			return writes(r, "cart.py", mended, "Done.")
		}
		return writes(r, "cart.py", "# checked\n"+original, "Done.")
	})
	git := func(arguments ...string) {
		w.must(exec.Command("git", append([]string{"-C", w.workspace, "-c", "user.name=t", "-c", "user.email=t@example.com"}, arguments...)...).Run())
	}
	git("init")
	for _, commit := range [][3]string{{"Begin", original, "total([]) == 0"}, {"Count " + hostile, mended, "total([5]) == 5"}} {
		w.write("cart.py", commit[1])
		w.write("test_cart.py", testOf("cart", commit[2]))
		git("add", ".")
		git("commit", "-m", commit[0])
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	arguments := encode(api.BenchArgs{Models: api.List{"cheap", "strong", "unpriced"}, Commands: api.List{unittest}})
	if reply := w.other.Call(t.Context(), engine.Request{Tool: api.BenchTool, Arguments: []byte(arguments), AsUser: true, Wait: new(engine.ToTheEnd)}); reply.IsError {
		t.Fatal(reply.Text)
	}
	p := w.open("runs?tool=bench")
	p.click(".runs a", "")
	p.see("#bench tr", "strong1 of 1")
	p.see("#bench tr", "cheap0 of 1")
	p.see("#bench .hint", "cost is unknown: unpriced")
	p.count(".plot .marker", 2)
	p.until(`{ const [cheap, strong] = [...document.querySelectorAll('.plot .marker')].map((e) => e.getBoundingClientRect());
		strong.x > cheap.x && strong.y < cheap.y }`)
	p.see("#tasks", "Count "+hostile)
	p.inspect("bench")
	p.focus("#tasks a")
	p.enter()
	p.see(".facts", "Part of")
}
