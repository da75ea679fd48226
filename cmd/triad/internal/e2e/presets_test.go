//go:build toolchains

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
)

// sold is a model as the public lists had it on 2026-12-27: dollars for a million tokens, and its largest output cap.
type sold struct {
	input, output, cacheRead float64
	maxOutput                int
}

// standIn plays one vendor, with its current models and its documented refusals.
type standIn struct {
	preset, variable, origin string
	protocol                 adapters.Protocol
	models                   map[string]sold
	// factor multiplies a model's prices at a moment, and refuse returns a refusal of the vendor's own, if any.
	factor func(model string, now time.Time) float64
	refuse func(scripted.Request) (status int, body string)
	// reasoning is what the model spends before it answers, beyond the cap if uncapped is set.
	reasoning int
	uncapped  bool

	server *scripted.Server
	mu     sync.Mutex
	billed float64
}

const (
	standInKey = "sk-stand-in-0123456789abcdef"
	product    = "Rain on the tin roof"
)

func promptTokens(request scripted.Request) int { return len(request.Body) / 4 }

func holding(field string, status int, body string) func(scripted.Request) (int, string) {
	return func(request scripted.Request) (int, string) {
		if strings.Contains(string(request.Body), field) {
			return status, body
		}
		return 0, ""
	}
}

func deepSeekHours(_ string, now time.Time) float64 {
	if day, hour := now.Weekday(), now.Hour(); day != time.Saturday && day != time.Sunday && (hour >= 1 && hour < 4 || hour >= 6 && hour < 10) {
		return 1
	}
	return 0.5
}

func geminiIntroduction(model string, now time.Time) float64 {
	if model == "gemini-3.8-flash" && now.Year() > 2026 {
		return 2
	}
	return 1
}

func freeGeminiKey(request scripted.Request) (int, string) {
	if strings.Contains(request.Model, "flash") {
		return 0, ""
	}
	return 429, `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Quota exceeded for metric: generate_content_free_tier_requests, limit: 0, model: x",` +
		`"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]}}`
}

func groqMinute(request scripted.Request) (int, string) {
	if requested := promptTokens(request) + request.MaxTokens; requested > 8000 {
		return 413, fmt.Sprintf(`{"error":{"message":"Request too large for model x on tokens per minute (TPM): Limit 8000, Requested %d","code":"rate_limit_exceeded"}}`, requested)
	}
	return 0, ""
}

func littleCredit(request scripted.Request) (int, string) {
	if request.MaxTokens > 15000 {
		return 402, fmt.Sprintf(`{"error":{"code":402,"message":"You requested up to %d tokens, but can only afford 15000."}}`, request.MaxTokens)
	}
	return 0, ""
}

func standIns() []*standIn {
	chat := adapters.OpenAI
	gemini := map[string]sold{"gemini-4-neon": {3, 15, 0.15, 1048576}, "gemini-3.1-pro-preview": {2, 12, 0.2, 65536}, "gemini-3.8-flash": {0.75, 3.75, 0.075, 65536}}
	return []*standIn{
		{preset: "deepseek", variable: "DEEPSEEK_API_KEY", origin: "https://api.deepseek.com", protocol: chat, reasoning: 12000, factor: deepSeekHours,
			models: map[string]sold{"deepseek-v4-pro": {1.32, 3.96, 0.044, 393216}, "deepseek-flash": {0.3, 1.2, 0.006, 393216}},
			refuse: holding(`"json_schema"`, 400, `{"error":{"message":"This response_format type is unavailable now"}}`)},
		{preset: "ark", variable: "ARK_API_KEY", origin: "https://ark.cn-beijing.volces.com", protocol: chat, reasoning: 12000,
			models: map[string]sold{"doubao-seed-2-1-pro-260628": {0.8625, 4.3125, 0.1725, 256000}, "doubao-seed-2-1-lite-260915": {0.115, 0.388, 0.023, 256000}}},
		{preset: "dashscope", variable: "DASHSCOPE_API_KEY", origin: "https://dashscope.aliyuncs.com", protocol: chat, reasoning: 12000,
			models: map[string]sold{"qwen3.8-max": {2, 6, 0.25, 131072}, "qwen3.8-flash": {0.15, 0.47, 0.016, 131072}}},
		{preset: "zhipu", variable: "ZHIPU_API_KEY", origin: "https://open.bigmodel.cn", protocol: chat, reasoning: 12000,
			models: map[string]sold{"glm-5.4": {1.103, 3.862, 0.276, 128000}, "glm-5.3-flash": {0.11, 0.386, 0.032, 128000}}},
		{preset: "moonshot", variable: "MOONSHOT_API_KEY", origin: "https://api.moonshot.cn", protocol: chat, reasoning: 12000,
			models: map[string]sold{"kimi-k3.1-pro": {2, 10, 0.2, 1048576}, "kimi-k2.7-code": {0.95, 4, 0.19, 262144}},
			refuse: holding(`"temperature"`, 400, `{"error":{"message":"invalid temperature: only 1 is allowed for this model"}}`)},
		{preset: "openai", variable: "OPENAI_API_KEY", origin: "https://api.openai.com", protocol: adapters.Responses, reasoning: 12000,
			models: map[string]sold{"gpt-6.2-sol": {2, 10, 0.1, 128000}, "gpt-6-luna": {0.1, 0.5, 0.01, 128000}},
			refuse: holding(`"temperature"`, 400, `{"error":{"param":"temperature","code":"unsupported_parameter"}}`)},
		{preset: "anthropic", variable: "ANTHROPIC_API_KEY", origin: "https://api.anthropic.com", protocol: adapters.Anthropic, reasoning: 12000,
			models: map[string]sold{"claude-sonnet-5-5": {2, 10, 0.1, 128000}, "claude-haiku-5-5": {0.1, 0.5, 0.01, 128000}}},
		{preset: "gemini", variable: "GEMINI_API_KEY", origin: "https://generativelanguage.googleapis.com", protocol: adapters.Gemini, reasoning: 12000,
			models: gemini, factor: geminiIntroduction},
		{preset: "gemini, free", variable: "GEMINI_API_KEY", protocol: adapters.Gemini, reasoning: 12000, models: gemini, factor: geminiIntroduction, refuse: freeGeminiKey},
		{preset: "xai", variable: "XAI_API_KEY", origin: "https://api.x.ai", protocol: chat, reasoning: 12000, uncapped: true,
			models: map[string]sold{"grok-4.7": {2, 6, 0.5, 500000}, "grok-4.3": {1.25, 2.5, 0.2, 1000000}}},
		{preset: "mistral", variable: "MISTRAL_API_KEY", origin: "https://api.mistral.ai", protocol: chat,
			models: map[string]sold{"mistral-large-4": {0.7, 2.1, 0.07, 1048576}, "mistral-small-latest": {0.15, 0.6, 0.015, 262144}},
			refuse: holding(`"max_completion_tokens"`, 422, `{"detail":[{"type":"extra_forbidden","loc":["body","max_completion_tokens"]}]}`)},
		{preset: "groq", variable: "GROQ_API_KEY", origin: "https://api.groq.com", protocol: chat, reasoning: 2000, refuse: groqMinute,
			models: map[string]sold{"openai/gpt-oss-120b": {0.33, 0.71, 0.165, 65536}, "openai/gpt-oss-20b": {0.17, 0.36, 0.09, 65536}}},
		{preset: "openrouter", variable: "OPENROUTER_API_KEY", origin: "https://openrouter.ai", protocol: chat, reasoning: 12000, refuse: littleCredit,
			models: map[string]sold{"anthropic/claude-sonnet-5.5": {2, 10, 0.1, 128000}, "anthropic/claude-haiku-5.5": {0.1, 0.5, 0.01, 128000}}},
	}
}

// refusal applies the rules that all vendors share, and then this one's.
func (v *standIn) refusal(request scripted.Request) (int, string) {
	model, served := v.models[request.Model]
	switch body := string(request.Body); {
	case !strings.Contains(fmt.Sprint(request.Header), standInKey):
		return 401, `{"error":{"message":"no key"}}`
	case !served || request.Protocol != v.protocol:
		return 404, `{"error":{"code":"model_not_found"}}`
	case request.MaxTokens > model.maxOutput:
		return 400, fmt.Sprintf(`{"error":{"message":"max_tokens must be at most %d"}}`, model.maxOutput)
	case strings.Count(body, `"type":"object"`) != strings.Count(body, `"additionalProperties":false`):
		return 400, `{"error":{"message":"every object needs additionalProperties: false"}}`
	case v.refuse != nil:
		return v.refuse(request)
	}
	return 0, ""
}

func (v *standIn) reply(request scripted.Request) scripted.Reply {
	if status, body := v.refusal(request); status != 0 {
		return scripted.Reply{Status: status, Body: body}
	}
	cached := int64(promptTokens(request) / 3)
	reply := scripted.Reply{Text: product, Usage: &adapters.Usage{Input: 2 * cached, CacheRead: cached, Output: int64(v.reasoning + 50)}}
	if strings.Contains(request.Prompt(), `"pass"`) {
		reply.Text = `{"pass": true, "score": 9, "issues": []}`
	}
	if !v.uncapped && reply.Usage.Output > int64(request.MaxTokens) {
		reply.Text, reply.Truncated, reply.Usage.Output = "", true, int64(request.MaxTokens)
	}
	price, factor := v.models[request.Model], 1.0
	if v.factor != nil {
		factor = v.factor(request.Model, time.Now().UTC())
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.billed += factor * (float64(reply.Usage.Input)*price.input + float64(cached)*price.cacheRead + float64(reply.Usage.Output)*price.output) / 1e6
	return reply
}

// buildAimedAt builds triad with each stand-in's address in place of its vendor's, and with no other
// vendor's address at all, so that a preset keeps its prices and no request can leave the machine.
func buildAimedAt(t *testing.T, vendors []*standIn) string {
	w := newWorld(t, "", nil)
	presets, err := filepath.Abs("../../../../engine/internal/settings/catalog/presets.go")
	w.must(err)
	source, err := os.ReadFile(presets)
	w.must(err)
	aimed := regexp.MustCompile(`https://[a-z0-9.-]+`).ReplaceAllStringFunc(string(source), func(origin string) string {
		if i := slices.IndexFunc(vendors, func(v *standIn) bool { return v.origin == origin }); i >= 0 {
			return vendors[i].server.URL
		}
		return w.provider.URL
	})
	replacement, overlay, program := filepath.Join(w.workspace, "presets.go"), filepath.Join(w.workspace, "overlay.json"), filepath.Join(w.workspace, "triad")
	mapping, _ := json.Marshal(object{"Replace": object{presets: replacement}})
	w.must(os.WriteFile(replacement, []byte(aimed), 0o600))
	w.must(os.WriteFile(overlay, mapping, 0o600))
	if out, err := exec.Command("go", "build", "-overlay", overlay, "-o", program, "triad/cmd/triad").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func TestEachMainPresetGivesAProductFromAnEmptyHomeAtTheListedCost(t *testing.T) {
	vendors := standIns()
	var playing sync.Map // a variable → the stand-in whose turn it is, since two share a vendor
	for _, v := range vendors {
		v.server = scripted.Start(func(request scripted.Request) scripted.Reply {
			current, _ := playing.Load(v.variable)
			return current.(*standIn).reply(request)
		})
		t.Cleanup(v.server.Close)
		v.server.SetModels(slices.Collect(maps.Keys(v.models))...)
	}
	program := buildAimedAt(t, vendors)
	for _, v := range vendors {
		t.Run(v.preset, func(t *testing.T) {
			playing.Store(v.variable, v)
			w := newWorld(t, "", nil)
			w.env = append(w.env, v.variable+"="+standInKey)
			out, err := w.command(program, "run", "--json", "Write a haiku about rain").Output()
			var result struct {
				Product, Verdict string
				Warnings         []string
				Cost             struct{ Amount float64 }
			}
			w.must(json.Unmarshal(out, &result))
			v.mu.Lock()
			defer v.mu.Unlock()
			if err != nil || result.Product != product || result.Verdict != "pass" || math.Abs(result.Cost.Amount/v.billed-1) > 0.05 {
				t.Fatalf("billed %f, and got %v: %s", v.billed, err, out)
			}
			t.Logf("billed %.6f, charged %.6f; warnings: %q", v.billed, result.Cost.Amount, result.Warnings)
		})
	}
}
