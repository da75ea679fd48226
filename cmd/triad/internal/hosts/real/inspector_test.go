//go:build hosts

package real_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"triad/engine/api"
)

// inspect runs Inspector's command line once, which starts a server of its own.
func (u *user) inspect(era string, args ...string) (result json.RawMessage) {
	u.t.Helper()
	need(u.t, "mcp-inspector")
	stdout, stderr := u.run("", "env", slices.Concat([]string{
		"MCP_INSPECTOR_SECRET_STORE=memory", "mcp-inspector", "--cli", triad(), "serve",
		"-e", "TRIAD_HOME=" + u.triadHome, "--protocol-era", era, "--format", "json",
	}, args)...)
	// --strict reports its warnings here, and still exits 0.
	if strings.TrimSpace(stderr) != "" {
		u.t.Errorf("Inspector %q wrote to stderr:\n%s", args, stderr)
	}
	return decode[struct{ Result json.RawMessage }](u.t, stdout).Result
}

// inspectCall returns a tool's structuredContent, and checks that a text came with it.
func (u *user) inspectCall(era, tool, arguments string) string {
	u.t.Helper()
	raw := u.inspect(era, "--method", "tools/call", "--tool-name", tool, "--tool-args-json", arguments)
	result := decode[struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}](u.t, string(raw))
	if result.IsError || len(result.Content) == 0 || result.Content[0].Text == "" {
		u.t.Fatalf("%s answered %s", tool, raw)
	}
	return string(result.StructuredContent)
}

func TestInspectorCallsEveryTool(t *testing.T) {
	calls := map[string]struct{ arguments, want string }{
		"tri_run":                {runArguments, `"product":"` + product + `"`},
		"tri_review":             {`{"files":["greeting.txt"]}`, `"verdict":"pass"`},
		"tri_ask":                {`{"question":"Why?","models":["planner"]}`, `"model":"planner"`},
		"tri_doctor":             {`{"model":"planner"}`, `"ok":true`},
		"tri_config":             {`{"action":"show"}`, `"id":"critic"`},
		"tri_job":                {`{"action":"list"}`, `"tool":"team_delegate"`},
		"team_roles":             {`{}`, `"modelId":"agent"`},
		"team_delegate":          {delegateArguments, `"accepted":true`},
		"agent_role_models":      {`{}`, `"enabled":true`},
		"agent_delegation_route": {`{"scopeCount":2}`, `"route":"delegate"`},
		"agent_delegate":         {`{"role":"explorer","task":"Find the greeting"}`, `"verdict":"passed"`},
		"agent_orchestrate":      {orchestrateArguments, `"canAccept":true`},
	}
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			u := team{}.user(t)
			var listed []string
			list := u.inspect(era, "--method", "tools/list", "--strict")
			for _, tool := range decode[struct{ Tools []struct{ Name string } }](t, string(list)).Tools {
				listed = append(listed, tool.Name)
			}
			tools := slices.Sorted(maps.Keys(calls))
			if slices.Sort(listed); !slices.Equal(listed, tools) {
				t.Fatalf("listed %q, want %q", listed, tools)
			}
			for _, tool := range tools {
				result := u.inspectCall(era, tool, calls[tool].arguments)
				contains(t, result, calls[tool].want)
				if run := decode[api.RunInfo](t, result); run.RunID != "" && run.Status != api.StatusDone {
					t.Errorf("%s ended as %s", tool, run.Status)
				}
			}
			u.checkChanges()
		})
	}
}
