package config

import (
	"os"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

const programs = `
endpoints:
  - {id: codex, preset: Codex-CLI}
  - {id: mine, protocol: cli, command: [my-agent, --model, "{{model}}"], loginPaths: [~/.my-agent]}
  - {id: web, baseUrl: "http://127.0.0.1:1/v1"}
`

func TestProgramsMakeATeamWithoutModels(t *testing.T) {
	c := must(newStore(t, "endpoints: [{id: codex-cli}, {id: claude, preset: claude-cli}]").Load())
	writer, reviewer := must(c.Target(c.modelOf(KindExecute))), must(c.Target(c.modelOf(KindReview)))
	if writer.Program.Command[0] != "codex" || writer.Family != "gpt" || reviewer.Family != "claude" || writer.Prices.Known {
		t.Errorf("the writer is %+v, and the reviewer %+v", writer, reviewer)
	}
}

func TestAFaultyProgramIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		`endpoints: [{id: a, protocol: cli}]`:                                       "command: is required",
		`endpoints: [{id: openai, protocol: cli}]`:                                  "command: is required",
		`endpoints: [{id: a, protocol: cli, command: "agent --quiet"}]`:             "never a shell line",
		`endpoints: [{id: a, protocol: cli, command: [./agent]}]`:                   "full path",
		`endpoints: [{id: a, protocol: cli, command: [a, sk-0123456789abcdefghi]}]`: "a key must never",
		`endpoints: [{id: a, command: [agent]}]`:                                    "add protocol: cli",
		`endpoints: [{id: a, preset: codex-cli, baseUrl: "http://127.0.0.1:1"}]`:    "no address",
		`endpoints: [{id: a, preset: codex-cli, protocol: openai}]`:                 "must be cli",
		`endpoints: [{id: a, preset: codex-cli, loginPaths: [.codex]}]`:             "start with ~/",
		programs + `models: [{id: m, endpoint: mine, model: "--yolo"}]`:             "becomes an argument",
		programs + `models: [{id: m, endpoint: mine, model: "a;b"}]`:                "becomes an argument",
		programs + `models: [{id: m, endpoint: codex, model: a, inputPrice: 1}]`:    "no cap could hold",
		programs + `models: [{id: m, endpoint: web, model: a, protocol: cli}]`:      "must be one of",
	} {
		if _, err := newStore(t, text).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyTheUserSetsUpAProgram(t *testing.T) {
	type fields = map[string]any
	for _, edit := range []Edit{
		{Action: "set-endpoint", ID: "claude-cli"},
		{Action: "set-endpoint", Spec: fields{"preset": "gemini-cli"}},
		{Action: "set-endpoint", ID: "new", Spec: fields{"Protocol": "CLI", "command": []any{"sh"}}},
		{Action: "set-endpoint", ID: "web", Spec: fields{"baseUrl": nil, "preset": "codex-cli"}},
		{Action: "set-endpoint", ID: "MINE", Spec: fields{"command": []any{"sh"}}},
		{Action: "set-endpoint", ID: "mine", Spec: fields{"loginPaths": []any{"~/.ssh"}}},
		{Action: "set-endpoint", ID: "codex", Spec: fields{"envKey": "OPENAI_API_KEY"}},
		{Action: "set-endpoint", ID: "codex", Spec: fields{"preset": "ollama"}},
		{Action: "set-settings", Settings: fields{"dailyCliRuns": 6}},
		{Action: "set-settings", Settings: fields{"dailyCliRuns": 0}},
		{Action: "set-settings", Settings: fields{"dailyCliRuns": nil}},
		{Action: "add-model", ID: "free", Spec: fields{"endpoint": "mine", "model": "a", "inputPrice": 0, "outputPrice": 0}},
		{Action: "reset"},
	} {
		s := newStore(t, programs+"settings: {dailyCliRuns: 5}\n")
		if _, err := s.Edit(t.Context(), edit); fault.KindOf(err) != fault.Guard {
			t.Errorf("%+v: %v", edit, err)
		}
		edit.AsUser = true
		if _, err := s.Edit(t.Context(), edit); err != nil {
			t.Errorf("%+v: %v", edit, err)
		}
	}
	s := newStore(t, programs)
	must(s.Edit(t.Context(), Edit{Action: "set-settings", Settings: fields{"dailyCliRuns": 1}}))
	must(s.Edit(t.Context(), Edit{Action: "add-model", ID: "other", Spec: fields{"endpoint": "codex", "model": "gpt-6"}}))
	if _, err := s.SetKey(t.Context(), "codex", "sk-0123456789abcdefghi"); err == nil || !strings.Contains(err.Error(), "its own login") {
		t.Errorf("a key for a program: %v", err)
	}
}

func TestAnImportSetsUpNoProgram(t *testing.T) {
	const rest = `"models": [{"id": "m", "endpoint": "web", "model": "m"}], "layers": [{"id": "execute", "kind": "execute", "model": "m"}]`
	for _, part := range []string{
		`"endpoints": [{"id": "new", "protocol": "cli", "command": ["sh"]}]`,
		`"endpoints": [{"id": "mine", "command": ["sh"]}]`,
		`"endpoints": [], "settings": {"dailyCliRuns": 0}`,
	} {
		s := newStore(t, programs)
		_, err := s.Import(t.Context(), []byte("{"+part+", "+rest+"}"))
		if fault.KindOf(err) != fault.Guard || string(must(os.ReadFile(s.Path()))) != programs {
			t.Errorf("%s: %v", part, err)
		}
	}
}
