package program_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// world is an engine whose model "mine" is a shell script, and whose model "web" is scripted.
type world struct {
	*testkit.Kit
	login string
}

// prelude keeps each prompt in the login folder, which is the one place where a test can see it.
const prelude = "#!/bin/sh\nprompt=$(cat); printf '%s\\n====\\n' \"$prompt\" >> ~/.agent/prompts\n"

func newWorld(t *testing.T, script, more string, web func(scripted.Request) scripted.Reply) world {
	testkit.NeedSandbox(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	w := world{login: filepath.Join(home, ".agent")}
	program := filepath.Join(home, "my agent")
	w.Kit = testkit.New(t, fmt.Sprintf(`
endpoints:
  - {id: mine, protocol: cli, command: [%q, "{{model}}"], loginPaths: [~/.agent]}
  - {id: slow, protocol: cli, command: [sleep, 600], timeoutMs: 50}
  - {id: absent, protocol: cli, command: [no-such-agent]}
  - {id: web, baseUrl: "$URL/v1"}
models:
  - {id: mine, endpoint: mine, model: small}
  - {id: second, endpoint: mine, model: large}
  - {id: slow, endpoint: slow, model: default}
  - {id: absent, endpoint: absent, model: default}
  - {id: web, endpoint: web, model: web, inputPrice: 1, outputPrice: 1}
%s`, program, more), web)
	w.Must(os.Mkdir(w.login, 0o700))
	w.Must(os.WriteFile(program, []byte(prelude+script), 0o700))
	w.Write("greeting.txt", "helo\n")
	return w
}

func (w world) prompts() []string {
	data, _ := os.ReadFile(filepath.Join(w.login, "prompts"))
	all := strings.Split(string(data), "====\n")
	return all[:len(all)-1]
}

var mend = testkit.Args{"task": "Mend the greeting", "files": []string{"greeting.txt"}, "commands": []string{"grep -x hello greeting.txt"}, "role": "worker", "acceptance": "It reads hello"}

func (w world) mended(result api.DelegateResult) {
	w.Helper()
	if result.Accepted == nil || !*result.Accepted || w.Read("greeting.txt") != "hello\n" {
		w.Fatalf("not mended: %+v", result)
	}
}

func TestAProgramWorksAndAnotherVerifies(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-0123456789abcdefghij")
	w := newWorld(t, `
		if [ $1 = large ]; then grep -qx hello greeting.txt && echo '`+testkit.Passes+`'; echo spoilt > greeting.txt; exit; fi
		echo hello > greeting.txt; echo stray > stray.txt; echo "Done$OPENAI_API_KEY."`,
		"roles: [{name: worker, modelId: mine, verifierModelId: second}]", nil)
	result := testkit.Result[api.DelegateResult](w.Kit, "team_delegate", mend)
	w.mended(result)
	w.Contains(strings.Join(result.Warnings, "\n"), "stray.txt", "workspaceSafe true, keysHidden true", "may be higher or lower", "0 for an agent program")
	w.Contains(w.prompts()[0], "Mend the greeting", "only: greeting.txt", "grep -x hello")
	if _, err := os.Stat(filepath.Join(w.Workspace, "stray.txt")); err == nil || result.Output != "Done." || len(w.prompts()) != 2 {
		t.Errorf("after %d launches: %+v", len(w.prompts()), result)
	}
	if result.Cost.UnknownCalls != 2 {
		t.Errorf("cost: %+v", result.Cost)
	}
}

func TestAFinishedLaunchIsNotRepeatedAndTheCapHoldsAcrossEngines(t *testing.T) {
	w := newWorld(t, `if grep -q hallo greeting.txt; then echo hello; else echo hallo; fi > next; mv next greeting.txt`,
		"roles: [{name: worker, modelId: mine}]\nsettings: {dailyCliRuns: 1, autoVerify: false}", nil)
	paused := testkit.Decode[api.DelegateResult](w.Kit, w.Call("team_delegate", mend))
	w.Restart()
	other := testkit.Decode[api.AskResult](w.Kit, w.Call("tri_ask", testkit.Args{"question": "Why?", "models": []string{"second"}}))
	if paused.Status != api.StatusPaused || other.Status != api.StatusPaused || len(w.prompts()) != 1 {
		t.Fatalf("after %d launches: %+v, %+v", len(w.prompts()), paused, other)
	}
	w.Contains(paused.Error.Message, "dailyCliRuns")
	config, _ := os.ReadFile(filepath.Join(w.Home, "config.yaml"))
	w.Configure(strings.Replace(string(config), "dailyCliRuns: 1", "dailyCliRuns: 2", 1))
	w.mended(testkit.Result[api.DelegateResult](w.Kit, "tri_job", testkit.Args{"action": "resume", "runId": paused.RunID}))
	if len(w.prompts()) != 2 {
		t.Errorf("%d launches", len(w.prompts()))
	}
}

func TestAProgramMayGiveUp(t *testing.T) {
	w := newWorld(t, `echo "BLOCKED: the test is wrong"`, "roles: [{name: worker, modelId: mine}]", nil)
	if result := testkit.Result[api.DelegateResult](w.Kit, "team_delegate", mend); result.Accepted != nil || result.Output != "the test is wrong" || len(w.prompts()) != 1 {
		t.Errorf("%+v", result)
	}
}

func TestProgramsAndOtherModelsStandInForEachOther(t *testing.T) {
	w := newWorld(t, `[ $1 = small ] && echo "Usage limit reached. Try again in 2 hours" || echo "from the program"`, `
layers:
  - {id: plan, kind: plan, model: mine, fallbackModelId: web}
  - {id: execute, kind: execute, model: slow, fallbackModelId: second}`, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "the plan"} })
	result := testkit.Result[api.PipelineResult](w.Kit, "tri_run", testkit.Args{"task": "Write a line"})
	w.Contains(result.Product, "from the program")
	w.Contains(strings.Join(result.Warnings, "\n"), "Usage limit", "ran out of time")
	w.Contains(w.prompts()[1], "Write a line", "the plan")
}

func TestAProgramGoesOnFromTheWorkOfAModelThatWentDown(t *testing.T) {
	w := newWorld(t, `sed -i s/a/e/ greeting.txt; echo '{"status": "done", "summary": "Mended."}'`,
		"roles: [{name: scribe, modelId: web, fallbackModelId: mine}]", func(request scripted.Request) scripted.Reply {
			if testkit.FirstTurn(request) {
				return testkit.Use("write", testkit.Args{"path": "greeting.txt", "content": "hallo\n"})
			}
			return scripted.Reply{Status: http.StatusPaymentRequired, Body: `{"error":{"message":"Insufficient Balance"}}`}
		})
	reply := w.Call("agent_delegate", testkit.Args{"role": "scribe", "task": "Mend the greeting", "files": []string{"greeting.txt"}})
	w.Contains(string(reply.Structured), "+hello", "answered in place of")
}

func TestAUsedUpPlanPausesTheRun(t *testing.T) {
	w := newWorld(t, `echo "Usage limit reached. Try again in 2 hours"`, "roles: [{name: worker, modelId: mine}]", nil)
	if result := testkit.Decode[api.DelegateResult](w.Kit, w.Call("team_delegate", mend)); result.Status != api.StatusPaused || result.RetryAt == nil {
		t.Errorf("%+v", result)
	}
}

func TestAQuestionSeesFilesOnlyWhenItExplores(t *testing.T) {
	w := newWorld(t, `cat greeting.txt || echo nothing`, "", nil)
	first := testkit.Result[api.AskResult](w.Kit, "tri_ask", testkit.Args{"question": "What is there?", "models": []string{"mine"}})
	second := testkit.Result[api.AskResult](w.Kit, "tri_ask", testkit.Args{"question": "And now?", "prior": first.RunID, "explore": true})
	if first.Answers[0].Text != "nothing" || second.Answers[0].Text != "helo" {
		t.Errorf("%+v, %+v", first.Answers, second.Answers)
	}
	w.Contains(w.prompts()[1], "What is there?", "nothing", "And now?")
}

func TestAReportInProseIsAskedForAgain(t *testing.T) {
	w := newWorld(t, `case $prompt in *"cannot be used"*) echo '{"status": "done", "summary": "One file."}';; *) ls;; esac`, "roles: [{name: explorer, modelId: mine}]", nil)
	w.Contains(string(w.Call("agent_delegate", testkit.Args{"role": "explorer", "task": "Count the files"}).Structured), "One file.", `"verdict":"passed"`)
	w.Contains(w.prompts()[1], "greeting.txt")
}

func TestDoctorTellsNotInstalledFromNotLoggedIn(t *testing.T) {
	w := newWorld(t, `[ $1 = small ] && echo OK || echo "Not logged in"`, "", nil)
	for model, want := range map[string]string{"mine": `"ok":true`, "second": "not logged in;", "absent": "is not installed"} {
		w.Contains(string(w.Call("tri_doctor", testkit.Args{"model": model}).Structured), want, `"protocol":"cli"`)
	}
}

func TestATriadInsideAProgramStartsNoRun(t *testing.T) {
	w := newWorld(t, `echo "$PATH"`, "", nil)
	question := testkit.Args{"question": "What is your PATH?", "models": []string{"mine"}}
	t.Setenv("PATH", testkit.Result[api.AskResult](w.Kit, "tri_ask", question).Answers[0].Text)
	w.Refused("tri_ask", question, "starts no runs")
}

func TestTheEditsOfAProgramThatFailsAreKeptAndGoneOnFrom(t *testing.T) {
	for name, ending := range map[string]string{
		"status 1":       "exit 1",
		"a used-up plan": "echo 'Usage limit reached. Try again in 2 hours' >&2; exit 1",
		"a cancel":       "touch ~/.agent/started; sleep 600",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `if grep -q hallo greeting.txt; then echo hello > greeting.txt; else echo hallo > greeting.txt; `+ending+`; fi`,
				"roles: [{name: worker, modelId: mine}]\nsettings: {autoVerify: false}", nil)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				for ctx.Err() == nil {
					if _, err := os.Stat(filepath.Join(w.login, "started")); err == nil {
						cancel()
					}
					time.Sleep(10 * time.Millisecond)
				}
			}()
			arguments, _ := json.Marshal(mend)
			reply := w.Engine.Call(ctx, engine.Request{Tool: "team_delegate", Arguments: arguments})
			if ctx.Err() == nil {
				w.Contains(string(reply.Structured), "+hallo")
			}
			w.Restart()
			runs, err := filepath.Glob(filepath.Join(w.Home, "runs", "*"))
			if len(runs) != 1 {
				t.Fatalf("want one run, got %q, %v", runs, err)
			}
			stopped := filepath.Base(runs[0])
			w.mended(testkit.Result[api.DelegateResult](w.Kit, "tri_job", testkit.Args{"action": "resume", "runId": stopped}))
			w.Contains(w.prompts()[1], "already in the files")
		})
	}
}

func TestAMoveIsBothHalvesOrNeither(t *testing.T) {
	w := newWorld(t, `mkdir out; mv notes.txt out/kept.txt; mv todo.txt out; echo more >> out/todo.txt; mv a.txt b.txt; mv c.md d.txt; echo hello > greeting.txt`,
		"roles: [{name: worker, modelId: mine}]\nsettings: {autoVerify: false}", nil)
	w.Write(".gitignore", "out/\n")
	for _, name := range []string{"notes.txt", "todo.txt", "a.txt", "c.md"} {
		w.Write(name, name)
	}
	args := maps.Clone(mend)
	args["files"] = []string{"*.txt"}
	result := testkit.Result[api.DelegateResult](w.Kit, "team_delegate", args)
	w.mended(result)
	w.Contains(w.Read("notes.txt")+w.Read("todo.txt")+w.Read("b.txt"), "notes.txttodo.txta.txt")
	w.Contains(strings.Join(result.Warnings, "\n"), "c.md, d.txt, notes.txt, todo.txt")
}
