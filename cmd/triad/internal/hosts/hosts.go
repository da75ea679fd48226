// Package hosts registers triad's MCP server in agent hosts.
package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"triad/internal/atomicfile"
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
	// shells names, for each operating system, the shell in which the host has its model write commands.
	shells map[string]string
	// add is the host's own command for a new entry, where it has one.
	add func(launch) []string
	// advice says how keys reach the server, and what else to set.
	advice string
}

const (
	keysRemoved = "It removes API keys from a server's environment, so store each with `triad key set ENDPOINT`."
	keysPassed  = "Store each key with `triad key set ENDPOINT`. " +
		"A variable such as DEEPSEEK_API_KEY works too, if it is set where the host starts."
)

func known() []host {
	stdio := []field{{[]string{"type"}, "stdio"}}
	return []host{{
		name: "dsh", title: "DeepSeek Harness", waitSeconds: 45, inlineBytes: 40000, envField: "env",
		file: under("DSH_HOME", ".dsh", "cordis.patch.yml"), format: cordisPatch{},
		shells: map[string]string{"windows": "powershell"},
		advice: "The entry hands DEEPSEEK_API_KEY on to triad, if it is set where DSH starts. " +
			"DSH removes other keys from\n" +
			"a server's environment, so store them with `triad key set ENDPOINT`.",
	}, {
		name: "claude", title: "Claude Code", waitSeconds: 600, inlineBytes: 40000, envField: "env", base: stdio,
		file: under("CLAUDE_CONFIG_DIR", "", ".claude.json"), format: jsonFile{"mcpServers"},
		add: func(l launch) []string {
			add := []string{"claude", "mcp", "add", "--scope", "user", serverName}
			return slices.Concat(add, l.envFlag(), []string{"--", l.binary}, l.args)
		},
		advice: keysPassed,
	}, {
		name: "codex", title: "Codex", waitSeconds: 240, inlineBytes: 10000, envField: "env", forwardField: "env_vars",
		file: under("CODEX_HOME", ".codex", "config.toml"), format: tomlFile{},
		add: func(l launch) []string {
			add := []string{"codex", "mcp", "add", serverName}
			return slices.Concat(add, l.envFlag(), []string{"--", l.binary}, l.args)
		},
		advice: keysRemoved + "\nCodex asks before a call that can write, such as tri_run, " +
			"and `codex exec` refuses it. To allow them, add\n" +
			"default_tools_approval_mode = \"approve\" under [mcp_servers.triad].",
	}, {
		name: "gemini", title: "Gemini CLI", waitSeconds: 480, inlineBytes: 30000, envField: "env",
		file: under("GEMINI_CLI_HOME", "", ".gemini/settings.json"), format: jsonFile{"mcpServers"},
		add: func(l launch) []string {
			add := []string{"gemini", "mcp", "add", "--scope", "user"}
			return slices.Concat(add, l.envFlag(), []string{serverName, l.binary, "--"}, l.args)
		},
		advice: keysRemoved,
	}, {
		name: "opencode", title: "opencode", waitSeconds: 45, inlineBytes: 40000, envField: "environment", joined: true,
		base: []field{{[]string{"type"}, "local"}}, file: opencodeFile, format: jsonFile{"mcp"},
		advice: keysPassed,
	}, {
		name: "cursor", title: "Cursor", waitSeconds: 45, inlineBytes: 10000, envField: "env",
		file:   func(home string) string { return filepath.Join(home, ".cursor", "mcp.json") },
		format: jsonFile{"mcpServers"},
		advice: "An editor seldom has your shell's variables, so store each key with `triad key set ENDPOINT`.",
	}, {
		name: "vscode", title: "VS Code", waitSeconds: 240, inlineBytes: 7000, envField: "env", base: stdio,
		file: func(string) string { return filepath.Join(".vscode", "mcp.json") }, format: jsonFile{"servers"},
		advice: "The entry serves this folder only: run the command in each project that should have triad.\n" +
			keysPassed,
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

const byteOrderMark = "\ufeff"

// settingsFile is a host's file, with the marks of how it was saved taken off its text.
type settingsFile struct {
	path, raw, text string
	mode            fs.FileMode
	marked, crlf    bool
}

// readSettings takes a missing file for an empty one.
func readSettings(path string) (settingsFile, error) {
	file := settingsFile{path: path, mode: 0o600}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	file.raw, file.mode = string(data), info.Mode().Perm()
	if !utf8.Valid(data) || strings.ContainsRune(file.raw, 0) {
		return file, errors.New("the file is not UTF-8, so it was left alone; save it as UTF-8 and run this again")
	}
	file.text, file.marked = strings.CutPrefix(file.raw, byteOrderMark)
	// Mixed line ends stay as they are.
	if lines := strings.Count(file.text, "\n"); lines > 0 && lines == strings.Count(file.text, "\r\n") {
		file.text, file.crlf = strings.ReplaceAll(file.text, "\r\n", "\n"), true
	}
	return file, nil
}

// backUp precedes every change, so it refuses a read-only file. It never replaces an earlier
// backup, and makes none of an empty file.
func (f settingsFile) backUp() (path string, err error) {
	if f.mode&0o200 == 0 {
		return "", errors.New("the file is read-only, so it was left alone; " +
			"make it writable, or add the settings where it is generated")
	}
	if f.raw == "" {
		return "", nil
	}
	for n := 1; ; n++ {
		path = fmt.Sprintf("%s.triad-%d.bak", f.path, n)
		backup, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			_, err = backup.WriteString(f.raw)
			err = errors.Join(err, backup.Sync(), backup.Close())
		}
		if err != nil {
			return "", fmt.Errorf("cannot make a backup, so the file was left alone: %w", err)
		}
		return path, nil
	}
}

// write replaces the file in one step, saved as it was.
func (f settingsFile) write(text string) error {
	if f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if f.marked {
		text = byteOrderMark + text
	}
	return atomicfile.Write(f.path, []byte(text), f.mode)
}

// endLine makes sure that what is appended starts on a line of its own.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
