package program

import (
	"slices"
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

var noon = time.Date(2026, 12, 27, 12, 0, 0, 0, time.UTC)

// read feeds the output a few bytes at a time, as a pipe may.
func read(preset, stdout, stderr string, exit int) (reply adapters.Reply, failure *adapters.Error, progress []string) {
	r := NewReader(&config.Program{Preset: preset, Command: []string{"agent"}})
	r.Progress = func(text string) { progress = append(progress, text) }
	for part := range slices.Chunk([]byte(stdout), 7) {
		r.Stdout(part)
	}
	r.Stderr([]byte(stderr))
	reply, failure = r.End(sandbox.Launched{Exit: exit, Stderr: stderr}, noon)
	return reply, failure, progress
}

func TestEachFormatGivesTheLastTextTokensAndProgress(t *testing.T) {
	for preset, stdout := range map[string]string{
		"codex-cli": `a line of noise
{"type":"item.completed","item":{"type":"agent_message","text":"Looking."}}
{"type":"error","message":"Reconnecting"}
{"type":"item.started","item":{"type":"command_execution","command":"make"}}
{"type":"item.completed","item":{"type":"agent_message","text":"好了"}}
{"type":"turn.completed","usage":{"input_tokens":30,"cached_input_tokens":20,"output_tokens":5}}`,
		"claude-cli": `{"type":"user","message":{"content":"text"}}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"make"}}]}}
{"type":"result","result":"好了","total_cost_usd":1,"usage":{"input_tokens":10,"cache_read_input_tokens":20,"output_tokens":5}}`,
		"gemini-cli": `{"type":"message","role":"assistant","content":"Looking."}
{"type":"tool_use","tool_name":"shell","parameters":{"command":"make"}}
{"type":"message","role":"assistant","content":"好"}
{"type":"message","role":"assistant","content":"了"}
{"type":"result","status":"success","stats":{"total_tokens":35,"input_tokens":30,"output_tokens":2,"cached":20}}`,
		"dsh-cli": `{"type":"tool_call","tool":"bash","input":{"command":"make"}}
{"type":"status","phase":"step_end","usage":{"inputTokens":10,"outputTokens":5,"cacheReadTokens":20}}
{"type":"status","phase":"turn_end","reason":{"kind":"completed"}}
{"type":"final","text":"好了"}`,
		"opencode-cli": `{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"make"}}}}
{"type":"step_finish","part":{"reason":"tool-calls","tokens":{"input":4,"output":1,"reasoning":2}}}
{"type":"text","part":{"text":"好了"}}
{"type":"step_finish","part":{"reason":"stop","cost":1,"tokens":{"input":6,"output":2,"cache":{"read":20}}}}`,
	} {
		reply, failure, progress := read(preset, stdout, "", 0)
		if failure != nil || reply.Message.Text != "好了" || *reply.Bill.Usage != (adapters.Usage{Input: 10, CacheRead: 20, Output: 5}) || reply.Bill.CostUSD != "" {
			t.Errorf("%s: %+v, %+v, %v", preset, reply, reply.Bill.Usage, failure)
		}
		if !strings.Contains(strings.Join(progress, "\n"), "make") {
			t.Errorf("%s: progress %q", preset, progress)
		}
	}
}

func TestFailuresAreToldApartWhateverTheStatus(t *testing.T) {
	for _, c := range []struct {
		preset, stdout, stderr string
		exit                   int
		kind                   adapters.ErrorKind
		wait                   time.Duration
		says                   string
	}{
		{"codex-cli", "", "Error: Not logged in.", 1, adapters.Auth, 0, "`codex login`"},
		{"codex-cli", `{"type":"turn.failed","error":{"message":"You've hit your usage limit. Try again at Dec 28th, 2026 1:59 PM."}}`, "", 0, adapters.RateLimit, 26 * time.Hour, ""},
		{"codex-cli", `{"type":"item.completed","item":{"type":"agent_message","text":"Half"}}`, "", 0, adapters.Unavailable, 0, "no answer"},
		{"claude-cli", `{"type":"result","is_error":true,"result":"Please run /login"}`, "", 0, adapters.Auth, 0, "`claude auth login`"},
		{"claude-cli", `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1798376400}}` + "\n" +
			`{"type":"result","is_error":true,"result":"Stopped"}`, "", 1, adapters.RateLimit, time.Hour, ""},
		{"claude-cli", `{"type":"result","is_error":true,"result":"Prompt is too long"}`, "", 1, adapters.ContextLength, 0, ""},
		{"gemini-cli", "", "Please set an Auth method", 41, adapters.Auth, 0, "`gemini`"},
		{"gemini-cli", `{"type":"result","status":"error","error":{"message":"Your quota will reset after 2h3m."}}`, "", 173, adapters.RateLimit, 123 * time.Minute, ""},
		{"opencode-cli", `{"type":"error","error":{"name":"APIError","data":{"statusCode":401,"message":"no"}}}`, "", 0, adapters.Auth, 0, "`opencode auth login`"},
		{"opencode-cli", "", `message="stream error" error.error="Usage limit reached"` + "\n", 0, adapters.RateLimit, unknownReset, ""},
		{"opencode-cli", `{"type":"error","error":{"type":"provider.auth","message":"no","status":401}}`, "", 1, adapters.Auth, 0, "`opencode auth login`"},
		{"codex-cli", `{"type":"turn.failed","error":{"message":"Your workspace is out of credits. Add credits to continue."}}`, "", 1, adapters.OutOfMoney, 0, ""},
		{"codex-cli", `{"type":"turn.failed","error":{"message":"You hit your spend cap set in your workspace."}}`, "", 1, adapters.OutOfMoney, 0, ""},
		{"gemini-cli", "", "Error authenticating: IneligibleTierError: This client is no longer supported", 1, adapters.Auth, 0, "no personal Google plan"},
		{"dsh-cli", `{"type":"status","phase":"turn_end","reason":{"kind":"error","error":{"message":"Insufficient Balance","status":402}}}` + "\n" +
			`{"type":"final","text":""}`, "", 1, adapters.OutOfMoney, 0, ""},
		{"", "Not logged in. Please run agent login", "", 0, adapters.Auth, 0, "loginPaths"},
		{"", "", "usage limit reached, try again in 1 hour and 5 minutes", 0, adapters.RateLimit, 65 * time.Minute, ""},
		{"", "", "Limit reached, resets 9am", 1, adapters.RateLimit, 21*time.Hour + time.Minute, ""},
		{"", "Not logged in.\r\nRun `agent login` first.", "", 0, adapters.Auth, 0, "loginPaths"},
		{"", "Usage limit reached", "a warning", 1, adapters.RateLimit, unknownReset, ""},
		{"", "I changed the quota check.", "TypeError", 1, adapters.Unavailable, 0, "TypeError"},
		{"", "half", "\x1b[31mpanic\x1b[0m", 2, adapters.Unavailable, 0, "status 2. panic half"},
		{"", "The page says not logged in when the quota is used up.", "rate limit", 0, "", 0, ""},
	} {
		_, failure, _ := read(c.preset, c.stdout, c.stderr, c.exit)
		if failure == nil {
			failure = &adapters.Error{}
		}
		if failure.Kind != c.kind || failure.RetryAfter != c.wait || !strings.Contains(failure.Message, c.says) {
			t.Errorf("%+v: got %#v", c, failure)
		}
	}
}

func TestWorkThatAProgramBrokeOffIsCutOff(t *testing.T) {
	const (
		says    = `{"type":"message","role":"assistant","content":"So far"}` + "\n"
		stops   = `{"type":"error","severity":"warning","message":"Loop detected, stopping execution"}` + "\n"
		success = `{"type":"result","status":"success"}`
		step    = `{"type":"text","part":{"text":"So far"}}` + "\n" + `{"type":"step_finish","part":{"reason":`
	)
	for _, c := range []struct {
		preset, stdout string
		cutOff         bool
	}{
		{"gemini-cli", says + stops + success, true},
		{"gemini-cli", stops + says + success, false},
		{"opencode-cli", step + `"length"}}`, true},
		{"opencode-cli", step + `"content-filter"}}`, true},
		{"opencode-cli", step + `"error"}}`, true},
		{"opencode-cli", step + `"stop"}}`, false},
	} {
		if reply, failure, _ := read(c.preset, c.stdout, "", 0); failure != nil || reply.Truncated != c.cutOff {
			t.Errorf("%+v: got %+v, %v", c, reply, failure)
		}
	}
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	r := NewReader(&config.Program{Command: []string{"agent"}})
	for range 5 {
		r.Stdout([]byte(strings.Repeat("x", 1<<20)))
	}
	if reply, _ := r.End(sandbox.Launched{}, noon); !reply.Truncated || len(reply.Message.Text) != maxTextBytes {
		t.Errorf("%d bytes", len(reply.Message.Text))
	}
}

func TestAProgramsOwnGuardsGoOnlyInsideTheSandbox(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, listed := range catalog.Presets() {
		p, known := presets[listed.ID]
		if known != (listed.Program != "") {
			t.Errorf("the catalogue and this package disagree about %s", listed.ID)
		}
		for _, confined := range []bool{true, false} {
			target := config.Target{Name: "big", Program: &config.Program{Preset: listed.ID, Command: []string{"go"}}}
			start, err := Start(target, Use{Confined: confined, Edits: true})
			start.Close()
			line := strings.Join(slices.Concat(start.Args, start.Env), " ")
			unguarded, model := p.confined, "--model big"
			if listed.ID == "dsh-cli" {
				unguarded, model = "danger-full-access", "--patch"
			}
			if known && (err != nil || strings.Contains(line, unguarded) != confined || !strings.Contains(line, model)) {
				t.Errorf("%s, confined %t: %s, %v", listed.ID, confined, line, err)
			}
		}
	}
}

func TestARelayIsNotSentTheLoginInPlaceOfItsKey(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "the-relays")
	for _, envKey := range []string{"", "ANTHROPIC_AUTH_TOKEN"} {
		start, _ := Start(config.Target{Program: &config.Program{Preset: "claude-cli", Command: []string{"go"}, EnvKey: envKey}}, Use{})
		if named := envKey != ""; slices.Contains(start.Env, "ANTHROPIC_BASE_URL") != named || slices.Contains(start.Env, "ANTHROPIC_AUTH_TOKEN") != named {
			t.Errorf("envKey %q passes %q", envKey, start.Env)
		}
	}
}

func TestOpencodeIsStartedAsItsVersionNeeds(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	target := config.Target{Name: "a/b", Effort: "high", Program: &config.Program{Preset: "opencode-cli", Command: []string{"go"}}}
	for version, want := range map[string]string{
		"1.19.5\n":          "ERROR --model a/b --variant high",
		"opencode v2.1.0\n": "--standalone --format json --title triad --model a/b#high",
		"":                  "--standalone",
	} {
		start, err := Start(target, Use{Run: func(p sandbox.Program) { p.Stdout([]byte(version)) }})
		if line := strings.Join(start.Args, " "); err != nil || !strings.Contains(line, want) {
			t.Errorf("version %q: got %s, %v; want %s", version, line, err, want)
		}
	}
}
