package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"triad/adapters/scripted"
)

func (w *world) holdsText(name, wanted string) {
	w.Helper()
	if got := w.read(w.workspace, name); got != wanted {
		w.Fatalf("%s holds %q, want %q", name, got, wanted)
	}
}

func TestThePageTellsThePatchsTrueState(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const name, before, after = "<b>notes<i>.txt", "-- old\nkept\n", markup + "\nkept\n"
	w := newWorld(t, team+"roles: [{name: worker, verifierModelId: critic}]\n", func(r scripted.Request) scripted.Reply {
		if r.Model == "critic" {
			return scripted.Reply{Text: passes}
		}
		if len(r.Messages) == 3 {
			return uses("write", object{"path": "new.txt", "content": "new\n"})
		}
		return writes(r, name, after, "Done.")
	})
	w.write(name, before)
	id := w.call("team_delegate", object{"task": "Edit.", "files": []string{name, "new.txt"}, "apply": "never"})
	p := w.open("runs/" + id)
	p.click(".diffstat button", "new.txt")
	p.until(`document.activeElement.matches('summary') && document.activeElement.textContent.includes('new file')`)
	p.see("#changes summary", name)
	p.see("#changes .added", "+"+markup)
	p.see("#changes .removed", "--- old")

	w.write(name, "mine\n")
	p.click("button", "Apply changes")
	p.see("#patch .notice.bad", name)
	p.until(`document.activeElement.id === 'patch'`)
	p.count(".notice.bad", 1)
	p.see("#patch .output", "triad delegate --prior "+id+` "The files have changed`)
	p.inspect("conflict")
	p.count("#standing .good", 0)
	p.goTo("runs")
	p.see(".runs .badge.bad", "conflict")
	p.count(".runs .good", 0)

	// The second click of a double click lands on Undo, which has taken Apply's place.
	w.write(name, before)
	p.click(".runs a", "")
	p.click("button", "Apply changes")
	p.see("#patch .notice.good", "in the workspace")
	p.clickAgain("button", "Undo changes")
	p.count("dialog", 0)
	p.count(".notice.bad", 0)

	p.focus(".heading button")
	p.enter()
	p.see("dialog", "Undo this patch?")
	p.press(kb.Escape)
	p.until(`document.activeElement.textContent === 'Undo changes'`)
	w.holdsText(name, after)

	w.write(name, "mine\n")
	p.enter()
	p.agree()
	p.see("#patch .notice.warn", name)
	p.see("#standing .warn", "partly undone")
	p.count("#standing .good, #result .level.good", 0)
	p.inspect("partly-undone")

	w.write(name, after)
	w.call("tri_job", object{"action": "undo", "runId": id})
	p.see("#patch", "applied and then undone")
	w.holdsText(name, before)
}

func TestANewCapIsOfferedOnlyWhereItHelps(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	id := w.call("tri_run", object{"task": "Write.", "budget": 0.00001})
	p := w.open("runs/" + id)
	p.fill("input.budget", "a lot")
	p.click("button", "Resume")
	p.until(`document.activeElement.id === 'failure'`)

	// The run now pauses at another cap. Neither the old failure nor what was typed may outlive that.
	w.configure(team + "settings: {dailyBudget: 0.00001}\n")
	w.call("tri_job", object{"action": "resume", "runId": id, "budget": 1})
	p.see(".notice.warn", "dailyBudget")
	p.count("input.budget, #failure", 0)
	w.configure(team)
	p.click("button", "Resume")
	p.see("#standing .good", "pass")

	p.visit("runs/" + w.call("tri_run", object{"task": "Write.", "budget": 0.00001}))
	p.fill("input.budget", "1")
	p.click("button", "Resume")
	p.see("#standing .good", "pass")
}

func TestErasingAKeyAsksFirst(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	w.call("tri_config", object{"action": "set-endpoint", "id": "local", "spec": object{"apiKey": apiKey}})
	p := w.open("endpoints")
	p.click(".fold", "")
	p.click("button", "Erase key")
	p.until(`document.activeElement.textContent === 'Go back'`)
	p.inspect("question")
	p.enter()
	p.count("dialog", 0)
	w.contains(w.read(w.home, "keys.json"), "triad.local")

	p.click("button", "Erase key")
	p.agree()
	p.see(".notice.good", "erased")
	p.until(`document.activeElement.closest('[data-card]')`) // the button is gone, and the keyboard is still in its card
	if strings.Contains(w.read(w.home, "keys.json"), "triad.local") {
		t.Error("the key is still stored")
	}
}
