package web_test

import (
	"fmt"
	"testing"

	"triad/adapters/scripted"
)

func TestAPausedRunLeadsToItsCap(t *testing.T) {
	w := newWorld(t, team+"settings: {runBudget: 0.00001}\n", agreeable)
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
}

func TestACancelSaysWhatItDid(t *testing.T) {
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
	w := newWorld(t, team, agreeable)
	for i := range 25 {
		w.call("tri_run", object{"task": fmt.Sprintf("Task %02d", i), "layers": "draft"})
	}
	p := w.open("runs")
	p.click(".runs a", "Task 00")
	p.until(`document.activeElement.matches('h1') && document.activeElement.textContent === 'Task 00' && scrollY === 0`)
	evaluate[bool](p, `history.back(), true`)
	p.until(`document.activeElement.matches('.runs a') && document.activeElement.textContent.includes('Task 00') && scrollY > 100`)
}
