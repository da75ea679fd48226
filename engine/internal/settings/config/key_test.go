package config

import (
	"testing"

	"triad/engine/internal/fault"
)

func TestOneKeyIsEnough(t *testing.T) {
	for _, file := range []string{"", "# mine\n", "endpoints: []\nmodels: []\n"} {
		for _, spec := range []string{`deepseek {`, `{"preset": "deepseek",`, `deepseek {"preset": "deepseek", "baseUrl": "http://127.0.0.1:9/v1",`, `deepseek {"baseUrl": "https://api.deepseek.com",`, ""} {
			s := newStore(t, file)
			if spec == "" {
				wantText(t, must(s.SetKey(t.Context(), " DeepSeek", testKey+"\n")), "encrypted file", "https://api.deepseek.com")
			} else {
				edit(t, s, "set-endpoint "+spec+`"apiKey": "`+testKey+`"}`)
			}
			wantPipeline(t, s, deepseekTeam)
			if got, err := keyOf(t, s, "deepseek"); got != testKey {
				t.Errorf("%q, %q: key %q, %v", file, spec, got, err)
			}
			if file == "# mine\n" {
				wantText(t, fileOf(s), "# mine")
			}
		}
	}
}

func TestVariablesGoOnlyWhereTheUserSentThem(t *testing.T) {
	s := newStore(t, `endpoints:
  - {id: own, preset: deepseek}
  - {id: relay, preset: deepseek, baseUrl: "https://relay.example"}
  - {id: named, baseUrl: "https://relay.example", envKey: DEEPSEEK_API_KEY}
  - {id: keyless, baseUrl: "https://relay.example"}`)
	_, err := keyOf(t, s, "own")
	wantError(t, err, fault.Config, "triad key set own", "DEEPSEEK_API_KEY")
	must(s.SetKey(t.Context(), "own", "a-stored-key"))
	t.Setenv("DEEPSEEK_API_KEY", testKey)
	for id, want := range map[string]string{"own": testKey, "named": testKey, "keyless": ""} {
		if got, err := keyOf(t, s, id); got != want || err != nil {
			t.Errorf("%s: %q, %v", id, got, err)
		}
	}
	_, err = keyOf(t, s, "relay")
	wantError(t, err, fault.Config, "triad key set relay")
}

func TestMovingAnEndpointLeavesItsSecretsBehind(t *testing.T) {
	s := newStore(t, "endpoints: [{id: a, preset: deepseek, envKey: MY_KEY, headers: {X-Team: mine}}]")
	must(s.SetKey(t.Context(), "a", testKey))
	t.Setenv("MY_KEY", testKey)
	edit(t, s, `set-endpoint a {"baseUrl": "https://other.example/v1", "headers": {"X-New": "1", "X-Team": "********"}}`)
	_, err := keyOf(t, s, "a")
	wantError(t, err, fault.Config, "stored for https://api.deepseek.com")
	if e := must(s.Load()).Endpoints[0]; asJSON(e.Headers) != `{"X-New":"1"}` || e.EnvKey != "" {
		t.Errorf("got %+v", e)
	}
}

func TestKeyCommands(t *testing.T) {
	s := newStore(t, local)
	_, err := s.SetKey(t.Context(), "opnai", testKey)
	wantError(t, err, fault.NotFound, `"openai"`)
	_, err = s.SetKey(t.Context(), testKey, testKey)
	wantError(t, err, fault.Argument, "never from the command line")
	_, err = s.SetKey(t.Context(), "openai", "two words")
	wantError(t, err, fault.Argument, "space")
	if must(s.SetKey(t.Context(), "local", testKey)); fileOf(s) != local {
		t.Errorf("storing a key rewrote the file:\n%s", fileOf(s))
	}
	wantText(t, must(s.SetKey(t.Context(), "openai", testKey)), "add-model")
	write(t, s, local)
	wantText(t, asJSON(must(s.ListKeys())), `"endpoint":"local","status":"stored"`, `"endpoint":"openai","status":"unused"`)

	write(t, s, "broken: [")
	if err := s.RemoveKey(t.Context(), "OpenAI"); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.RemoveKey(t.Context(), "openai"), fault.NotFound, "triad key list")
}
