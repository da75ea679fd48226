package agent_test

import (
	"errors"
	"reflect"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent"
)

func author() agent.Job {
	writeTest := agent.Tool{Name: "write_test", Arguments: []agent.Argument{{Name: "path"}, {Name: "content"}}}
	writeTest.Run = func(args map[string]string, write agent.WriteFunc) (workspace.Effect, error) {
		if args["path"] == "calc.py" {
			return workspace.Effect{}, errors.New("that is no test")
		}
		return write(args["path"], args["content"])
	}
	return agent.Job{
		ModelID: "cheap", Brief: "Write tests.", MaxSteps: 8,
		Tools: []string{"read"}, Extra: []agent.Tool{writeTest}, May: workspace.Writable{Any: true},
	}
}

func TestACallersToolsAreUsedAndOneIsAddedLater(t *testing.T) {
	onEachWire(t, []scripted.Reply{
		calls(call("write_test", "path", "calc.py", "content", "x"), call("write_test", "path", "test_a.py", "content", "y")), says("Written."),
		calls(call("withdraw", "test", "test_a.py")), says("Withdrawn."),
	}, func(w *world) {
		first := w.expect(author(), agent.Completed, 2)
		w.changed(first, "test_a.py", "y")
		w.has(w.results(1)[0].Text, "that is no test")
		job := w.followUp(author(), first, "It fails.")
		job.Extra = append(job.Extra, agent.Tool{
			Name: "withdraw", Arguments: []agent.Argument{{Name: "test"}},
			Run: func(map[string]string, agent.WriteFunc) (workspace.Effect, error) {
				return workspace.Effect{Text: "Gone."}, nil
			},
		})
		want := []agent.Use{{Tool: "withdraw", Arguments: map[string]string{"test": "test_a.py"}}}
		for range 2 { // the second is a resume
			if second := w.expect(job, agent.Completed, 4); !second.Continued || !reflect.DeepEqual(second.Used, want) {
				w.Errorf("continued: %t, used %v; want the same conversation, and %v", second.Continued, second.Used, want)
			}
		}
	})
}

func TestAJobWithTheCallersToolsNeverTurnsToWholeFiles(t *testing.T) {
	w := newWorld(t, inTurn(noTools))
	if outcome := w.expect(author(), agent.Malformed, 1); !outcome.NoTools {
		t.Errorf("want NoTools, got %+v", outcome)
	}
	w.configure(adapters.OpenAI, "{tools: false}")
	for model, want := range map[string]bool{"cheap": false, "spare": true} {
		if got, err := agent.UsesTools(t.Context(), w.setup(), model); got != want || err != nil {
			t.Errorf("UsesTools(%s) = %t, %v; want %t", model, got, err, want)
		}
	}
}
