package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
)

func TestAPausedRunLeadsToItsCap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team+"settings: {runBudget: 0.00001}\n", func(r scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.Prompt(), "Hurry"):
			return scripted.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3600"}}}
		case strings.Contains(r.Prompt(), "Knock"):
			return scripted.Reply{Status: http.StatusUnauthorized}
		case strings.Contains(r.Prompt(), "Linger"):
			<-r.Context.Done()
		}
		return agreeable(r)
	})
	p := w.open("runs/" + w.call("tri_run", object{"task": "Write."}))
	p.click("button", "Resume")
	p.see(".notice.warn", "paused again")
	p.click(".notice a", "Go to Limits")
	p.see("h1", "Limits")

	w.configure(team)
	p.visit("runs/" + w.call("tri_run", object{"task": "Write.", "budget": 0.00002}))
	p.fill("input.budget", "0.00001")
	p.enter()
	p.see("#failure", "Enter a higher amount")
	p.fill("input.budget", "$0.5")
	p.enter()
	p.see("#standing .good", "pass")

	w.configure(team + "settings: {runTimeoutMs: 1}\n")
	p.visit("runs/" + w.call("tri_run", object{"task": "Linger."}))
	p.click(".notice a", "Go to Limits")
	p.holds(field("limits:calls", "runTimeoutMs"), "1")

	// No setting lifts a vendor's limit.
	w.configure(team)
	p.visit("runs/" + w.call("tri_run", object{"task": "Hurry."}))
	p.see(".notice.warn", "resume after")
	p.count(".notice a", 0)

	p.visit("runs/" + w.stopped("tri_run", object{"task": "Knock."}))
	p.click("button", "Resume")
	p.see(".notice.bad", "stopped again")
	p.see(".notice a", "Go to Endpoints")
}

func TestACancelSaysWhatItDid(t *testing.T) {
	t.Parallel()
	verdicts := make(chan string, 1)
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		if r.Model == "cheap" && len(r.Tools) > 0 {
			return writes(r, "a.txt", fmt.Sprint(len(r.Prompt())), "Done.")
		}
		return held(verdicts)(r)
	})
	p := w.open("runs")
	w.background("tri_run", object{"task": "Write."})
	p.click(".runs a", "running")
	p.click("button", "Cancel run")
	verdicts <- encode(object{"pass": true, "score": 9, "summary": "Reads well.", "issues": []string{}})
	p.see("#standing .good", "pass")
	p.agree()
	p.see("#failure", "already ended")

	// A review's box gives its verdict in words.
	p.click(".box", "review")
	p.see("#detail table", "critic")
	p.until(`!document.querySelector('#detail').textContent.includes('"pass"')`)

	p.goTo("runs")
	w.background("team_delegate", object{"task": "Edit.", "files": "a.txt", "commands": "test -f a.txt"})
	p.click(".runs a", "Edit.")
	p.see(`.box[data-tone="live"]`, "critic")
	p.click("button", "Cancel run")
	p.agree()
	p.see("#standing", "cancelled")
	p.see("#result .issues .badge", "cancelled")
	p.count("#result .badge.bad", 0)
}

func TestOpeningARunAndGoingBackKeepsThePlace(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	for i := range 25 {
		w.call("tri_run", object{"task": fmt.Sprintf("Task %02d", i), "layers": "draft"})
	}
	p := w.open("runs")
	p.click(".runs a", "Task 00")
	p.until(`document.activeElement.matches('h1') && document.activeElement.textContent === 'Task 00' && scrollY === 0`)
	evaluate[bool](p, `history.back(), true`)
	p.until(`document.activeElement.matches('.runs a') && document.activeElement.textContent.includes('Task 00') && scrollY > 100`)

	// Back from another screen finds the place too, while a link starts at the top.
	evaluate[chromedp.Void](p, `document.querySelector('nav a[href="#/spend"]').click()`)
	p.until(`document.activeElement.textContent === 'Spend' && scrollY === 0`)
	evaluate[chromedp.Void](p, "history.back()")
	p.until(`document.querySelector('.runs') && scrollY > 100`)
}

func TestNoBoxShowsRawJSON(t *testing.T) {
	t.Parallel()
	layers := "layers:\n  - {id: pick, kind: route, model: strong, choices: [{model: cheap}, {model: strong}]}\n"
	w := newWorld(t, strings.Replace(team, "layers:\n", layers, 1), func(r scripted.Request) scripted.Reply {
		switch {
		case r.Model == "critic":
			return scripted.Reply{Text: "I read it.\n```json\n" + encode(object{"pass": true, "summary": hostile}) + "\n```"}
		case strings.Contains(r.Prompt(), `"choice"`):
			return scripted.Reply{Text: encode(object{"choice": "cheap", "reason": hostile})}
		}
		return agreeable(r)
	})
	p := w.open("runs/" + w.call("tri_run", object{"task": "Write."}))
	for name, said := range map[string]string{"pick": "cheap\n", "review": "I read it.\n"} {
		p.click(".box", name)
		p.until(`document.querySelector('#detail .prose')?.textContent === ` + encode(said+hostile))
		p.count(".turns", 0)
	}
}
