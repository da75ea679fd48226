//go:build hosts

package real_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
)

// call is what a host's model asks for next; the zero call ends its turn.
type call struct{ tool, arguments string }

func inOrder(calls ...call) func([]string) call {
	return func(results []string) call { return append(calls, call{})[len(results)] }
}

// drive registers triad in the host and runs it. It returns the tool results that the host sent its model.
func (h agentHost) drive(u *user, next func(results []string) call) []string {
	u.t.Helper()
	need(u.t, h.name)
	var mu sync.Mutex
	var seen []string
	model := scripted.Start(func(request scripted.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Reply{Text: "A title"}
		}
		mu.Lock()
		defer mu.Unlock()
		seen = toolResults(request)
		// opencode asks its model before its servers are up, so the model tries again.
		if h.codeMode && len(seen) < 30 {
			seen = slices.DeleteFunc(seen, func(result string) bool { return strings.HasPrefix(result, "Unknown tool") })
			time.Sleep(time.Second)
		}
		c := next(seen)
		if c.tool == "" {
			return scripted.Reply{Text: "Finished."}
		}
		return h.reply(c)
	})
	defer model.Close()

	h.before(u, model.URL)
	installed := u.triad("", "install", h.name)
	contains(u.t, installed, "Registered triad")
	if strings.Contains(installed, "not on PATH") {
		u.t.Errorf("the host's own command was not used:\n%s", installed)
	}
	if h.after != nil {
		h.after(u)
	}
	contains(u.t, u.triad("", "install", h.name), "already registered")
	stdout, stderr := u.run("", h.name, h.command...)

	mu.Lock()
	defer mu.Unlock()
	if len(seen) == 0 || next(seen).tool != "" {
		u.t.Fatalf("%s stopped after these results: %q\n%s\n%s", h.name, seen, stdout, stderr)
	}
	return seen
}

// reply makes a call in the host's own way.
func (h agentHost) reply(c call) scripted.Reply {
	if h.codeMode {
		script, _ := json.Marshal(map[string]string{"code": "return await tools.triad." + c.tool + "(" + c.arguments + ")"})
		return calling("execute", string(script))
	}
	reply := calling(h.prefix+c.tool, c.arguments)
	reply.Namespace = h.namespace
	return reply
}

func toolResults(request scripted.Request) (texts []string) {
	for _, message := range request.Messages {
		for _, result := range message.ToolResults {
			texts = append(texts, result.Text)
		}
	}
	return texts
}

func notInShort(t *testing.T) {
	if testing.Short() {
		t.Skip("left to .ci/hosts")
	}
}

func TestDSHRunsDelegatesAndOrchestrates(t *testing.T) {
	u := team{keyField: "envKey: DEEPSEEK_API_KEY"}.user(t)
	results := dsh().drive(u, inOrder(
		call{"tri_run", runArguments}, call{"team_delegate", delegateArguments}, call{"agent_orchestrate", orchestrateArguments}))

	checkPassed(t, results[0])
	delegated := decode[api.DelegateResult](t, results[1])
	if delegated.Accepted == nil || !*delegated.Accepted || !delegated.Changes.Applied {
		t.Errorf("team_delegate was not accepted and applied:\n%s", results[1])
	}
	contains(t, results[2], `"verdict":"passed"`, `"canAccept":true`)
	u.checkChanges()
}

func TestOtherHostsRun(t *testing.T) {
	notInShort(t)
	for _, h := range []agentHost{claude(), codex(), gemini(), opencode()} {
		t.Run(h.name, func(t *testing.T) {
			checkPassed(t, h.drive(team{}.user(t), inOrder(call{"tri_run", runArguments}))[0])
		})
	}
}

func TestCodexExecNeedsApproval(t *testing.T) {
	notInShort(t)
	h := codex()
	h.after = addToCodexEntry("")
	results := h.drive(team{}.user(t), inOrder(call{"tri_run", runArguments}, call{"tri_review", `{"content":"Rain"}`}))
	contains(t, results[0], "approval")
	contains(t, results[1], `"verdict":"pass"`)
}

func TestHostsPassAKeyInAVariable(t *testing.T) {
	notInShort(t)
	forwarding := codex()
	forwarding.after = func(u *user) {
		addToCodexEntry(`default_tools_approval_mode = "approve"`)(u)
		u.write(codexSettings(u), strings.Replace(u.read(codexSettings(u)), "env_vars = [", `env_vars = ["TEAM_API_KEY", `, 1))
	}
	for _, h := range []agentHost{claude(), forwarding, opencode()} {
		t.Run(h.name, func(t *testing.T) {
			u := team{keyField: "envKey: TEAM_API_KEY"}.user(t)
			u.env = append(u.env, "TEAM_API_KEY="+teamKey)
			checkPassed(t, h.drive(u, inOrder(call{"tri_run", runArguments}))[0])
		})
	}
}

// A result that triad shortens says where the rest is. One that the host shortens does not.
func TestHostsShowAShortenedResultWhole(t *testing.T) {
	notInShort(t)
	hostsMark := regexp.MustCompile(`(?i)(bytes|tokens|characters|chars|lines) (truncated|omitted)|omitted \d+|output too large|output was truncated`)
	for _, h := range []agentHost{dsh(), claude(), codex(), gemini(), opencode()} {
		t.Run(h.name, func(t *testing.T) {
			u := team{draft: strings.Repeat("It rains and rains on the old tin roof.\n", 3000)}.user(t)
			result := h.drive(u, inOrder(call{"tri_run", runArguments}))[0]
			t.Logf("the model was sent %d bytes", len(result))
			contains(t, result, "result.md", product)
			if mark := hostsMark.FindString(result); mark != "" {
				t.Errorf("%s cut the result: %q", h.name, mark)
			}
		})
	}
}

func TestDSHFollowsNextPastItsTimeout(t *testing.T) {
	notInShort(t)
	t.Parallel()
	waitCall := regexp.MustCompile(`\{[^{}]*"poll":\s*\d+[^{}]*\}`)
	started := time.Now()
	results := dsh().drive(team{delay: 30 * time.Second}.user(t), func(results []string) call {
		if len(results) == 0 {
			return call{"tri_run", runArguments}
		}
		if arguments := waitCall.FindString(results[len(results)-1]); arguments != "" {
			return call{"tri_job", arguments}
		}
		return call{}
	})
	t.Logf("%d calls in %s", len(results), time.Since(started).Round(time.Second))
	contains(t, results[0], "running", "tri_job")
	checkPassed(t, results[len(results)-1])
}

// checkPassed takes a result of tri_run as text or as JSON.
func checkPassed(t *testing.T, result string) {
	t.Helper()
	contains(t, result, product)
	head, _, _ := strings.Cut(result, product)
	contains(t, head, "done", "pass")
}
