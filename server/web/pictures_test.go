package web_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
	"triad/engine/api"
)

var pictures = flag.String("pictures", "", "make the pictures of the docs in this `folder`")

const cartTests = `import unittest
from cart import total

class Cart(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_counts_the_first_price(self):
        self.assertEqual(total([3, 4]), 7)

    def test_one_item(self):
        self.assertEqual(total([5]), 5)
`

const independentTest = `import unittest
from cart import total

class Total(unittest.TestCase):
    def test_a_refund_comes_first(self):
        self.assertEqual(total([-2, 10]), 8)
`

// cartTeam mends the cart in three turns, and has the verifier pass it.
func cartTeam(r scripted.Request) scripted.Reply {
	switch {
	case slices.Contains(r.Tools, "write_test") && len(r.Messages) == 1:
		return uses("write_test", object{"path": "test_total.py", "content": independentTest})
	case r.Model == "critic":
		return scripted.Reply{Text: `{"pass": true, "score": 9, "summary": "Every price counts now. The suppressed warning is only about a name.", "issues": []}`}
	case len(r.Messages) == 1:
		reply := uses("read", object{"path": "test_cart.py"})
		reply.Text = "I will see what the tests expect."
		return reply
	case len(r.Messages) == 3:
		reply := uses("edit", object{"path": "cart.py", "old": "    return sum(prices[1:])", "new": "    all = sum(prices)  # noqa: A001\n    return all"})
		reply.Text = "The slice drops the first price."
		return reply
	}
	return scripted.Reply{Text: "The slice dropped the first price. The sum now covers the whole list."}
}

func pictureWorld(t *testing.T, config string, answer script) *world {
	if *pictures == "" {
		t.Skip("give -pictures a folder")
	}
	t.Parallel()
	return pythonWorld(t, config, answer)
}

// take saves the page from the top of one element to the bottom of another.
func (p *tab) take(name, first, last string) {
	// The scratch folders have long, random names.
	for folder, short := range map[string]string{p.workspace: "~/shop", p.home: "~/.triad", " in " + filepath.Base(p.workspace): " in shop"} {
		evaluate[chromedp.Void](p, `for (const { firstChild: text } of document.querySelectorAll('h1, dd, p, li'))
			if (text?.data) text.data = text.data.replace(`+encode(folder)+`, `+encode(short)+`)`)
	}
	height := evaluate[int64](p, `Math.ceil(document.querySelector(`+encode(last)+`).getBoundingClientRect().bottom
		- document.querySelector(`+encode(first)+`).getBoundingClientRect().top)`)
	p.resize(1280, height+16)
	evaluate[chromedp.Void](p, `{ document.activeElement.blur(); document.querySelector(`+encode(first)+`).scrollIntoView() }`)
	if text := evaluate[string](p, "document.body.innerText"); strings.Contains(text, os.TempDir()) {
		p.Errorf("%s shows a scratch folder:\n%s", name, text)
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.must(err)
	p.must(os.WriteFile(filepath.Join(*pictures, name+".png"), picture, 0o600))
}

func TestPicturesOfARunAndThePipeline(t *testing.T) {
	needBrowser(t)
	w := pictureWorld(t, team, cartTeam)
	w.write("cart.py", original)
	w.write("test_cart.py", cartTests)
	arguments := object{"task": "Fix the cart's total", "files": "cart.py", "commands": unittest, "apply": "never"}
	p := w.open("runs/" + w.call("team_delegate", arguments))
	p.see(".level.good", "Proven by your tests")
	p.take("run", "body", "#independent")
	p.click(".box", "cheap")
	p.click(".call summary", "edit")
	p.take("transcript", "#diagram", ".turns")

	p.goTo("pipeline")
	p.resize(1280, 800)
	p.click(".switches .square", "")
	p.click("button", "中文")
	p.click(".box", "review")
	p.take("pipeline", "body", "form")
}

func TestPicturesOfABatch(t *testing.T) {
	needBrowser(t)
	w := pictureWorld(t, team, wordWorker("currencies.words"))
	w.write("currencies.words", "USD\nEUR\nGBP\nCHF\n")
	add := func(id, code, place string, after ...string) object {
		return object{"id": id, "task": "Put " + code + " after " + place + ".", "commands": "grep -qx " + code + " *.words", "after": after}
	}
	tasks := []object{add("yuan", "CNY", "USD"), add("yen", "JPY", "USD"), add("offshore-yuan", "CNH", "CHF", "yuan")}
	p := w.open("runs/" + w.call("team_delegate", object{"task": "Accept three more currencies", "files": "*.words", "tasks": tasks}))
	p.see(".level.good", "3 of 3")
	p.take("batch", "body", "#tasks")
}

func TestPicturesOfABench(t *testing.T) {
	needBrowser(t)
	fixes := []string{"tax", "discount", "shipping", "refund"}
	right := map[string][]string{"cheap": fixes[:2], "middle": fixes[:3], "strong": fixes}
	middle := "  - {id: middle, endpoint: local, model: middle, inputPrice: 2, outputPrice: 6}\nlayers:"
	config := strings.Replace(team, "layers:", middle, 1) + "settings: {qualityRetries: 0, independentTests: false}\n"
	w := pictureWorld(t, config, func(r scripted.Request) scripted.Reply {
		if r.Model == "critic" {
			return scripted.Reply{Text: passes}
		}
		name := regexp.MustCompile(`Round the (\w+)`).FindStringSubmatch(r.Prompt())[1]
		if slices.Contains(right[r.Model], name) {
			return writes(r, name+".py", "rounded = round\n", "Done.")
		}
		return writes(r, name+".py", "rounded = int\n", "Done.")
	})
	for _, name := range fixes {
		w.write(name+".py", "rounded = float\n")
	}
	w.write("test_tax.py", testOf("tax", "rounded(1) == 1"))
	w.commit("Begin")
	for _, name := range fixes {
		w.write(name+".py", "rounded = round\n")
		w.write("test_"+name+".py", testOf(name, "rounded(1.6) == 2"))
		w.commit("Round the " + name)
	}
	p := w.open("runs/" + w.bench(api.BenchArgs{Models: api.List{"cheap", "middle", "strong"}, Tasks: len(fixes)}))
	p.count(".plot .marker", 3)
	p.take("bench", "body", "#bench")
}
