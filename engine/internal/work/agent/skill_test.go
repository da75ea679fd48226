package agent_test

import (
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent"
)

const (
	snippet    = "Use this:\n```python\n    return a + b\n```"
	mendInText = `<tool_call>{"name": "edit", "arguments": {"path": "calc.py", "old": "a - b", "new": "a + b"}}</tool_call>`
)

// tested is a job with commands, so that a change is expected of it.
func tested() agent.Job {
	job := worker()
	job.Commands, job.MayGiveUp = []string{"pytest"}, true
	return job
}

// smallModel gives the replies while it is offered tools, and the mended file once it is not.
func smallModel(replies ...scripted.Reply) func(scripted.Request) scripted.Reply {
	withTools := inTurn(replies...)
	return func(request scripted.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return says(fenced("", newCalc))
		}
		return withTools(request)
	}
}

func TestAModelThatCannotUseItsToolsIsAskedForWholeFiles(t *testing.T) {
	plain := withoutTools(t, says(fenced("", newCalc)))
	plain.expect(tested(), agent.Completed, 1)
	for name, test := range map[string]struct {
		reply    scripted.Reply
		requests int
	}{
		"code":           {says(snippet), 2},
		"code, cut off":  {scripted.Reply{Text: "```python\ndef add(", Truncated: true}, 3},
		"prose":          {says("Add the numbers."), 2},
		"silence":        {says(""), 3},
		"a bare claim":   {calls(reportOK), 2},
		"a made-up tool": {calls(call("add", "a", "1")), 3},
		"a broken call":  {says(`<tool_call>[{"name": "edit", "arguments": {"path"`), 3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, smallModel(test.reply))
			outcome := w.expect(tested(), agent.Completed, test.requests)
			w.changed(outcome, "calc.py", newCalc)
			w.has(strings.Join(w.warnings, ""), "until `doctor`")
			if got, want := w.request(test.requests-1).Body, plain.request(0).Body; string(got) != string(want) {
				t.Errorf("the request differs from that of whole-file mode:\n%s\n%s", got, want)
			}
			w.place = "later"
			w.changed(w.expect(tested(), agent.Completed, test.requests+1), "calc.py", newCalc)
			w.place = ""
			w.replays(tested(), outcome)
		})
	}
}

func TestAModelKnownToIgnoreToolsKeepsThemWhereNoFilesAreListed(t *testing.T) {
	w := newWorld(t, smallModel(says(snippet), says(snippet), calls(mendCalc), says("Mended.")))
	w.expect(worker(), agent.Completed, 2)
	job := tested()
	job.May, w.place = workspace.Writable{Any: true}, "later"
	w.changed(w.expect(job, agent.Completed, 5), "calc.py", newCalc)
	w.has(w.request(3).Last(), "No file has changed")
}

func TestAnAnswerThatNeedsNoWholeFilesStands(t *testing.T) {
	for name, test := range map[string]struct {
		job     agent.Job
		replies []scripted.Reply
	}{
		"a question":        {worker(), []scripted.Reply{says("It subtracts.")}},
		"a quote of a file": {worker(), []scripted.Reply{calls(readCalc), says(snippet)}},
		"after an edit":     {tested(), []scripted.Reply{calls(mendCalc), says(snippet)}},
		"after a look":      {tested(), []scripted.Reply{calls(readCalc), says("It is right as it is.")}},
		"giving up":         {tested(), []scripted.Reply{calls(call("report", "status", "blocked", "summary", "No."))}},
		"a quoted call":     {worker(), []scripted.Reply{says("A call looks like this:\n```\n" + mendInText + "\n```")}},
	} {
		t.Run(name, func(t *testing.T) {
			newWorld(t, smallModel(test.replies...)).expect(test.job, agent.Completed, len(test.replies))
		})
	}
}

func TestWhenWholeFilesBringNothingTheFirstAnswerStandsAndNothingIsLearnt(t *testing.T) {
	w := newWorld(t, inTurn(says("It is right as it is."), says("```\n"+mendInText+"\n```"), calls(mendCalc), says("Mended.")))
	outcome := w.expect(tested(), agent.Completed, 2)
	w.changed(outcome)
	w.has(outcome.Output, "right as it is")
	w.place = "later"
	w.changed(w.expect(tested(), agent.Completed, 4), "calc.py", newCalc)
}

func TestCallsAreTakenAsTheyAreMeant(t *testing.T) {
	for name, reply := range map[string]scripted.Reply{
		"in the text": says(mendInText),
		"other names": calls(call("functions.edit", "file_path", "calc.py", "old_string", "a - b", "new_string", "a + b")),
	} {
		t.Run(name, func(t *testing.T) {
			onEachWire(t, []scripted.Reply{reply, says("Mended.")}, func(w *world) {
				outcome := w.expect(worker(), agent.Completed, 2)
				w.changed(outcome, "calc.py", newCalc)
				w.has(w.results(1)[0].Text, "Edited")
				w.replays(worker(), outcome)
			})
		})
	}
}

func TestACallAfterProseIsNotRunButAskedForAgain(t *testing.T) {
	w := newWorld(t, inTurn(says("I will mend it.\n"+mendInText)))
	w.changed(w.expect(worker(), agent.Completed, 2))
	w.has(w.request(1).Last(), "nothing was run")
}
