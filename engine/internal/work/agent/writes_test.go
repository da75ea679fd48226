package agent_test

import (
	"fmt"
	"testing"

	"triad/adapters"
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
