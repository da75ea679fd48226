//go:build hosts

package real_test

import (
	"fmt"
	"path/filepath"
	"strings"
)

// agentHost is how to run a host headless against a model at a loopback URL.
type agentHost struct {
	name    string
	command []string
	// Its model knows triad's tools by this prefix, or in this namespace.
	prefix, namespace string
	// codeMode says that it calls them from JavaScript instead, through a tool named execute.
	codeMode bool
	// before writes the settings that triad is merged into; after does what triad advises.
	before func(u *user, url string)
	after  func(u *user)
}

func dsh() agentHost {
	return agentHost{
		name: "dsh", command: []string{"--profile", "headless", "go"}, prefix: "mcp__triad__",
		before: func(u *user, url string) {
			u.env = append(u.env, "DSH_HOME="+filepath.Join(u.home, ".dsh"), "DSH_TELEMETRY_DISABLED=1",
				"DEEPSEEK_API_KEY="+teamKey, "DEEPSEEK_BASE_URL="+url, "DEEPSEEK_SEARCH_BASE_URL="+url)
		},
	}
}

func claude() agentHost {
	return agentHost{
		name: "claude", command: []string{"-p", "go", "--allowedTools", "mcp__triad"}, prefix: "mcp__triad__",
		before: func(u *user, url string) {
			u.env = append(u.env, "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL="+url,
				"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
		},
	}
}

func codex() agentHost {
	return agentHost{
		name: "codex", command: []string{"exec", "--skip-git-repo-check", "go"}, namespace: "mcp__triad",
		before: func(u *user, url string) {
			u.write(codexSettings(u), fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
chatgpt_base_url = "%s"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%[1]s/v1"
wire_api = "responses"
`, url))
		},
		after: addToCodexEntry(`default_tools_approval_mode = "approve"`),
	}
}

func codexSettings(u *user) string { return filepath.Join(u.home, ".codex", "config.toml") }

// addToCodexEntry also sets `required`, without which Codex may ask its model before the server is up.
func addToCodexEntry(lines string) func(*user) {
	return func(u *user) {
		const table = "[mcp_servers.triad]\n"
		u.write(codexSettings(u), strings.Replace(u.read(codexSettings(u)), table, table+"required = true\n"+lines+"\n", 1))
	}
}

func gemini() agentHost {
	return agentHost{
		name: "gemini", prefix: "mcp_triad_",
		command: []string{"-m", "gemini-2.5-flash", "--allowed-tools", "mcp_triad_tri_run", "-p", "go"},
		before: func(u *user, url string) {
			u.env = append(u.env, "GEMINI_API_KEY=scripted", "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_CLI_TRUST_WORKSPACE=true")
			u.write(filepath.Join(u.home, ".gemini", "settings.json"), `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}`)
		},
	}
}

func opencode() agentHost {
	return agentHost{
		name: "opencode", command: []string{"run", "--standalone", "-m", "scripted/m", "go"}, codeMode: true,
		before: func(u *user, url string) {
			u.env = append(u.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")
			u.write(filepath.Join(u.home, ".config", "opencode", "opencode.jsonc"), fmt.Sprintf(`{
  // The host's own model.
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "scripted"}, "models": {"m": {}},
  }},
}`, url))
		},
	}
}
