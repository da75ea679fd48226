package agent_test

import (
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent"
)

func fenced(path, text string) string { return path + "\n```python\n" + text + "```\n" }

func withoutTools(t *testing.T, replies ...scripted.Reply) *world {
	w := newWorld(t, inTurn(replies...))
	w.configure(adapters.OpenAI, "{tools: false}")
	return w
}

func TestAModelWithoutToolsRewritesWholeFiles(t *testing.T) {
	answer := says("The sign was wrong.\n" + fenced("calc.py", newCalc) + fenced("新.py", "x = 1\n"))
	onEachWire(t, []scripted.Reply{answer}, func(w *world) {
		w.configure(adapters.Protocol(strings.Split(w.Name(), "/")[1]), "{tools: false}")
		w.write("calc.py", "\uFEFF"+strings.ReplaceAll(oldCalc, "\n", "\r\n"))
		job := staged(worker("./新.py"))
		outcome := w.expect(job, agent.Completed, 1)
		w.changed(outcome, "calc.py", "\uFEFF"+strings.ReplaceAll(newCalc, "\n", "\r\n"), "新.py", "x = 1\n")
		if report := outcome.Report; report.Status != "done" || report.Summary != "Changed calc.py, 新.py." || report.Evidence != "The sign was wrong." {
			w.Errorf("report = %+v", report)
		}
		if asked := w.request(0); len(asked.Tools) > 0 || !strings.HasSuffix(strings.TrimSpace(asked.Last())+"\n", fenced("calc.py", oldCalc)) {
			w.Errorf("asked %s", asked.Body)
		}
		w.replays(job, outcome)
	})
}

func TestARefusalOfToolsLeadsToWholeFilesAndSurvivesAResume(t *testing.T) {
	w := newWorld(t, inTurn(noTools, broke, says(fenced("", newCalc))))
	if _, err := w.run(t.Context(), worker()); err == nil {
		t.Fatal("the outage was not reported")
	}
	w.write("calc.py", "edited by the user\n")
	outcome := w.expect(worker(), agent.Malformed, 3)
	w.has(w.request(2).Last(), oldCalc)
	w.has(outcome.Complaint, "conflict")
	w.changed(outcome)

	w = newWorld(t, inTurn(noTools, says(fenced("", newCalc))))
	outcome = w.expect(worker(), agent.Completed, 2)
	w.changed(outcome, "calc.py", newCalc)
	w.replays(worker(), outcome)
}

func TestARetryIsShownTheLastAttempt(t *testing.T) {
	w := withoutTools(t, says(fenced("", newCalc)))
	job := worker()
	job.Base = workspace.Changeset{{Path: "calc.py", Existed: true, Old: []byte(oldCalc), New: []byte("def add(a, b):\n    return a * b\n")}}
	w.changed(w.expect(job, agent.Completed, 1), "calc.py", newCalc)
	w.has(w.request(0).Last(), "a * b")
	w.has(w.request(0).System, "You mend code.", "whole updated file")
}

func TestAnUnusableAnswerWritesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		reply             scripted.Reply
		reason, complaint string
		requests          int
	}{
		"prose":       {says("Use a plus."), agent.Malformed, "no file in a code block", 1},
		"unclosed":    {says("```python\n" + newCalc), agent.Malformed, "not closed", 1},
		"elided":      {says(fenced("calc.py", "# ... rest unchanged\n")), agent.Malformed, "leaves a part out", 1},
		"outside":     {says(fenced("test_calc.py", newCalc)), agent.Malformed, "test_calc.py", 1},
		"bare claim":  {says(fenced("", `{"status":"done","summary":"Mended."}`+"\n")), agent.Malformed, "no file", 1},
		"cut off":     {scripted.Reply{Text: fenced("calc.py", newCalc), Truncated: true}, agent.CutOff, "cut off", 2},
		"too long":    {tooLong, agent.ContextFull, "context", 1},
		"partly seen": {scripted.Reply{Text: fenced("calc.py", newCalc), Usage: &adapters.Usage{Input: 2048}}, agent.ContextFull, "context", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := withoutTools(t, test.reply)
			job := staged(worker())
			job.Brief = strings.Repeat("longer ", 3000)
			outcome := w.expect(job, test.reason, test.requests)
			w.changed(outcome)
			w.has(outcome.Complaint, test.complaint)
		})
	}
}

func TestAFileOutsideTheListIsLeftOutAndNamed(t *testing.T) {
	w := withoutTools(t, says(fenced("calc.py", newCalc)+fenced("test_calc.py", "assert True\n")))
	outcome := w.expect(staged(worker()), agent.Completed, 1)
	w.changed(outcome, "calc.py", newCalc)
	w.has(strings.Join(outcome.Report.Unresolved, ""), "test_calc.py")
	w.has(strings.Join(w.warnings, ""), "test_calc.py")
}

func TestAModelWithoutToolsMayReportThatItIsBlocked(t *testing.T) {
	w := withoutTools(t, says(fenced("", `{"status":"blocked","summary":"No spec."}`+"\n")))
	outcome := w.expect(staged(worker()), agent.Completed, 1)
	w.changed(outcome)
	w.has(outcome.Report.Status, "blocked")
}

func TestWithNothingToChangeAModelWithoutToolsAnswersFromTheBrief(t *testing.T) {
	w := newWorld(t, inTurn(noTools, says("Looks fine."), says(`{"status":"findings","summary":"Wrong sign.","blocking":"calc.py:2"}`)))
	job := agent.Job{ModelID: "cheap", Brief: "Review.", Tools: []string{"read"}, Statuses: []string{"clean", "findings"}}
	w.has(w.expect(job, agent.Completed, 3).Report.Blocking[0], "calc.py:2")
	w.has(w.request(1).System, `"clean | findings"`)
	w.has(string(w.request(1).Body), "json_schema")
	w.has(w.request(2).Last(), "one JSON object")
}

func TestAnUnfitModelIsRefusedBeforeAnySpend(t *testing.T) {
	w := withoutTools(t, says("unused"))
	for want, change := range map[string]func(*agent.Job){
		"chaep":                func(j *agent.Job) { j.ModelID = "chaep" },
		"gone":                 func(j *agent.Job) { j.FallbackID = "gone" },
		"takes no images":      func(j *agent.Job) { j.ModelID, j.Images = "spare", []adapters.Image{{}} },
		"must look around":     func(j *agent.Job) { j.MustLook = true },
		"list them in `files`": func(j *agent.Job) { j.May = workspace.Writable{Any: true} },
	} {
		job := worker()
		change(&job)
		_, runErr := w.run(t.Context(), job)
		for _, err := range []error{agent.Fit(w.setup(), job), runErr} {
			if err == nil || !strings.Contains(err.Error(), want) || fault.KindOf(err) == fault.Internal {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
	w.must(agent.Fit(w.setup(), worker()))
	if n := len(w.provider.Requests()); n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestARoleThatMustLookIsRefusedOnceItsModelRefusesTools(t *testing.T) {
	w := newWorld(t, inTurn(noTools, says("It subtracts.")))
	job := agent.Job{ModelID: "cheap", Brief: "Explore.", Tools: []string{"read"}, MustLook: true}
	if _, err := w.run(t.Context(), job); err == nil || agent.Fit(w.setup(), job) == nil {
		t.Fatalf("the refusal was not passed on and learnt: %v", err)
	}
	job.ModelID = "spare"
	w.expect(job, agent.Completed, 2)
	w.has(strings.Join(w.request(1).Tools, " "), "read")
}
