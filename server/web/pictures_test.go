package web_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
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

// cartTeam mends the cart in three turns, and has the verifier pass it.
func cartTeam(r scripted.Request) scripted.Reply {
	switch {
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

func TestPicturesOfTheDocs(t *testing.T) {
	if *pictures == "" {
		t.Skip("give -pictures a folder")
	}
	w := newWorld(t, team, cartTeam)
	w.write("cart.py", original)
	w.write("test_cart.py", cartTests)
	p := w.open("runs/" + w.call("team_delegate", object{"task": "Fix the cart's total", "files": "cart.py", "commands": "python3 -m unittest", "apply": "never"}))
	take := func(name string, height int64, top string) {
		p.do(chromedp.EmulateViewport(1280, height))
		// The scratch folders have long, random names.
		for folder, short := range map[string]string{w.workspace: "~/shop", w.home: "~/.triad"} {
			evaluate[chromedp.Void](p, `for (const { firstChild: text } of document.querySelectorAll('dd, p, li'))
				if (text?.data) text.data = text.data.replace(`+encode(folder)+`, `+encode(short)+`)`)
		}
		evaluate[chromedp.Void](p, `{ document.activeElement.blur(); document.querySelector(`+encode(top)+`).scrollIntoView() }`)
		if text := evaluate[string](p, "document.body.innerText"); strings.Contains(text, os.TempDir()) {
			t.Errorf("%s shows a scratch folder:\n%s", name, text)
		}
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		p.must(err)
		p.must(os.WriteFile(filepath.Join(*pictures, name+".png"), picture, 0o600))
	}
	p.see(".level.good", "Proven by your tests")
	take("run", 1284, "body")
	p.click(".box", "cheap")
	p.click(".call summary", "edit")
	take("transcript", 1000, "#diagram")

	p.goTo("pipeline")
	p.click(".switches .square", "")
	p.click("button", "中文")
	p.click(".box", "review")
	take("pipeline", 900, "body")
}
