package web_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
)

const wordsFile = "<b>list<i>.words"

var wordJob = regexp.MustCompile(`Put (\w+) after (\w+)\.`)

// wordWorker does a task such as "Put plum after one.", but never puts the word "nothing".
func wordWorker(file string) script {
	return func(r scripted.Request) scripted.Reply {
		if r.Model == "critic" {
			return scripted.Reply{Text: passes}
		}
		job := wordJob.FindStringSubmatch(r.Messages[0].Text)
		if job[1] == "nothing" || len(r.Messages[len(r.Messages)-1].ToolResults) > 0 {
			return scripted.Reply{Text: "Done."}
		}
		return uses("edit", object{"path": file, "old": job[2] + "\n", "new": job[2] + "\n" + job[1] + "\n"})
	}
}

func put(id, word, place string, after ...string) object {
	task := "Put " + word + " after " + place + ". " + hostile
	return object{"id": id, "task": task, "commands": "grep -qx " + word + " *.words", "after": after}
}

func TestABatchShowsItsTasksAndHowTheyJoined(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const before = "one\ntwo\nthree\nfour\n"
	w := newWorld(t, team+"settings: {mainModelId: cheap}\n", wordWorker(wordsFile))
	w.write(wordsFile, before)
	arguments := object{"task": "Fill the list " + hostile, "files": wordsFile, "tasks": []object{
		put(markup, "plum", "one"), put("pear", "pear", "one"), put("fig", "fig", "four", markup),
		put("idle", "nothing", "two"), put("late", "lime", "two", "idle"),
	}}
	p := w.open("runs/" + w.call("team_delegate", arguments))
	task := func(n string) string { return "#tasks li:nth-child(" + n + ")" }
	p.see("#result .level.warn", "3 of 5 tasks accepted")
	p.see("#patch .good", "in the workspace")
	p.see(task("1")+" strong", markup)
	p.see(task("1"), "Joined at the first try.")
	p.see(task("2")+" .clash", "Try 1 clashed: its edits clash with others in "+wordsFile)
	p.see(task("2"), "Joined after it was redone")
	p.see(task("3"), "Started from the work of: "+markup)
	p.see(task("4")+" .bad", "not accepted")
	p.see(task("4"), "Left out of the combined patch.")
	p.see(task("5")+" .badge", "not started")
	p.see(task("5"), `It starts from task "idle"`)
	p.see("#changes .added", "+pear")
	p.see(`.box[data-tone="bad"]`, "idle")
	p.see(`.box[data-tone="good"]`, "combined patch")
	p.count(".arrow.rework", 1)
	p.inspect("batch")

	// The keyboard reaches a task's own run, and Back returns to the link.
	p.focus(task("4") + " a")
	p.enter()
	p.see("#result .level.warn", "Not accepted")
	p.see(".facts a", "Fill the list "+markup)
	p.inspect("batch-task")
	evaluate[chromedp.Void](p, "history.back()")
	p.until(`document.activeElement.matches('#tasks a') && document.activeElement.textContent === 'idle'`)

	p.click("button", "Undo changes")
	p.agree()
	p.see("#patch", "applied and then undone")
	w.holdsText(wordsFile, before)
	// The patch holds only accepted tasks, so applying it needs no question and no warning.
	p.click("button", "Apply changes")
	p.see("#patch .good", "in the workspace")
	if text := evaluate[string](p, "document.body.innerText"); strings.Contains(text, "applied as asked") {
		t.Errorf("want no warning about an unaccepted change, got:\n%s", text)
	}
	p.click("button", "Undo changes")
	p.agree()
	p.see("#patch", "applied and then undone")
	p.goTo("runs")
	p.count(".runs strong .badge", 5)

	arguments["budget"] = 0.00001
	p.visit("runs/" + w.call("team_delegate", arguments))
	p.see(task("1")+" .badge", "not judged")
	p.see("input.budget", "")
	p.count("#tasks .bad, #result .level", 0)
}
