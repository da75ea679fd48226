package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
)

// editor is a project with the file f, and a worker that replaces one of its words when it is next prompted.
type editor struct {
	*testkit.Kit
	turn atomic.Pointer[func() scripted.Reply]
}

func newEditor(t *testing.T, words string) *editor {
	e := &editor{}
	config := testkit.Models + "roles: [{name: worker, modelId: cheap, verifierModelId: other}]\n"
	e.Kit = testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		if testkit.Verifying(request) {
			return scripted.Reply{Text: testkit.Passes}
		}
		if turn := e.turn.Swap(nil); turn != nil {
			return (*turn)()
		}
		return scripted.Reply{Text: `{"status": "done", "summary": "Done."}`}
	})
	e.set(words)
	return e
}

func (e *editor) set(words string) { e.Write("f", strings.ReplaceAll(words, " ", "\n")+"\n") }

// willReplace gives the worker its next edit. meanwhile, if not nil, happens while the worker is at it.
func (e *editor) willReplace(old, replacement string, meanwhile func()) {
	e.turn.Store(new(func() scripted.Reply {
		if meanwhile != nil {
			meanwhile()
		}
		return testkit.Use("edit", testkit.Args{"path": "f", "old": old, "new": replacement})
	}))
}

func (e *editor) delegate(args testkit.Args) api.DelegateResult {
	args["task"], args["files"] = "Replace a word", "f"
	return testkit.Result[api.DelegateResult](e.Kit, "team_delegate", args)
}

func (e *editor) expect(words, runID, state string) {
	e.Helper()
	listed := testkit.Result[api.RunList](e.Kit, "tri_job", api.JobArgs{Action: "list"})
	got := strings.Join(strings.Fields(e.Read("f")), " ")
	for _, run := range listed.Runs {
		if run.RunID == runID && run.Patch == state && got == words {
			return
		}
	}
	e.Fatalf("got %q with the runs %+v, want %q with %s %q", got, listed.Runs, words, runID, state)
}

func action(name, runID string) api.JobArgs { return api.JobArgs{Action: name, RunID: runID} }

func TestAMergeIsWrittenOnlyIfTheCommandsStillPass(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	e := newEditor(t, "old two three")
	e.willReplace("old", "new", func() { e.set("old two harmful") })
	result := e.delegate(testkit.Args{"commands": "grep -q new f && ! grep -q harmful f"})
	e.expect("old two harmful", result.RunID, api.PatchConflict)
	e.Contains(result.Error.Message, "the commands do not pass")

	e.set("old two harmless")
	e.Call("tri_job", action("apply", result.RunID))
	e.expect("new two harmless", result.RunID, api.PatchApplied)
	e.set("new two harmful") // an undo is never judged
	e.Call("tri_job", action("undo", result.RunID))
	e.expect("old two harmful", result.RunID, api.PatchUndone)
}

func TestNextAfterAConflictHasTheWorkerRedoItsChange(t *testing.T) {
	t.Parallel()
	testkit.NeedSandbox(t)
	for tool, args := range map[string]testkit.Args{
		"team_delegate": {"task": "Renew it", "files": "f", "commands": "grep -q new f"},
		"agent_orchestrate": {
			"task": "Renew it", "plan": []string{"implement", "test"}, "testCommands": "grep -q new f",
			"prior": testkit.Args{"rootPlan": testkit.Args{"files": []string{"f"}}},
		},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			e := newEditor(t, "old two")
			e.willReplace("old", "new", func() { e.set("old mine") })
			first := testkit.Result[api.RunInfo](e.Kit, tool, args)
			e.expect("old mine", first.RunID, api.PatchConflict)
			refused := e.Call("tri_job", action("apply", first.RunID))
			next := testkit.Decode[api.Refusal](e.Kit, refused).Next
			if next == nil || first.Next == nil || next.Tool != tool || string(next.FollowUp) != string(first.Next.FollowUp) {
				t.Fatalf("next is %+v, and after an apply %+v; want one follow-up", first.Next, next)
			}
			e.Contains(refused.Text, tool, first.RunID)

			asked := len(e.Asked("cheap"))
			e.willReplace("old", "new", nil)
			redone := testkit.Result[api.RunInfo](e.Kit, next.Tool, next.Input())
			e.expect("new mine", redone.RunID, api.PatchApplied)
			e.Contains(e.Asked("cheap")[asked].Prompt(), "NOT in the files", "-old\n+new")
		})
	}
}

func TestAChainIsUndoneFromItsEndAndComesBackWhole(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "one two three four five")
	e.willReplace("one", "first", nil)
	a := e.delegate(testkit.Args{}).RunID
	e.willReplace("first\ntwo", "one\nsecond", nil) // it takes back all that the first did
	b := e.delegate(testkit.Args{"prior": a}).RunID
	e.expect("one second three four five", a, api.PatchApplied)
	e.Refused("tri_job", action("undo", a), b)

	e.Call("tri_job", action("undo", b))
	e.Call("tri_job", action("undo", a))
	e.expect("one two three four five", a, api.PatchUndone)
	e.set("one two three four mine")
	e.willReplace("three", "third", nil)
	c := e.delegate(testkit.Args{"prior": b}).RunID
	e.expect("one second third four mine", c, api.PatchApplied)
}

func TestAFollowUpIsNotAppliedWithoutWhatItRestsOn(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "one two three")
	e.willReplace("one", "first", nil)
	a := e.delegate(testkit.Args{}).RunID
	e.willReplace("three", "third", nil)
	b := e.delegate(testkit.Args{"prior": a, "apply": "never"}).RunID
	e.Call("tri_job", action("undo", a))
	e.Refused("tri_job", action("apply", b), a, "apply that first")
	e.Call("tri_job", action("apply", a))
	e.Call("tri_job", action("apply", b))
	e.expect("first two third", b, api.PatchApplied)
}

func TestAnUndoNamesTheUnrelatedRunInItsWay(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "one two")
	e.willReplace("one", "first", nil)
	a := e.delegate(testkit.Args{}).RunID
	e.willReplace("two", "second", nil)
	e.Refused("tri_job", action("undo", a), e.delegate(testkit.Args{}).RunID)
}

func TestAPatchWaitsIfGitHasMovedOn(t *testing.T) {
	t.Parallel()
	treetest.Need(t, "git")
	for why, move := range map[string][]string{
		"began on main": {"switch", "-qc", "other"},
		"a rebase":      {"-c", "sequence.editor=echo break >", "rebase", "-qi", "HEAD~"},
	} {
		e := newEditor(t, "old")
		for _, args := range []string{"init -q", "add f", "commit -qm one", "commit -qm two --allow-empty"} {
			treetest.Git(t, e.Workspace, strings.Fields(args)...)
		}
		e.willReplace("old", "new", func() { treetest.Git(t, e.Workspace, move...) })
		result := e.delegate(testkit.Args{})
		e.expect("old", result.RunID, "")
		e.Contains(strings.Join(result.Warnings, "\n"), why)
		e.Call(result.Next.Tool, result.Next.Input())
		e.expect("new", result.RunID, api.PatchApplied)
	}
}

func TestAnUndonePatchStaysSoBesideASecondTryThatResemblesIt(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "one two")
	e.willReplace("one\ntwo", "first\nwrong", nil)
	a := e.delegate(testkit.Args{}).RunID
	e.Call("tri_job", action("undo", a))
	e.willReplace("one\ntwo", "first\nright", nil)
	e.delegate(testkit.Args{})
	e.expect("first right", a, api.PatchUndone)
}

func TestAPersonMayHandOverAWorkspaceOfAnySize(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "old")
	for i := range workspace.MaxFiles {
		e.Write(fmt.Sprint("many/", i), "")
	}
	args := testkit.Args{"task": "Renew it", "files": "."}
	e.Refused("team_delegate", args, "limit of 2000 files")
	encoded, err := json.Marshal(args)
	e.Must(err)
	e.willReplace("old", "new", nil)
	reply := e.Engine.Call(t.Context(), engine.Request{Tool: "team_delegate", Arguments: encoded, AsUser: true, Wait: new(engine.ToTheEnd)})
	e.expect("new", testkit.Decode[api.RunInfo](e.Kit, reply).RunID, api.PatchApplied)
}
