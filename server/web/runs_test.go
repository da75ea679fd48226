package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"triad/adapters/scripted"
)

const markup = `<img src=x onerror="document.title='hacked'"><b>bold</b>`

// held answers the critic only with what the test sends, and so holds a run at its review.
func held(verdicts chan string) script {
	return func(r scripted.Request) scripted.Reply {
		if r.Model != "critic" {
			return scripted.Reply{Text: markup}
		}
		select {
		case verdict := <-verdicts:
			return scripted.Reply{Text: verdict}
		case <-r.Context.Done():
			return scripted.Reply{}
		}
	}
}

func TestARunOfAnotherEngineIsWatchedLive(t *testing.T) {
	t.Parallel()
	verdicts := make(chan string, 2)
	w := newWorld(t, team, held(verdicts))
	p := w.open("runs")
	p.see(".empty", "No runs yet")
	w.background("tri_run", object{"task": "Title " + markup})
	p.click(".runs a", "running")
	p.see("h1", "<img src=x")
	p.click(`.box[data-tone="live"]`, "review")
	p.count(".box", 3)

	verdicts <- encode(object{"pass": false, "score": 3, "issues": []string{"Issue " + markup}})
	p.see("#detail .issues", "Issue "+markup)
	p.see("#detail td", "critic")
	p.count(".box", 5)
	p.count(".arrow.rework", 1)
	p.press(kb.Escape)
	p.until(`document.activeElement.matches('.box[data-tone="bad"]')`)
	p.press(kb.Tab)
	p.enter()
	p.see("#detail .prose", markup)

	verdicts <- passes
	p.see("#standing .good", "pass")
	p.see("#result .prose", markup)
	p.count("main :is(img, b)", 0)

	// The token has left the address, and a reload still gets in.
	p.until(`!location.href.includes('token')`)
	p.reload()
	p.see("#standing .good", "pass")
}

func TestAPanelsFindingSaysWhoMadeItAndWhetherItHolds(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		if r.Model != "critic" {
			return scripted.Reply{Text: passes}
		}
		invented := object{"text": "It divides by zero.", "severity": "blocker", "file": "cart.py", "quote": "total / count"}
		return scripted.Reply{Text: encode(object{"pass": false, "issues": []object{invented}})}
	})
	w.write("cart.py", original)
	p := w.open("runs/" + w.call("tri_review", object{"files": "cart.py", "reviewers": []string{"critic", "strong"}}))
	p.see("#result .issues .badge", "unverified")
	p.see("#result .issues small", "Found by critic")
}

func TestCancelAndResume(t *testing.T) {
	t.Parallel()
	verdicts := make(chan string, 1)
	w := newWorld(t, team, held(verdicts))
	p := w.open("runs")
	w.background("tri_run", object{"task": "Write."})
	p.click(".runs a", "running")
	p.see(`.box[data-tone="live"]`, "review")
	p.click("button", "Cancel run")
	p.agree()
	p.see("#standing", "cancelled")
	p.click("button", "Resume")
	p.see("#standing", "running")
	verdicts <- passes
	p.see("#standing .good", "pass")
}

func TestTheGraphFollowsALiveRun(t *testing.T) {
	t.Parallel()
	verdicts := make(chan string, 2)
	w := newWorld(t, team, held(verdicts))
	p := w.open("runs")
	p.resize(320, 800)
	w.background("tri_run", object{"task": "Write."})
	p.click(".runs a", "running")
	for _, boxes := range []int{3, 5} {
		p.count(".box", boxes)
		p.until(`[...document.querySelectorAll('.box')].at(-1).getBoundingClientRect().right < innerWidth`)
		verdicts <- `{"pass": false, "issues": ["Again."]}`
	}
}

func TestUnknownCostIsNeverShownAsZero(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	w.call("tri_doctor", object{"model": "unpriced"})
	p := w.open("runs")
	p.see(".runs .cost", "unknown")
	p.goTo("spend")
	p.see(".shares li", "local/unpricedunknown")
	p.count(".plot .unknown", 1)
	p.count(".plot .bar", 0)
	if tiles := evaluate[string](p, `document.querySelector('.tiles').textContent`); strings.Contains(tiles, "$0.00") {
		t.Errorf("the totals read %q", tiles)
	}
	w.call("tri_doctor", object{"model": "strong"})
	p.goTo("runs")
	p.goTo("spend")
	p.see(".tile", "+ unknown")
	p.count(".plot .bar", 1)
}
