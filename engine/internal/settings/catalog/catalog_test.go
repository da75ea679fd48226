package catalog

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestPresetsAreRankedAndDistinct(t *testing.T) {
	var ids []string
	variables := map[string]bool{}
	for _, p := range Presets() {
		ids = append(ids, p.ID)
		if p.Program != "" {
			continue
		}
		if p.EnvKey != "" && variables[p.EnvKey] {
			t.Errorf("%s shares %s with another preset", p.ID, p.EnvKey)
		}
		variables[p.EnvKey] = true
		if at, _ := At(p.BaseURL); p.BaseURL != "" && at.ID != p.ID {
			t.Errorf("the address of %s is taken for %s", p.ID, at.ID)
		}
	}
	const ranked = "ark-plan ark deepseek zhipu moonshot dashscope siliconflow qianfan openai anthropic gemini xai mistral groq openrouter ollama custom azure "
	if got := strings.Join(ids, " "); !strings.HasPrefix(got, ranked) {
		t.Errorf("order: %s", got)
	}
}

func TestDefaultsAreListedAndPriced(t *testing.T) {
	for _, p := range Presets() {
		large, small, err := Defaults(p.ID)
		if p.source == "" && len(p.tabled().Large) == 0 && p.ID != arkPlan {
			if err == nil || !strings.Contains(err.Error(), "triad models") {
				t.Errorf("%s: got %q, %v; want advice instead of an invented id", p.ID, large, err)
			}
			continue
		}
		for _, name := range []string{large, small} {
			if m, ok := Find(p.ID, name); !ok || (p.Subscription && m.Tariff.Known()) {
				t.Errorf("%s: default %q: listed %v, prices %+v", p.ID, name, ok, m.Tariff)
			}
		}
	}
}

func TestCachePricesFollowTheVendor(t *testing.T) {
	for _, c := range [][3]string{
		{"anthropic", "claude-opus-4-7", `{"input":5,"output":25,"cacheRead":0.5,"cacheWrite":6.25,"known":true,"source":"catalogue","priceDate":"2026-08-19"}`},
		{"deepseek", "DeepSeek-V4-Flash", `{"input":0.3,"output":1.2,"cacheRead":0.006,"cacheWrite":0.3,"known":true,"source":"catalogue","priceDate":"` + table().Date + `"}`},
		{"zhipu", "glm-4.6v", `{"input":0.3,"output":0.9,"cacheRead":0.3,"cacheWrite":0.3,"known":true,"source":"catalogue","priceDate":"2026-08-19"}`},
		{"kimi-coding", "kimi-for-coding", `{"input":null,"output":null,"cacheRead":null,"cacheWrite":null,"known":false}`},
	} {
		m, _ := Find(c[0], c[1])
		if got, _ := json.Marshal(m.Tariff.Listed(time.Now())); string(got) != c[2] {
			t.Errorf("%s: %s", c[1], got)
		}
	}
}

func TestZeroIsFreeOnlyWhenTheNameSaysSo(t *testing.T) {
	for _, p := range Presets() {
		for _, m := range Models(p.ID) {
			if prices := m.Tariff.Listed(time.Now()); prices.Known && prices.Output.IsZero() && !strings.HasSuffix(m.ID, "free") {
				t.Errorf("%s %s counts as free", p.ID, m.ID)
			}
		}
	}
}

func TestFamily(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic/claude-sonnet-4.6": "claude", "us.anthropic.claude-opus-5": "claude", "o3-mini": "gpt", "openai/gpt-oss-120b": "gpt",
		"deepseek-ai/DeepSeek-R1-Distill-Qwen-7B": "deepseek", "Qwen2.5-coder:7b": "qwen", "zai-org/GLM-5.2:fireworks-ai": "glm",
		"accounts/fireworks/models/kimi-k3": "kimi", "house-model-o:q4": "house-model-o",
	} {
		if got := Family(name); got != want {
			t.Errorf("Family(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTPS://API.Example.com:443/v1": "https://api.example.com", "http://example.com:443": "http://example.com:443",
		"http://[::1]:80/v1": "http://[::1]", "http://127.0.0.1:08080": "http://127.0.0.1:8080",
		"https://a.example@b.example": "https://b.example", "example.com/v1": "", "file:///x": "",
	} {
		if got := Origin(raw); got != want {
			t.Errorf("Origin(%q) = %q, want %q", raw, got, want)
		}
	}
}
