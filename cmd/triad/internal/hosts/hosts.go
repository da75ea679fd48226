// Package hosts registers triad's MCP server in agent hosts.
package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// serverName is what every host calls triad, and so the prefix of its tools.
const serverName = "triad"

// host is everything that differs between hosts.
type host struct {
	name, title string
	// waitSeconds stays below the host's call time-out, and inlineBytes below what it shows of a result.
	waitSeconds, inlineBytes int
	file                     func(home string) string
	format                   format
	// base is what a new entry holds beside the launch.
	base []field
	// envField names the entry's environment. With joined, the arguments follow the program in `command`.
	envField string
	joined   bool
	// forwardField lists the variables that the host hands on, where it drops the proxy's otherwise.
	forwardField string
	// add is the host's own command for a new entry, where it has one.
	add func(launch) []string
	// advice says how keys reach the server, and what else to set.
	advice string
}

const (
	keysRemoved = "It removes API keys from a server's environment, so store each with `triad key set ENDPOINT`."
	keysPassed  = "Store each key with `triad key set ENDPOINT`. A variable such as DEEPSEEK_API_KEY works too, if it is set where the host starts."
)

func known() []host {
	stdio := []field{{[]string{"type"}, "stdio"}}
	return []host{{
		name: "dsh", title: "DeepSeek Harness", waitSeconds: 45, inlineBytes: 40000, envField: "env",
		file: under("DSH_HOME", ".dsh", "cordis.patch.yml"), format: cordisPatch{},
		advice: "The entry hands DEEPSEEK_API_KEY on to triad, if it is set where DSH starts. DSH removes other keys from\n" +
			"a server's environment, so store them with `triad key set ENDPOINT`.",
	}, {
		name: "claude", title: "Claude Code", waitSeconds: 600, inlineBytes: 40000, envField: "env", base: stdio,
		file: under("CLAUDE_CONFIG_DIR", "", ".claude.json"), format: jsonFile{"mcpServers"},
		add: func(l launch) []string {
			return slices.Concat([]string{"claude", "mcp", "add", "--scope", "user", serverName}, l.envFlag(), []string{"--", l.binary}, l.args)
		},
		advice: keysPassed,
	}, {
		name: "codex", title: "Codex", waitSeconds: 240, inlineBytes: 10000, envField: "env", forwardField: "env_vars",
		file: under("CODEX_HOME", ".codex", "config.toml"), format: tomlFile{},
		add: func(l launch) []string {
			return slices.Concat([]string{"codex", "mcp", "add", serverName}, l.envFlag(), []string{"--", l.binary}, l.args)
		},
		advice: keysRemoved + "\nCodex asks before a call that can write, such as tri_run, and `codex exec` refuses it. To allow them, add\n" +
			"default_tools_approval_mode = \"approve\" under [mcp_servers.triad].",
	}, {
		name: "gemini", title: "Gemini CLI", waitSeconds: 480, inlineBytes: 30000, envField: "env",
		file: under("GEMINI_CLI_HOME", "", ".gemini/settings.json"), format: jsonFile{"mcpServers"},
		add: func(l launch) []string {
			return slices.Concat([]string{"gemini", "mcp", "add", "--scope", "user"}, l.envFlag(), []string{serverName, l.binary, "--"}, l.args)
		},
		advice: keysRemoved,
	}, {
		name: "opencode", title: "opencode", waitSeconds: 45, inlineBytes: 40000, envField: "environment", joined: true,
		base: []field{{[]string{"type"}, "local"}}, file: opencodeFile, format: jsonFile{"mcp"},
		advice: keysPassed,
	}, {
		name: "cursor", title: "Cursor", waitSeconds: 45, inlineBytes: 10000, envField: "env",
		file: func(home string) string { return filepath.Join(home, ".cursor", "mcp.json") }, format: jsonFile{"mcpServers"},
		advice: "An editor seldom has your shell's variables, so store each key with `triad key set ENDPOINT`.",
	}, {
		name: "vscode", title: "VS Code", waitSeconds: 240, inlineBytes: 7000, envField: "env", base: stdio,
		file: func(string) string { return filepath.Join(".vscode", "mcp.json") }, format: jsonFile{"servers"},
		advice: "The entry serves this folder only: run the command in each project that should have triad.\n" + keysPassed,
	}}
}

// Names lists the hosts that Install knows.
func Names() []string {
	var names []string
	for _, h := range known() {
		names = append(names, h.name)
	}
	return names
}

// lookup takes a host's name or title, in any letter case.
func lookup(name string) (host, bool) {
	name = strings.TrimSpace(name)
	for _, h := range known() {
		if strings.EqualFold(name, h.name) || strings.EqualFold(name, h.title) {
			return h, true
		}
	}
	return host{}, false
}

// under finds a file in the folder that a variable names, else in a folder of the user's home.
func under(variable, folder, name string) func(home string) string {
	return func(home string) string {
		if moved := os.Getenv(variable); moved != "" {
			return filepath.Join(moved, name)
		}
		return filepath.Join(home, folder, name)
	}
}

// opencodeFile prefers the commented form, which wins where both exist.
func opencodeFile(home string) string {
	plain := under("XDG_CONFIG_HOME", ".config", "opencode/opencode.json")(home)
	if _, err := os.Stat(plain + "c"); err == nil {
		return plain + "c"
	}
	return plain
}
