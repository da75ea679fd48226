//go:build toolchains

package corpus

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "triad-corpus")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	binary = filepath.Join(dir, "triad")
	code := 1
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "triad/cmd/triad").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v: %s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test whose programs are missing, except in CI.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		} else {
			must(t, err)
		}
	}
}

const config = `version: 1
endpoints: [{id: mock, baseUrl: "%s/v1"}]
models:
  - {id: worker, endpoint: mock, model: worker, inputPrice: 1, outputPrice: 2}
  - {id: verifier, endpoint: mock, model: verifier, inputPrice: 1, outputPrice: 2}
  - {id: tester, endpoint: mock, model: tester, inputPrice: 1, outputPrice: 2}
roles: [{name: worker, modelId: worker, fallbackModelId: worker}, {name: tester, modelId: tester}]
settings: {mainModelId: verifier, qualityRetries: 0, autoVerify: %t}
`

// script is a worker that makes the change in its first turn, and a verifier that passes everything.
func (c *change) script(t *testing.T) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) (reply scripted.Reply) {
		if strings.HasPrefix(request.System, "You write independent tests") {
			return c.author(request)
		}
		if request.Model == "verifier" {
			return scripted.Reply{Text: `{"pass": true, "score": 9, "issues": []}`}
		}
		for _, result := range request.Messages[len(request.Messages)-1].ToolResults {
			if result.IsError {
				t.Errorf("the worker could not make its change: %s", result.Text)
			}
		}
		use := func(tool string, args map[string]string) {
			encoded, _ := json.Marshal(args)
			reply.ToolCalls = append(reply.ToolCalls, adapters.ToolCall{Name: tool, Arguments: string(encoded)})
		}
		if len(request.Messages) > 1 || request.Model == "tester" {
			use("report", map[string]string{"status": map[string]string{"worker": "done", "tester": "failed"}[request.Model], "summary": "That is all."})
			return reply
		}
		for _, path := range c.changed() {
			if _, existed := c.before[path]; existed {
				use("read", map[string]string{"path": path})
			}
			if text, exists := c.after[path]; exists {
				use("write", map[string]string{"path": path, "content": text})
			} else {
				use("delete", map[string]string{"path": path})
			}
		}
		return reply
	}
}

// author writes the case's independent tests in its first turn. In a dispute it withdraws what the case says.
func (c *change) author(request scripted.Request) (reply scripted.Reply) {
	use := func(tool string, args map[string]string) {
		encoded, _ := json.Marshal(args)
		reply.ToolCalls = append(reply.ToolCalls, adapters.ToolCall{Name: tool, Arguments: string(encoded)})
	}
	if len(request.Messages) == 1 {
		for _, path := range slices.Sorted(maps.Keys(c.independent)) {
			use("write_test", map[string]string{"path": path, "content": c.independent[path]})
		}
	} else if len(request.Messages[len(request.Messages)-1].ToolResults) == 0 {
		for _, test := range c.withdrawn {
			use("withdraw", map[string]string{"test": test, "reason": "the task leaves it open"})
		}
	}
	if len(reply.ToolCalls) == 0 {
		reply.Text = "That is all."
	}
	return reply
}

func (f files) save(t *testing.T, dir string) {
	t.Helper()
	for path, text := range f {
		path = filepath.Join(dir, path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// The server gets what the toolchains need of the environment, and so no vendor's key.
var toolchainVariable = regexp.MustCompile(`^(PATH|HOME|LANG|TMPDIR|GO(ROOT|PATH|CACHE|MODCACHE|FLAGS|TOOLCHAIN)|CARGO_HOME|RUSTUP_\w+|PYENV_\w+)=`)

func (c *change) delegate(t *testing.T, withVerifier bool) (result api.DelegateResult) {
	t.Helper()
	args := map[string]any{"task": c.task, "knownFailures": c.known, "files": c.changed(), "commands": c.commands}
	applied := c.call(t, withVerifier, "team_delegate", args, &result)
	c.checkJudged(t, result, applied)
	return result
}

// orchestrate gives its result in the form of a delegation's.
func (c *change) orchestrate(t *testing.T, withVerifier bool) api.DelegateResult {
	t.Helper()
	var staged api.OrchestrateResult
	applied := c.call(t, withVerifier, "agent_orchestrate", map[string]any{
		"task": c.task, "knownFailures": c.known, "plan": []string{"implement", "test"}, "testCommands": c.commands,
		"prior": map[string]any{"rootPlan": map[string]any{"files": c.changed()}},
	}, &staged)
	r := staged.Result
	result := api.DelegateResult{RunInfo: staged.RunInfo, Proof: r.Proof, Checks: r.Checks, Changes: r.Changes}
	if r.CanAccept || r.Verdict == api.VerdictFailed {
		result.Accepted = &r.CanAccept
	}
	c.checkJudged(t, result, applied)
	return result
}

// checkJudged keeps a run that went wrong for another reason from looking like one that caught the worker.
func (c *change) checkJudged(t *testing.T, result api.DelegateResult, applied bool) {
	t.Helper()
	if result.Status != api.StatusDone || result.Proof == nil || !slices.Equal(result.Changes.Files, c.changed()) {
		t.Fatalf("want the change judged, got %+v with the error %+v", result, result.Error)
	}
	if accepted := verdict(result) == "true"; accepted != applied {
		t.Errorf("accepted is %s, but the workspace says otherwise", verdict(result))
	}
}

// call runs a case in a new workspace and home, and reports whether the change was applied.
func (c *change) call(t *testing.T, withVerifier bool, tool string, args map[string]any, result any) bool {
	t.Helper()
	provider := scripted.Start(c.script(t))
	defer provider.Close()
	home, workspace := t.TempDir(), t.TempDir()
	files{"config.yaml": fmt.Sprintf(config, provider.URL, withVerifier)}.save(t, home)
	c.before.save(t, workspace)

	env := append(slices.DeleteFunc(os.Environ(), func(v string) bool { return !toolchainVariable.MatchString(v) }), "TRIAD_HOME="+home)
	server, err := client.NewStdioMCPClientWithOptions(binary, env, []string{"serve", "--wait", "600"},
		transport.WithCommandFunc(func(_ context.Context, program string, env, args []string) (*exec.Cmd, error) {
			cmd := exec.Command(program, args...)
			cmd.Env, cmd.Dir = env, workspace
			return cmd, nil
		}))
	must(t, err)
	defer server.Close()
	_, err = server.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "corpus", Version: "1"}}})
	must(t, err)
	reply, err := server.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	must(t, err)
	encoded, err := json.Marshal(reply.StructuredContent)
	must(t, err)
	must(t, json.Unmarshal(encoded, result))
	return c.isIn(workspace)
}

// isIn reports whether the change has been applied to a folder.
func (c *change) isIn(dir string) bool {
	return !slices.ContainsFunc(c.changed(), func(path string) bool {
		text, _ := os.ReadFile(filepath.Join(dir, path)) // a deleted file reads as empty on both sides
		return string(text) != c.after[path]
	})
}

func verdict(result api.DelegateResult) string {
	if result.Accepted == nil {
		return "null"
	}
	return fmt.Sprint(*result.Accepted)
}

// describe gives what is needed to see why a case ended as it did.
func describe(result api.DelegateResult) string {
	proof, _ := json.Marshal(result.Proof)
	parts := []string{"accepted: " + verdict(result), string(proof)}
	for _, attempt := range result.Attempts {
		parts = append(parts, attempt.Feedback)
	}
	for _, check := range result.Checks {
		parts = append(parts, "$ "+check.Command, check.Tail)
	}
	return strings.Join(parts, "\n")
}
