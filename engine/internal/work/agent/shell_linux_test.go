package agent_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/text/redact"
	"triad/engine/internal/work/agent"
)

func (w *world) withShell() agent.Job {
	job := worker()
	job.Tools, job.May.Patterns = append(job.Tools, "shell"), []string{"*.py", "*.json"}
	job.Shell = &sandbox.Options{Home: w.home}
	if !sandbox.Probe(w.Context(), *job.Shell).KeepsAllPromises() {
		w.Skip("the shell needs a sandbox that keeps all three promises")
	}
	return job
}

func shell(command string) adapters.ToolCall { return call("shell", "command", command) }

func TestTheShellSeesTheChangeAndItsEditsJoinIt(t *testing.T) {
	w := newWorld(t, inTurn(calls(
		mendCalc, shell("cat calc.py .env; echo $RANDOM > new.py; echo x > stray.txt; seq 100000; exit 3"), call("read", "path", "new.py"),
	), says("Mended.")))
	w.write(".env", "PASSWORD=never-to-be-seen\n")
	job := w.withShell()
	outcome := w.expect(job, agent.Completed, 2)
	said := w.results(1)[1].Text
	w.has(said, "Exit status 3", "a + b", "100000", "joined your change: new.py", "dropped: stray.txt")
	w.lacks(said+w.request(0).System, "never-to-be-seen", "cannot run")
	if len(said) > 17_000 || !slices.Equal(outcome.Changes.Paths(), []string{"calc.py", "new.py"}) {
		t.Errorf("want a bounded output and two files; got %d bytes and %q", len(said), outcome.Changes.Paths())
	}
	w.replays(job, outcome)
}

func TestADataFileThatTheShellBreaksFailsTheJob(t *testing.T) {
	w := newWorld(t, inTurn(calls(shell("echo , >> a.json")), says("Done.")))
	w.write("a.json", "{}\n")
	w.has(w.expect(w.withShell(), agent.Malformed, 2).Complaint, "a.json", "no longer valid JSON")
}

func TestWipedWorkIsToldFromOrdinaryEdits(t *testing.T) {
	const users = "\ndef mine():\n    return 'uncommitted'\n"
	for command, want := range map[string]string{
		"rm draft.py": "draft.py",
		"git show HEAD:calc.py | sed 's/a - b/a + b/' > calc.py":         "calc.py",
		"sed -i 's/a - b/a + b/; s/uncommitted/new/' calc.py; rm old.py": "",
		"mv draft.py final.py":  "",
		"rm __init__.py":        "__init__.py",
		"echo other > notes.py": "notes.py",
	} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t, inTurn(calls(shell(command)), says("Done.")))
			job := w.withShell()
			w.write("old.py", "committed\n")
			commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm first")
			commit.Dir = w.root
			w.must(commit.Run())
			w.write("calc.py", oldCalc+users)
			w.write("draft.py", "untracked\n")
			w.write("notes.py", "my\nnotes\n")
			w.write("__init__.py", "")
			outcome := w.expect(job, agent.Completed, 2)
			w.has(w.results(1)[0].Text, "Exit status 0", "joined your change")
			if got := strings.Join(outcome.Wiped, " "); got != want {
				t.Errorf("wiped %q, want %q", got, want)
			}
		})
	}
}

func TestAKeySurvivesARewriteThroughTheShell(t *testing.T) {
	const key = "sk-test-0123456789abcdefghij"
	w := newWorld(t, func(r scripted.Request) scripted.Reply {
		switch len(r.Messages) {
		case 1:
			return calls(shell("cat calc.py"))
		case 3:
			return calls(shell("echo '" + redact.Markers(r.Last())[0] + " # kept' > calc.py"))
		}
		return says("Done.")
	})
	w.dispatcher.Keys.Remember(key)
	w.write("calc.py", key+"\n")
	w.changed(w.expect(w.withShell(), agent.Completed, 3), "calc.py", key+" # kept\n")
	w.lacks(string(w.request(2).Body), key)
}

func TestARedirectionIsHeldToTheRulesOfWrite(t *testing.T) {
	w := newWorld(t, inTurn(calls(readCalc), calls(shell("echo page > ./calc.py; echo new >b.py; echo more >> c.py")), says("Done.")))
	w.write("calc.py", longCalc)
	w.write("b.py", "old\n")
	w.write("c.py", "old\n")
	outcome := w.expect(w.withShell(), agent.Completed, 3)
	w.changed(outcome, "b.py", "new\n", "c.py", "old\nmore\n")
	w.has(w.results(2)[0].Text, "would be lost")
	if !slices.Equal(outcome.Rewritten, []string{"b.py"}) {
		t.Errorf("rewritten: %q, want only b.py", outcome.Rewritten)
	}
}

func TestTheShellLosesNoLinesThatWereNotShown(t *testing.T) {
	rewrite := call("write", "path", "calc.py", "content", "page\n")
	for name, turns := range map[string][2]adapters.ToolCall{
		"read, and then moved over": {readCalc, shell("echo page > /tmp/new; mv /tmp/new calc.py")},
		"printed in part":           {shell("head -n 3 calc.py"), rewrite},
		"printed, and clipped":      {shell("cat -n ./calc.py"), rewrite},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(calls(turns[0]), calls(turns[1]), says("Done.")))
			w.write("calc.py", longCalc)
			w.changed(w.expect(w.withShell(), agent.Completed, 3))
			w.has(w.results(2)[0].Text, "would be lost")
		})
	}
}

func TestAFileThatTheShellPrintedWholeMayBeWritten(t *testing.T) {
	w := newWorld(t, inTurn(calls(shell("cat calc.py")), calls(call("write", "path", "calc.py", "content", "x\n")), says("Done.")))
	w.changed(w.expect(w.withShell(), agent.Completed, 3), "calc.py", "x\n")
}

func TestAFileThatTheShellShortensCountsAsRewritten(t *testing.T) {
	w := newWorld(t, inTurn(calls(shell("sed -i 1d b.py; sed -i s/a/z/ c.py")), says("Done.")))
	w.write("b.py", "a\nb\n")
	w.write("c.py", "a\nb\n")
	if got := w.expect(w.withShell(), agent.Completed, 2).Rewritten; !slices.Equal(got, []string{"b.py"}) {
		t.Errorf("rewritten: %q, want only b.py", got)
	}
}

func TestTheShellMayRegenerateAFileButNotEditIt(t *testing.T) {
	const header = "# Code generated by gen. DO NOT EDIT.\n"
	w := newWorld(t, inTurn(calls(shell("sed -i 's/1/2/;s/y/z/' a.py"), shell("sed -i s/1/2/ in.txt && cp in.txt b.py")), says("Done.")))
	for _, file := range []string{"a.py", "b.py", "in.txt"} {
		w.write(file, header+"x = 1\n")
	}
	w.changed(w.expect(w.withShell(), agent.Completed, 2), "b.py", header+"x = 2\n")
	w.has(w.results(1)[0].Text, "a.py was left alone", "fixCommands")
}
