package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
)

// followUp returns the job that goes on from an outcome, by way of JSON, at a place of its own.
func (w *world) followUp(job agent.Job, earlier agent.Result, text string) agent.Job {
	stored, err := json.Marshal(earlier.Conversation)
	w.must(err)
	w.must(json.Unmarshal(stored, &job.Continue))
	job.Base, job.FollowUp, job.Brief = earlier.Changes, text, job.Brief+" "+text
	w.place += "-next"
	return job
}

func TestAFollowUpRepeatsTheRequestBeforeIt(t *testing.T) {
	for name, ending := range map[string]scripted.Reply{"text": says("Mended."), "report": calls(reportOK)} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, []scripted.Reply{calls(readCalc), calls(mendCalc), ending}, func(w *world) {
				job := worker()
				job.MayGiveUp, job.MaxSteps = true, 3
				first := w.expect(job, agent.Completed, 3)
				if replayed := w.expect(job, agent.Completed, 3); !reflect.DeepEqual(replayed.Conversation, first.Conversation) {
					w.Error("a resume built another conversation")
				}
				second := w.expect(w.followUp(job, first, "Add a docstring."), agent.Completed, 4)
				before, after := w.request(2), w.request(3)
				if !second.Continued || after.System != before.System || !reflect.DeepEqual(after.Messages[:len(before.Messages)], before.Messages) {
					w.Errorf("the request does not start with the one before it:\n%+v\n%+v", before.Messages, after.Messages)
				}
				last := after.Messages[len(after.Messages)-1].Text
				w.has(last, "Add a docstring.")
				w.lacks(last, "have changed")
				w.changed(second, "calc.py", newCalc)
			})
		})
	}
}

func TestAFollowUpStartsAfreshWhereItCannotGoOn(t *testing.T) {
	for name, alter := range map[string]func(*world, *agent.Job){
		"model":  func(_ *world, job *agent.Job) { job.ModelID = "spare" },
		"system": func(_ *world, job *agent.Job) { job.System = "You test code." },
		"tools":  func(_ *world, job *agent.Job) { job.Tools = job.Tools[1:] },
		"context": func(w *world, job *agent.Job) {
			w.configure(adapters.OpenAI, "{contextTokens: 4000}")
			job.Continue.Size.Tokens = 3500
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(calls(mendCalc), says("Mended.")))
			job := w.followUp(worker(), w.expect(worker(), agent.Completed, 2), "Again.")
			alter(w, &job)
			if outcome := w.expect(job, agent.Completed, 3); outcome.Continued || len(w.request(2).Messages) != 1 {
				t.Error("the conversation went on")
			}
			w.has(w.request(2).Messages[0].Text, "Mend add. Again.")
		})
	}
}

func TestAQuestionGoesOnWithoutToolsUntilItIsTooLong(t *testing.T) {
	w := newWorld(t, inTurn(says("Four."), tooLong, says("Five.")))
	job := agent.Job{ModelID: "cheap", Brief: "Two and two?", MaxSteps: 1}
	outcome := w.expect(w.followUp(job, w.expect(job, agent.Completed, 1), "And one more?"), agent.Completed, 3)
	if went := w.request(1).Messages; len(went) != 3 || went[1].Text != "Four." || went[2].Text != "And one more?" {
		t.Errorf("the follow-up was sent as %+v", went)
	}
	if fresh := w.request(2).Messages; outcome.Continued || len(fresh) != 1 || fresh[0].Text != "Two and two? And one more?" {
		t.Errorf("the fresh start was sent as %+v", fresh)
	}
}

func TestAFollowUpCannotWriteOverTheUsersEditFromMemory(t *testing.T) {
	rewrite := call("write", "path", "notes.txt", "content", "mine\n")
	readNotes := call("read", "path", "./notes.txt")
	w := newWorld(t, inTurn(calls(readNotes, mendCalc), says("Mended."), calls(rewrite, readNotes, rewrite), says("Noted.")))
	w.write("notes.txt", "old\n")
	job := w.followUp(worker("notes.txt"), w.expect(worker("notes.txt"), agent.Completed, 2), "Again.")
	w.write("notes.txt", "new\n")
	w.expect(job, agent.Completed, 4)
	w.has(w.request(2).Last(), "rely on them: notes.txt.")
	for i, want := range []string{"Read it first", "new", "Wrote"} {
		w.has(w.results(3)[i].Text, want)
	}
}

func checking(check agent.CheckFunc) agent.Job {
	job := worker()
	job.Tools, job.Commands, job.Check = append(job.Tools, "check"), []string{"pytest", "ruff check"}, check
	return job
}

func TestCheckSeesTheChangeAndMayFormatIt(t *testing.T) {
	w := newWorld(t, inTurn(calls(mendCalc, call("check", "command", "2"), readCalc, call("check", "command", "3")), says("Mended.")))
	job := checking(func(_ context.Context, _ run.Scope, changes workspace.Changeset, command int) (string, workspace.Changeset, error) {
		if command != 2 || string(changes[0].New) != newCalc {
			t.Errorf("command %d was run on %q", command, changes[0].New)
		}
		formatted := changes[0]
		formatted.New = []byte(newCalc + "# formatted\n")
		return "ruff passed", workspace.Changeset{formatted, {Path: "stray.txt", New: []byte("x")}}, nil
	})
	for range 2 { // the second is a resume
		w.changed(w.expect(job, agent.Completed, 2), "calc.py", newCalc+"# formatted\n")
	}
	w.has(w.request(0).System, "2. ruff check")
	for i, want := range []string{"Edited", "ruff passed", "# formatted", "from 1 to 2"} {
		w.has(w.results(1)[i].Text, want)
	}
}

func TestCheckHasTenCallsAndItsErrorStopsTheRun(t *testing.T) {
	w := newWorld(t, inTurn(calls(slices.Repeat([]adapters.ToolCall{call("check")}, 11)...), says("Nothing to do.")))
	ran, outage := 0, errors.New("the disk is full")
	job := checking(func(context.Context, run.Scope, workspace.Changeset, int) (string, workspace.Changeset, error) {
		ran++
		return "passed", nil, outage
	})
	if _, err := w.run(t.Context(), job); !errors.Is(err, outage) {
		t.Fatalf("got %v", err)
	}
	ran, outage = 0, nil
	w.expect(job, agent.Completed, 2)
	if last := w.results(1)[10]; ran != 10 || !strings.Contains(last.Text, "all 10") {
		t.Errorf("check ran %d times, and then said %q", ran, last.Text)
	}
}

func TestAWorkerMayGiveUp(t *testing.T) {
	const reason = "The test contradicts the task."
	for name, replies := range map[string][]scripted.Reply{
		"by the tool":   {calls(call("report", "status", "blocked", "summary", reason))},
		"in JSON":       {says(`{"status": "blocked", "summary": "` + reason + `"}`)},
		"without tools": {noTools, says("**BLOCKED:** " + reason)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, inTurn(replies...))
			job := worker("test_calc.py")
			job.MayGiveUp = true
			report := w.expect(job, agent.Completed, len(replies)).Report
			if report == nil || report.Status != agent.Blocked || report.Summary != reason {
				t.Errorf("got the report %+v", report)
			}
			w.has(w.request(len(replies)-1).System, "Giving up is better than bending a test")
		})
	}
}

func TestNothingMoreToChangeEndsAFollowUpThatStartedAfresh(t *testing.T) {
	w := newWorld(t, inTurn(calls(mendCalc), says("Mended."), says("Nothing more to change.")))
	job := checking(nil)
	job = w.followUp(job, w.expect(job, agent.Completed, 2), "Anything else?")
	job.Continue, job.FixCommands = nil, []string{"ruff format"}
	w.has(w.expect(job, agent.Completed, 3).Output, "Nothing more")
	w.has(w.request(2).System, "ruff format", "You cannot run anything")
}
