package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/work/agent"
)

func TestDamagingWritesAreRefusedWithAdvice(t *testing.T) {
	const long = oldCalc + "\ndef one():\n    return 1\n"
	bad := []struct {
		call   adapters.ToolCall
		advice string
	}{
		{call("write", "path", "calc.py", "content", newCalc+"# ... rest of the file remains unchanged ...\n"), "stands in"},
		{call("write", "path", "calc.py", "content", "1\tdef add(a, b):\n2\t    return a + b\n"), "numbers"},
		{call("write", "path", "calc.py", "content", `def add(a, b):\n    return a + b\n`), "line breaks"},
		{call("write", "path", "calc.py", "content", "x = 1\n", "append", "true"), "cannot append"},
		{call("write", "path", "calc.py", "content", "x = 1\n", "mode", "append"), "cannot append"},
		{call("write", "path", "calc.py", "content", "x = 1\n", "start_line", "2", "end_line", "2"), "only a whole file"},
		{call("delete", "path", "calc.py", "line", "2"), "only a whole file"},
		{call("edit", "path", "calc.py", "old", long, "new", newCalc+"# ... existing code ...\n"), "stands in"},
		{call("edit", "path", "calc.py", "old", "return a - b", "new", `c = a + b\n    return c`), "line breaks"},
		{call("replace", "old", "return", "new", `pass\n    return`), "line breaks"},
	}
	turn := calls()
	for _, b := range bad {
		turn.ToolCalls = append(turn.ToolCalls, b.call)
	}
	w := newWorld(t, inTurn(turn, says("Done.")))
	w.write("calc.py", long)
	job := worker()
	job.Tools = append(job.Tools, "replace")
	w.changed(w.expect(job, agent.Completed, 2))
	for i, b := range bad {
		w.has(w.results(1)[i].Text, b.advice)
	}
}

func TestDeletingAFileFirstDoesNotLetDamageThrough(t *testing.T) {
	w := newWorld(t, inTurn(calls(
		call("delete", "path", "calc.py"),
		call("write", "path", "calc.py", "content", "# ... existing code ...\n"),
		call("write", "path", "calc.py", "content", newCalc, "mode", "rewrite", "start_line", ""),
	), says("Done.")))
	w.changed(w.expect(worker(), agent.Completed, 2), "calc.py", newCalc)
	w.has(w.results(1)[1].Text, "stands in")
}

func TestAFileThatTheUserHasEditedIsNotDeletedUnread(t *testing.T) {
	w := newWorld(t, inTurn(calls(readCalc), says("Read."), calls(call("delete", "path", "calc.py")), says("Done.")))
	job := w.followUp(worker(), w.expect(worker(), agent.Completed, 2), "Again.")
	w.write("calc.py", newCalc)
	w.changed(w.expect(job, agent.Completed, 4))
	w.has(w.results(3)[0].Text, "Read it first")
}

func TestWholeFileModeIsGuardedToo(t *testing.T) {
	w := withoutTools(t, says(fenced("", `def add(a, b):\n    return a + b`+"\n")), says(fenced("", "1\tdef add(a, b):\n2\t    return a + b\n")))
	w.has(w.expect(worker(), agent.Malformed, 1).Complaint, "line breaks")
	w.place = "again"
	w.changed(w.expect(worker(), agent.Completed, 2), "calc.py", newCalc)
}

func TestReplaceAndMoveSurviveAResume(t *testing.T) {
	w := newWorld(t, inTurn(calls(
		call("replace", "old", "add", "new", "plus"),
		call("replace", "file_path", "use0.py", "old_string", "1", "new_string", "2"),
		adapters.ToolCall{Name: "edit", Arguments: `{"path": "use1.py", "old": "1", "new": "3", "replace_all": true}`},
		call("move", "path", "calc.py", "to", "sums.py"),
	), says("Renamed.")))
	for i := range 3 {
		w.write(fmt.Sprintf("use%d.py", i), "add(1, 1)\n")
	}
	job := worker()
	job.Tools, job.May.Patterns = append(job.Tools, "replace", "move"), []string{"*.py"}
	outcome := w.expect(job, agent.Completed, 2)
	w.changed(outcome, "calc.py", "", "sums.py", "def plus(a, b):\n    return a - b\n",
		"use0.py", "plus(2, 2)\n", "use1.py", "plus(3, 3)\n", "use2.py", "plus(1, 1)\n")
	w.replays(job, outcome)
}

// longCalc has more lines than one read shows, most of them equal.
var longCalc = oldCalc + strings.Repeat("print('one of many lines')\n", 1500)

func TestAWriteNeverLosesLinesThatWereNotShown(t *testing.T) {
	page := newCalc + strings.Repeat("print('one of many lines')\n", 1000)
	writePage, deleteCalc := call("write", "path", "calc.py", "content", page), call("delete", "path", "calc.py")
	for name, replies := range map[string][]scripted.Reply{
		"a page":        {calls(readCalc), calls(writePage)},
		"an offset":     {calls(call("read", "path", "./calc.py", "offset", "1400")), calls(writePage)},
		"a delete":      {calls(readCalc), calls(deleteCalc)},
		"deleted first": {calls(readCalc), calls(deleteCalc), calls(deleteCalc, writePage)},
		"moved over":    {calls(readCalc, deleteCalc, deleteCalc), calls(call("write", "path", "b.py", "content", page), call("move", "path", "b.py", "to", "calc.py"))},
		"moved first":   {calls(readCalc), calls(call("move", "path", "calc.py", "to", "b.py"), call("write", "path", "b.py", "content", page))},
		"a fresh start": {calls(readCalc, call("read", "path", "calc.py", "offset", "900")), tooLong, calls(writePage)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(append(replies, says("Done."))...))
			w.write("calc.py", longCalc)
			job := worker("b.py")
			job.Tools = append(job.Tools, "move")
			w.expect(job, agent.Completed, len(replies)+1)
			results := w.results(len(replies))
			w.has(results[len(results)-1].Text, "that you have not seen would be lost")
		})
	}
}

func TestAReadThatWasCutToFitIsOnlyAPartEvenInAFollowUp(t *testing.T) {
	w := newWorld(t, inTurn(calls(readCalc), says("Read."), calls(call("write", "path", "calc.py", "content", newCalc)), says("Done.")))
	w.configure(adapters.OpenAI, "{contextTokens: 12000}")
	w.write("calc.py", longCalc[:15_000])
	w.changed(w.expect(w.followUp(worker(), w.expect(worker(), agent.Completed, 2), "Mend it."), agent.Completed, 4))
	w.has(w.results(3)[0].Text, "would be lost")
}

func TestAFileIsWrittenWholeIfAllOrNoneOfItWasRead(t *testing.T) {
	for name, first := range map[string]scripted.Reply{
		"all":  calls(readCalc, call("read", "path", "calc.py", "offset", "900")),
		"none": calls(call("glob", "pattern", "*")),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(first, calls(call("write", "path", "calc.py", "content", newCalc), call("write", "path", "b.py", "content", "b")), says("Done.")))
			w.write("calc.py", longCalc)
			for range 2 { // the second is a resume
				outcome := w.expect(worker("b.py"), agent.Completed, 3)
				w.changed(outcome, "calc.py", newCalc, "b.py", "b")
				if !slices.Equal(outcome.Rewritten, []string{"calc.py"}) {
					t.Errorf("rewritten: %q, want only calc.py", outcome.Rewritten)
				}
			}
		})
	}
}

func TestAGeneratedFileIsEditedOnlyIfItIsNamed(t *testing.T) {
	const header = "# Code generated by x. DO NOT EDIT.\n"
	w := newWorld(t, inTurn(calls(
		call("edit", "path", "gen.py", "old", "add", "new", "sum"), call("write", "path", "gen.py", "content", "x"),
		call("replace", "old", "add", "new", "plus"),
	), says("Done.")))
	w.write("gen.py", header+"add\n")
	w.write("gen.txt", header+"add\n")
	job := worker("gen.py", "gen.txt")
	job.Tools, job.May.Patterns = append(job.Tools, "replace"), []string{"*.py"}
	w.changed(w.expect(job, agent.Completed, 2), "calc.py", strings.Replace(oldCalc, "add", "plus", 1), "gen.txt", header+"plus\n")
	for _, result := range w.results(1) {
		w.has(result.Text, "gen.py was left alone", "fixCommands")
	}
}
