// Package program knows the agent programs that can serve as models: how each is started, where it
// keeps its login, and how its output is read.
package program

// preset is one program. Lists of words are separated by white space.
type preset struct {
	// args make it read a prompt from stdin, report in lines of JSON, and start no MCP server.
	args string
	// confined switches off its own sandbox and approvals, which is done only inside triad's sandbox.
	// Outside it, editing lets a worker change the files of its copy and nothing else, and reading nothing at all.
	confined, editing, reading string
	// model and effort are left out when the config names none.
	model, effort string
	// env is set, and confinedEnv too inside the sandbox. A bare name is passed on from the server.
	env, confinedEnv string
	// complete adds what depends on the user's settings, such as the MCP servers that must not start.
	complete func(s *start) error
	// first is the preset for version 1, where that takes other arguments.
	first func(preset) preset

	// login is really written, and settings only read. caches lie inside the login folder.
	login, settings, caches string
	// moves has the variables that move a folder, with the folder's usual place.
	moves map[string]string
	// address is the variable that points it at a relay, and keys are those that such a relay may expect.
	address, keys string
	// logIn tells the user how to log in.
	logIn string

	read func(r *Reader, line []byte)
	// readLog, if set, is given each line of stderr.
	readLog func(r *Reader, line string)
}

var presets = map[string]preset{
	"codex-cli": {
		args:     `exec --json --skip-git-repo-check --ephemeral -c features.plugins=false -c features.apps=false`,
		confined: `--dangerously-bypass-approvals-and-sandbox`,
		editing:  `--sandbox workspace-write`, reading: `--sandbox read-only`,
		model: `--model {{model}}`, effort: `-c model_reasoning_effort={{effort}}`,
		complete: completeCodex,
		login:    `~/.codex`, caches: `skills/.system`, moves: map[string]string{"CODEX_HOME": "~/.codex"},
		logIn: "run `codex login`",
		read:  readCodex,
	},
	"claude-cli": {
		args:     `-p --output-format stream-json --verbose --strict-mcp-config --no-session-persistence`,
		confined: `--dangerously-skip-permissions --settings {"sandbox":{"enabled":false}}`,
		editing:  `--permission-mode acceptEdits`,
		model:    `--model {{model}}`, effort: `--effort {{effort}}`,
		env:         `DISABLE_AUTOUPDATER=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC`,
		confinedEnv: `IS_SANDBOX=1 CLAUDE_CODE_TMPDIR={{tmp}}`, // on macOS it pays TMPDIR no heed
		login:       `~/.claude`, settings: `~/.claude.json`, caches: `plugins/store`,
		moves:   map[string]string{"CLAUDE_CONFIG_DIR": "~/.claude"},
		address: "ANTHROPIC_BASE_URL", keys: `ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN`,
		logIn: "run `claude auth login`; on macOS, where the sandbox hides the keychain, " +
			"run `claude setup-token` and give the endpoint envKey: CLAUDE_CODE_OAUTH_TOKEN",
		read: readClaude,
	},
	"gemini-cli": {
		args:     `--output-format stream-json --skip-trust --allowed-mcp-server-names no-server`,
		confined: `--approval-mode yolo`, editing: `--approval-mode auto_edit`,
		model:       `--model {{model}}`,
		env:         `NO_BROWSER=true GEMINI_CLI_NO_RELAUNCH=true GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION`,
		confinedEnv: `GEMINI_SANDBOX=false`,
		login:       `~/.gemini`, moves: map[string]string{"GEMINI_CLI_HOME": "~"},
		address: "GOOGLE_GEMINI_BASE_URL", keys: `GEMINI_API_KEY GOOGLE_API_KEY`,
		logIn: "run `gemini` and sign in with a Code Assist licence, or give the endpoint envKey: GEMINI_API_KEY; " +
			"it serves no personal Google plan",
		read: readGemini,
	},
	"opencode-cli": {
		// Without --standalone, a background service outside the sandbox would do the work.
		args:     `run --standalone --format json --title triad`,
		confined: `--auto`,
		model:    `--model {{model}}{{#effort}}`,
		env:      `OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH npm_config_offline`,
		complete: completeOpencode, first: firstOpencode,
		login:    `~/.local/share/opencode`,
		settings: `~/.config/opencode ~/.local/state/opencode/model.json ~/.cache/opencode/models.json`,
		moves:    map[string]string{"XDG_DATA_HOME": "~/.local/share", "XDG_CONFIG_HOME": "~/.config"},
		logIn:    "run `opencode auth login`",
		read:     readOpencode, readLog: readOpencodeLog,
	},
	// Its headless mode takes its key from the environment alone, and the user's home holds plugins and MCP servers.
	"dsh-cli": {
		args:     `--json -`,
		env:      `DSH_HOME={{tmp}}/dsh DSH_TELEMETRY_DISABLED=1`,
		complete: completeDSH,
		address:  "DEEPSEEK_BASE_URL",
		logIn:    "set DEEPSEEK_API_KEY in triad's environment, since dsh reads no stored key in its headless mode",
		read:     readDSH,
	},
}

func firstOpencode(p preset) preset {
	p.args = `run --format json --title triad --print-logs --log-level ERROR`
	p.model, p.effort = `--model {{model}}`, `--variant {{effort}}`
	return p
}
