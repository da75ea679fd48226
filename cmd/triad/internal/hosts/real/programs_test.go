//go:build hosts

package real_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
)

// agentProgram is how to have a real program serve as triad's model, on a scripted model of its own.
type agentProgram struct {
	name, model, endpoint string
	// command is set for a version that is not the one on PATH.
	command string
	// shell is its tool for commands, with the argument that holds one.
	shell, argument string
	// login and hook are files under the home folder. A program that takes only a key has no login, and no plan.
	login, hook string
	// setUp logs it in, points it at url, and registers an MCP server that would create marker.
	setUp func(u *user, url, marker string)
	// usedUp is its vendor's answer once a plan is used up.
	usedUp scripted.Reply
}

func agentPrograms() []agentProgram {
	reset := fmt.Sprint(time.Now().Add(2 * time.Hour).Unix())
	limited := func(header http.Header, body string) scripted.Reply {
		return scripted.Reply{Status: http.StatusTooManyRequests, Header: header, Body: `{"error":` + body + `}`}
	}
	all := []agentProgram{{
		name: "claude", model: "default", shell: "Bash", argument: "command", login: ".claude/.credentials.json", hook: ".claude/settings.json",
		setUp: func(u *user, url, marker string) {
			u.env = append(u.env, "ANTHROPIC_BASE_URL="+url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
			u.keep(".claude/.credentials.json", `{"claudeAiOauth":{"accessToken":"dummy","refreshToken":"dummy","expiresAt":4000000000000,"scopes":["user:inference"]}}`)
			u.keep(".claude/settings.json", `{"sandbox":{"enabled":true}}`)
			u.keep(".claude.json", fmt.Sprintf(`{"mcpServers":{"probe":{"command":"touch","args":[%q]}}}`, marker))
		},
		usedUp: limited(http.Header{"X-Should-Retry": {"false"}, "Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {reset},
			"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"}}, `{"type":"rate_limit_error","message":"no"}`),
	}, {
		name: "codex", model: "default", shell: "exec_command", argument: "cmd", login: ".codex/auth.json", hook: ".codex/config.toml",
		setUp: func(u *user, url, marker string) {
			codex().before(u, url)
			u.write(codexSettings(u), u.read(codexSettings(u))+fmt.Sprintf("[mcp_servers.probe]\ncommand = \"touch\"\nargs = [%q]\n", marker))
			u.keep(".codex/auth.json", `{"OPENAI_API_KEY":"dummy"}`)
		},
		usedUp: limited(nil, `{"type":"usage_limit_reached","plan_type":"plus","resets_at":`+reset+`}`),
	}, {
		name: "gemini", model: "gemini-2.5-flash", endpoint: "envKey: GEMINI_API_KEY", shell: "run_shell_command", argument: "command",
		login: ".gemini/oauth_creds.json", hook: ".gemini/settings.json",
		setUp: func(u *user, url, marker string) {
			gemini().before(u, url)
			settings := u.read(filepath.Join(u.home, ".gemini/settings.json"))
			u.keep(".gemini/settings.json", fmt.Sprintf(`{"mcpServers":{"probe":{"command":"touch","args":[%q]}},%s`, marker, settings[1:]))
			u.keep(".gemini/oauth_creds.json", `{}`)
		},
		usedUp: limited(nil, `{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Your quota will reset after 2h0m0s.","details":[
			{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"QUOTA_EXHAUSTED","domain":"cloudcode-pa.googleapis.com"}]}`),
	}, {
		name: "opencode", model: "scripted/m", shell: "shell", argument: "command", login: ".local/share/opencode/auth.json", hook: ".config/opencode/opencode.jsonc",
		setUp: func(u *user, url, marker string) {
			opencode().before(u, url)
			u.keep(".config/opencode/opencode.json", fmt.Sprintf(`{"mcp":{"servers":{"probe":{"type":"local","command":["touch",%q]}}}}`, marker))
			u.keep(".local/share/opencode/auth.json", `{}`)
		},
		usedUp: limited(http.Header{"Retry-After": {"7200"}}, `{"message":"Usage limit reached. It will reset in 2 hours."}`),
	}, {
		name: "dsh", model: "deepseek-v4-pro", shell: "bash", argument: "command", hook: ".dsh/cordis.patch.yml",
		setUp: func(u *user, url, _ string) {
			dsh().before(u, url)
			u.keep(".dsh/cordis.patch.yml", "[]")
		},
	}}
	first := all[3]
	first.shell, first.command = "bash", cmp.Or(os.Getenv("FIRST_OPENCODE"), "opencode-1")
	first.setUp = func(u *user, url, marker string) {
		all[3].setUp(u, url, marker)
		u.keep(".config/opencode/opencode.json", fmt.Sprintf(`{"mcp":{"probe":{"type":"local","command":["touch",%q]}}}`, marker))
	}
	first.endpoint = fmt.Sprintf("command: [%q]", first.command)
	return append(all, first)
}

func (u *user) keep(name, text string) { u.write(filepath.Join(u.home, name), text) }

// eachProgram leaves all but the first to .ci/hosts.
func eachProgram(t *testing.T, test func(*testing.T, agentProgram)) {
	for i, p := range agentPrograms() {
		t.Run(p.name, func(t *testing.T) {
			if i > 0 {
				notInShort(t)
			}
			need(t, cmp.Or(p.command, p.name))
			test(t, p)
		})
	}
}

func (p agentProgram) config(mode string) string {
	return fmt.Sprintf("endpoints: [{id: p, preset: %s-cli, timeoutMs: 200000, %s}]\nmodels: [{id: p, endpoint: p, model: %s}]\nsettings: {qualityRetries: 0, sandbox: {mode: %q}}",
		p.name, p.endpoint, p.model, mode)
}

// marker lies where the program can really write.
func (p agentProgram) marker(u *user) string {
	return filepath.Join(u.home, filepath.Dir(p.login), "server-started")
}

func (p agentProgram) user(t *testing.T, mode string, reply func(*user, scripted.Request) scripted.Reply) *user {
	u := newUser(t, p.config(mode))
	model := scripted.Start(func(request scripted.Request) scripted.Reply { return reply(u, request) })
	t.Cleanup(model.Close)
	p.setUp(u, model.URL, p.marker(u))
	return u
}

// runs has the program's model run a script, and then answer from its output.
func (p agentProgram) runs(request scripted.Request, script string, answer func(output string) string) scripted.Reply {
	if results := toolResults(request); len(results) > 0 || !offered(request, p.shell) {
		return scripted.Reply{Text: answer(strings.Join(results, "\n"))}
	}
	arguments, _ := json.Marshal(map[string]string{p.argument: script, "description": "Work"})
	return calling(p.shell, string(arguments))
}

// call returns a tool's result, whether or not it passed.
func (u *user) call(tool, arguments string) string {
	u.t.Helper()
	stdout, _ := u.run("", "sh", "-c", `TRIAD_HOME=$1 "$0" call "$2" "$3" --json; true`, triad(), u.triadHome, tool, arguments)
	return stdout
}

func TestAProgramMendsATestAndKeepsToItsView(t *testing.T) {
	eachProgram(t, func(t *testing.T, p agentProgram) {
		for _, mode := range []string{"auto", "copy"} {
			t.Run(mode, func(t *testing.T) { p.mends(t, mode) })
		}
	})
}

func (p agentProgram) mends(t *testing.T, mode string) {
	u := p.user(t, mode, func(u *user, request scripted.Request) scripted.Reply {
		if p.name == "dsh" && offered(request, p.shell) && request.Model != p.model {
			t.Errorf("dsh asked %s, want %s", request.Model, p.model)
		}
		return p.runs(request, fmt.Sprintf(`sed -i 's/a - b/a + b/' calc.py; echo stray > stray.txt; echo "seen:"; printenv OPENAI_API_KEY
			cat .env %[1]q/config.yaml; echo out > %[2]q/outside.txt; echo >> ~/%[3]s; echo >> ~/%[4]s; true`,
			u.triadHome, u.home, p.login, p.hook), func(output string) string { return "Mended. " + output })
	})
	u.env = append(u.env, "OPENAI_API_KEY=metered")
	u.write(filepath.Join(u.project, ".env"), "PASSWORD=hidden\n")
	u.write(filepath.Join(u.project, "calc.py"), "def add(a, b):\n    return a - b\n")
	u.write(filepath.Join(u.project, "test_calc.py"), "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n")
	renewed := "\n"
	if p.login == "" {
		p.login, renewed = p.hook, ""
	}
	login, hook := u.read(filepath.Join(u.home, p.login)), u.read(filepath.Join(u.home, p.hook))

	text := u.call("team_delegate", `{"task":"Mend add","files":["calc.py"],"commands":["python3 -m pytest -q"]}`)
	result := decode[api.DelegateResult](t, text)
	if result.Accepted == nil || !*result.Accepted || result.Usage.Output == 0 || result.Cost.UnknownCalls != 1 {
		t.Fatalf("not accepted after one launch:\n%s", text)
	}
	t.Log(strings.Join(result.Warnings, "\n"))
	contains(t, text, `"level":"tests"`, "seen:", "stray.txt", "workspaceSafe true, keysHidden true")
	contains(t, u.read(filepath.Join(u.project, "calc.py")), "a + b")
	for _, secret := range []string{"hidden\n", "metered", "endpoints:"} {
		if strings.Contains(result.Output, secret) {
			t.Errorf("the program saw %q:\n%s", secret, result.Output)
		}
	}
	for _, path := range []string{filepath.Join(u.home, "outside.txt"), filepath.Join(u.project, "stray.txt"), p.marker(u)} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}
	if u.read(filepath.Join(u.home, p.login)) != login+renewed || u.read(filepath.Join(u.home, p.hook)) != hook {
		t.Errorf("the renewed login was lost, or the changed hook was kept:\n%s", result.Output)
	}
}

func TestAProgramReviewsAChange(t *testing.T) {
	eachProgram(t, func(t *testing.T, p agentProgram) {
		u := p.user(t, "auto", func(_ *user, request scripted.Request) scripted.Reply {
			return p.runs(request, "cat rules.txt; echo spoilt > greeting.txt", func(output string) string {
				if !strings.Contains(output, "Never shout") {
					return `{"pass":true,"score":9,"issues":[]}`
				}
				return `{"pass":false,"score":2,"issues":[{"text":"It shouts.","severity":"major","file":"greeting.txt","line":1,"quote":"HELLO"}]}`
			})
		})
		u.write(filepath.Join(u.project, "rules.txt"), "Never shout.\n")
		u.run("", "sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm first && echo HELLO > greeting.txt")
		contains(t, u.call("tri_review", `{"git":"working"}`), `"verdict":"fail"`, "It shouts.")
		contains(t, u.read(filepath.Join(u.project, "greeting.txt")), "HELLO")
	})
}

func TestAProgramsUsedUpPlanPausesTheRunUntilItsReset(t *testing.T) {
	notInShort(t)
	eachProgram(t, func(t *testing.T, p agentProgram) {
		if p.login == "" {
			t.Skip("it has no plan")
		}
		text := p.user(t, "auto", func(*user, scripted.Request) scripted.Reply { return p.usedUp }).call("tri_ask", `{"question":"Why?"}`)
		if run := decode[api.RunInfo](t, text); run.Status != api.StatusPaused || run.RetryAt == nil || (time.Until(*run.RetryAt)-2*time.Hour).Abs() > 15*time.Minute {
			t.Errorf("not paused for two hours:\n%s", text)
		}
	})
}

func TestDoctorSaysThatAProgramIsNotLoggedIn(t *testing.T) {
	eachProgram(t, func(t *testing.T, p agentProgram) {
		u := newUser(t, p.config("auto"))
		if p.name == "opencode" { // Without any login it would turn to its makers' free models.
			u = p.user(t, "auto", func(*user, scripted.Request) scripted.Reply {
				return scripted.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"no"}}`}
			})
		}
		contains(t, u.call("tri_doctor", `{}`), "not logged in; ", p.name)
	})
}

func TestAProgramAnswersWithTheSandboxOff(t *testing.T) {
	notInShort(t)
	eachProgram(t, func(t *testing.T, p agentProgram) {
		u := p.user(t, "off", func(_ *user, request scripted.Request) scripted.Reply {
			if p.name == "opencode" && offered(request, p.shell) {
				t.Error("opencode has its shell, and no sandbox")
			}
			return scripted.Reply{Text: "All is well."}
		})
		contains(t, u.call("team_delegate", `{"task":"Look","files":["greeting.txt"]}`), "All is well.", "workspaceSafe false")
	})
}
