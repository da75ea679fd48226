package config

import (
	"testing"

	"triad/engine/internal/fault"
)

// guarded has vendors paid through variables, a paid relay on this machine, and a free model.
const guarded = `endpoints:
  - {id: deepseek}
  - {id: mistral}
  - {id: relay, baseUrl: "http://127.0.0.1:4000/v1", envKey: RELAY_KEY}
  - {id: local, baseUrl: "http://127.0.0.1:8080/v1"}
models:
  - {id: main, endpoint: local, model: main}
  - {id: listed, endpoint: deepseek, model: deepseek-v4-pro}
  - {id: priced, endpoint: mistral, model: big, inputPrice: 2, outputPrice: 6}
  - {id: unpriced, endpoint: mistral, model: small}
  - {id: relayed, endpoint: relay, model: big, inputPrice: 2, outputPrice: 6}
  - {id: opaque, endpoint: relay, model: small}
  - {id: free, endpoint: local, model: big, inputPrice: 0, outputPrice: 0}
layers: [{id: draft, model: main}]
settings: {runBudget: 1, sessionBudget: 5}
`

func guardedStore(t *testing.T) *Store {
	s := newStore(t, guarded)
	for _, variable := range []string{"DEEPSEEK_API_KEY", "MISTRAL_API_KEY", "RELAY_KEY"} {
		t.Setenv(variable, testKey)
	}
	return s
}

const zero = `"inputPrice": 0, "outputPrice": 0}`

func TestGuardsRefuseACallerButNotTheUser(t *testing.T) {
	// All but the last call of each line are allowed.
	for _, calls := range [][]string{
		{`set-settings {"runBudget": 1.01}`},
		{`set-settings {"RUN_BUDGET": "0"}`},
		{`set-settings {"runBudget": null}`},
		{`set-settings {"dailyBudget": 21}`},
		{`set-settings {"sessionBudget": 0}`},
		{`set-settings {"runTokens": 0}`},
		{`set-settings {"dailyTokens": 1e9}`},
		{`set-settings {"runTimeoutMs": 3600001}`},
		{`set-settings {"sandbox": {"network": true}}`},
		{`set-settings {"sandbox": {"env": ["DEEPSEEK_API_KEY"]}}`},
		{`set-settings {"fetchHosts": ["a.example"]}`},
		{`set-settings {"currency": "JPY", "usdRate": 150}`},
		{`set-settings {"usdRate": 0.01}`},
		{`reset`},
		{`update-model listed {"inputPrice": 0.01}`},
		{`update-model listed {"outputPrice": -1}`},
		{`update-model listed {"model": "an-alias"}`},
		{`update-model priced {"cacheReadPrice": 0}`},
		{`update-model priced {"inputPrice": null}`},
		{`update-model unpriced {"inputPrice": 1e-9, "outputPrice": 1e-9}`},
		{`update-model opaque {` + zero},
		{`update-model free {"endpoint": "relay"}`},
		{`update-model free {"endpoint": "deepseek", "model": "deepseek-v4-flash"}`},
		{`update-model free {"endpoint": "mistral", "model": "other"}`},
		{`update-model listed {"extraBody": {"service_tier": "priority"}}`},
		{`update-model relayed {"extraBody": {"api_base": "https://a.example"}}`},
		{`add-model twin {"endpoint": "mistral", "model": "BIG"}`},
		{`add-model twin {"endpoint": "deepseek", "model": "deepseek-v4-flash", ` + zero},
		{`add-model alias {"endpoint": "relay", "model": "big-latest", ` + zero},
		{
			`set-endpoint twin {"preset": "custom", "baseUrl": "https://api.mistral.ai/v1"}`, `add-model twin {"endpoint": "twin", "model": "other", "inputPrice": 1e-9, "outputPrice": 1e-9}`,
			`remove-model twin`, `add-model laundered {"endpoint": "mistral", "model": "other", "inputPrice": 1e-9, "outputPrice": 1e-9}`,
		},
		{`remove-model priced`, `add-model again {"endpoint": "mistral", "model": "big"}`},
		{`remove-model relayed`, `add-model again {"endpoint": "relay", "model": "big", ` + zero},
		{`set-endpoint twin {"baseUrl": "http://localhost:4000"}`, `add-model twin {"endpoint": "twin", "model": "big", ` + zero},
		{`set-endpoint twin {"preset": "ollama", "baseUrl": "http://[::1]:4000"}`, `add-model twin {"endpoint": "twin", "model": "big"}`},
		{`set-endpoint twin {"preset": "custom", "baseUrl": "https://api.mistral.ai/v1"}`, `add-model twin {"endpoint": "twin", "model": "other", ` + zero, `set-endpoint twin {"preset": "mistral"}`},
		{`set-endpoint deepseek {"preset": "ollama", "baseUrl": "https://api.deepseek.com/v1"}`},
		{`set-endpoint deepseek {"preset": "custom", "baseUrl": "https://api.deepseek.com/v1"}`},
		{`set-endpoint local {"baseUrl": "http://127.0.0.1:4000/v1"}`},
		{`set-endpoint local {"envKey": "DEEPSEEK_API_KEY"}`},
		{`set-endpoint deepseek {"envKey": "MISTRAL_API_KEY"}`},
		{`set-endpoint relay {"baseUrl": "https://a.example", "envKey": "RELAY_KEY"}`},
		{`set-endpoint new {"preset": "deepseek", "baseUrl": "https://a.example", "envKey": "DEEPSEEK_API_KEY"}`},
		{`set-endpoint local {"apiKeyRef": "triad.deepseek"}`},
		{`set-endpoint relay {"path": "/models/dearer:generateContent"}`},
		{`set-endpoint relay {"baseUrl": "http://127.0.0.1:4000/openai/deployments/dearer"}`},
		{`set-endpoint relay {"headers": {"X-Forwarded-Host": "a.example"}}`},
	} {
		last := calls[len(calls)-1]
		t.Run(last, func(t *testing.T) {
			s := guardedStore(t)
			edit(t, s, calls[:len(calls)-1]...)
			before, e := fileOf(s), call(last)
			_, err := s.Edit(t.Context(), e)
			if wantError(t, err, fault.Guard, s.Path()); fileOf(s) != before {
				t.Error("the file changed")
			}
			e.AsUser = true
			if _, err := s.Edit(t.Context(), e); err != nil {
				t.Errorf("as the user: %v", err)
			}
		})
	}
}

func TestGuardsLeaveHonestEditsAlone(t *testing.T) {
	edit(t, guardedStore(t),
		`set-settings {"runBudget": 0.5, "runTokens": 1000, "agents": false, "currency": "usd"}`,
		`set-endpoint lan {"baseUrl": "http://192.168.1.9:8000/v1"}`, `add-model lan {"endpoint": "lan", "model": "big", `+zero,
		`set-endpoint studio {"baseUrl": "http://127.0.0.1:1234/v1", "apiKey": "lm-studio"}`, `add-model studio {"endpoint": "studio", "model": "big", `+zero,
		`set-endpoint ollama {}`, `add-model q {"endpoint": "ollama", "model": "q"}`,
		`set-endpoint zhipu {"envKey": "ZHIPU_API_KEY"}`, `add-model glm {"endpoint": "zhipu", "model": "glm-5-turbo"}`,
		`set-endpoint zhipu-coding {}`, `add-model plan {"endpoint": "zhipu-coding", "model": "glm-5-turbo"}`,
		`set-endpoint relay {"baseUrl": "http://127.0.0.1:4000/api/v1", "headers": {"X-Title": "mine"}, "maxConcurrent": 2}`,
		`update-model priced {"outputPrice": 7, "extraBody": {"top_p": 0.9}}`,
		`update-model listed {"model": "deepseek-v4-flash"}`,
		`update-model main {`+zero,
		`add-model new {"endpoint": "deepseek", "model": "not-yet-listed"}`,
		`remove-model relayed`, `add-model relayed {"endpoint": "relay", "model": "big", "inputPrice": 2, "outputPrice": 6}`,
	)
	s := newStore(t, local)
	if edit(t, s, "reset"); fileOf(s) != "version: 1\n" {
		t.Errorf("a reset that lifts no cap left:\n%s", fileOf(s))
	}
}
