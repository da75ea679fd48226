// Package catalog knows the vendors: where they are, which models they sell and at what price.
package catalog

import (
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Presets that other code treats specially.
const (
	Ollama = "ollama"
	Custom = "custom"
)

// CLI is the protocol of an agent program, which is launched on this machine.
const CLI = "cli"

// Preset is what triad knows of a vendor without loading the catalogue.
type Preset struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	BaseURL  string `json:"baseUrl,omitempty"`
	Protocol string `json:"protocol"`
	// EnvKey is the vendor's usual variable. No two services share one, so a key has one origin.
	// An agent program has no origin, and may read that of its vendor's service.
	EnvKey        string `json:"envKey,omitempty"`
	TimeoutMs     int    `json:"timeoutMs,omitempty"`
	MaxConcurrent int    `json:"maxConcurrent,omitempty"`
	// Subscription marks a flat-rate plan, whose price for a token is unknown rather than zero.
	Subscription bool `json:"subscription,omitempty"`
	// LastChoice keeps the preset's default models out of the default team while another endpoint has any.
	LastChoice bool `json:"-"`
	// Program is the executable of an agent program.
	Program string `json:"program,omitempty"`
	// EnvURL is the variable in which the vendor's SDKs take a relay's address for the key in EnvKey.
	EnvURL string `json:"-"`
	// SpareKey is a variable that is read when the endpoint has no other key. It also serves other
	// products, so it never makes the preset a default endpoint.
	SpareKey string `json:"-"`
	// Sibling is the vendor's other service, whose keys this one refuses.
	Sibling string `json:"-"`

	// source is the vendor's id in catwalk, and feed its id in the price feed and the table. Either may be empty.
	source, feed string
}

// zaiMetered is taken only at its exact address, since Z.AI's plan also has a path for Anthropic's wire.
const zaiMetered = "zai-metered"

const chat, responses, messages = "openai", "openai-responses", "anthropic"

var presets = []Preset{
	{ID: "ark-plan", Label: "Volcengine Ark (plan)", BaseURL: "https://ark.cn-beijing.volces.com/api/plan/v3",
		Protocol: chat,
		EnvKey:   "ARK_PLAN_API_KEY", Subscription: true, Sibling: "ark"},
	{ID: "ark", Label: "Volcengine Ark", BaseURL: "https://ark.cn-beijing.volces.com/api/v3", Protocol: chat,
		EnvKey: "ARK_API_KEY", LastChoice: true, Sibling: "ark-plan"},
	{ID: "deepseek", Label: "DeepSeek", BaseURL: "https://api.deepseek.com/v1", Protocol: chat,
		EnvKey: "DEEPSEEK_API_KEY", source: "deepseek", feed: "deepseek"},
	{ID: "zhipu", Label: "Zhipu", BaseURL: "https://open.bigmodel.cn/api/paas/v4", Protocol: chat,
		EnvKey: "ZHIPU_API_KEY", source: "zhipu", feed: "zhipuai", Sibling: "zhipu-coding"},
	{ID: "moonshot", Label: "Moonshot", BaseURL: "https://api.moonshot.cn/v1", Protocol: chat,
		EnvKey: "MOONSHOT_API_KEY", source: "moonshot", feed: "moonshotai", Sibling: "moonshot-intl"},
	{ID: "dashscope", Label: "Alibaba DashScope", BaseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1",
		Protocol: chat,
		EnvKey:   "DASHSCOPE_API_KEY", LastChoice: true, Sibling: "alibaba-singapore"},
	{ID: "siliconflow", Label: "SiliconFlow", BaseURL: "https://api.siliconflow.cn/v1", Protocol: chat,
		EnvKey: "SILICONFLOW_API_KEY", LastChoice: true},
	{ID: "qianfan", Label: "Baidu Qianfan", BaseURL: "https://qianfan.baidubce.com/v2", Protocol: chat,
		EnvKey: "QIANFAN_API_KEY", LastChoice: true},
	{ID: "openai", Label: "OpenAI", BaseURL: "https://api.openai.com/v1", Protocol: responses,
		EnvKey: "OPENAI_API_KEY", source: "openai", feed: "openai", EnvURL: "OPENAI_BASE_URL"},
	{ID: "anthropic", Label: "Anthropic", BaseURL: "https://api.anthropic.com", Protocol: messages,
		EnvKey: "ANTHROPIC_API_KEY", source: "anthropic", feed: "anthropic", EnvURL: "ANTHROPIC_BASE_URL"},
	{ID: "gemini", Label: "Google Gemini", BaseURL: "https://generativelanguage.googleapis.com", Protocol: "gemini",
		EnvKey: "GEMINI_API_KEY", source: "gemini", feed: "google", EnvURL: "GOOGLE_GEMINI_BASE_URL",
		SpareKey: "GOOGLE_API_KEY"},
	{ID: "xai", Label: "xAI", BaseURL: "https://api.x.ai/v1", Protocol: chat,
		EnvKey: "XAI_API_KEY", source: "xai", feed: "x-ai"},
	{ID: "mistral", Label: "Mistral", BaseURL: "https://api.mistral.ai/v1", Protocol: chat,
		EnvKey: "MISTRAL_API_KEY", feed: "mistral"},
	{ID: "groq", Label: "Groq", BaseURL: "https://api.groq.com/openai/v1", Protocol: chat,
		EnvKey: "GROQ_API_KEY", source: "groq", feed: "groq"},
	{ID: "openrouter", Label: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", Protocol: chat,
		EnvKey: "OPENROUTER_API_KEY", source: "openrouter", feed: "openrouter"},
	{ID: Ollama, Label: "Ollama", BaseURL: "http://127.0.0.1:11434/v1", Protocol: chat, TimeoutMs: 600000,
		MaxConcurrent: 2},
	{ID: Custom, Label: "Custom", Protocol: chat},
	{ID: "azure", Label: "Azure OpenAI", Protocol: chat,
		EnvKey: "AZURE_OPENAI_API_KEY", source: "azure", feed: "azure"},
	{ID: "aihubmix", Label: "AIHubMix", BaseURL: "https://aihubmix.com/v1", Protocol: chat,
		EnvKey: "AIHUBMIX_API_KEY", source: "aihubmix"},
	{ID: "alibaba-singapore", Label: "Alibaba (Singapore)",
		BaseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", Protocol: chat,
		EnvKey: "ALIBABA_SINGAPORE_API_KEY", source: "alibaba-singapore", Sibling: "dashscope"},
	{ID: "alibaba-us", Label: "Alibaba (US)", BaseURL: "https://dashscope-us.aliyuncs.com/compatible-mode/v1",
		Protocol: chat,
		EnvKey:   "ALIBABA_US_API_KEY", source: "alibaba-us"},
	{ID: "atlascloud", Label: "Atlas Cloud", BaseURL: "https://api.atlascloud.ai/v1", Protocol: chat,
		EnvKey: "ATLASCLOUD_API_KEY", source: "atlascloud"},
	{ID: "avian", Label: "Avian", BaseURL: "https://api.avian.io/v1", Protocol: chat,
		EnvKey: "AVIAN_API_KEY", source: "avian", feed: "avian"},
	{ID: "baseten", Label: "Baseten", BaseURL: "https://inference.baseten.co/v1", Protocol: chat,
		EnvKey: "BASETEN_API_KEY", source: "baseten", feed: "baseten"},
	{ID: "cerebras", Label: "Cerebras", BaseURL: "https://api.cerebras.ai/v1", Protocol: chat,
		EnvKey: "CEREBRAS_API_KEY", source: "cerebras", feed: "cerebras"},
	{ID: "chutes", Label: "Chutes", BaseURL: "https://llm.chutes.ai/v1", Protocol: chat,
		EnvKey: "CHUTES_API_KEY", source: "chutes"},
	{ID: "cortecs", Label: "Cortecs", BaseURL: "https://api.cortecs.ai/v1", Protocol: chat,
		EnvKey: "CORTECS_API_KEY", source: "cortecs"},
	{ID: "fireworks", Label: "Fireworks", BaseURL: "https://api.fireworks.ai/inference/v1", Protocol: chat,
		EnvKey: "FIREWORKS_API_KEY", source: "fireworks", feed: "fireworks"},
	{ID: "huggingface", Label: "Hugging Face", BaseURL: "https://router.huggingface.co/v1", Protocol: chat,
		EnvKey: "HUGGINGFACE_API_KEY", source: "huggingface"},
	{ID: "ionet", Label: "io.net", BaseURL: "https://api.intelligence.io.solutions/api/v1", Protocol: chat,
		EnvKey: "IONET_API_KEY", source: "ionet"},
	{ID: "kimi-coding", Label: "Kimi Coding", BaseURL: "https://api.kimi.com/coding", Protocol: messages,
		EnvKey: "KIMI_CODING_API_KEY", Subscription: true, source: "kimi-coding"},
	{ID: "minimax", Label: "MiniMax", BaseURL: "https://api.minimax.io/anthropic", Protocol: messages,
		EnvKey: "MINIMAX_API_KEY", source: "minimax", feed: "minimax", Sibling: "minimax-china"},
	{ID: "minimax-china", Label: "MiniMax China", BaseURL: "https://api.minimaxi.com/anthropic", Protocol: messages,
		EnvKey: "MINIMAX_CHINA_API_KEY", source: "minimax-china", Sibling: "minimax"},
	{ID: "moonshot-intl", Label: "Moonshot (international)", BaseURL: "https://api.moonshot.ai/v1", Protocol: chat,
		EnvKey: "MOONSHOT_INTL_API_KEY", source: "moonshot", feed: "moonshotai", Sibling: "moonshot"},
	{ID: "nebius", Label: "Nebius Token Factory", BaseURL: "https://api.tokenfactory.nebius.com/v1", Protocol: chat,
		EnvKey: "NEBIUS_API_KEY", source: "nebius"},
	{ID: "neuralwatt", Label: "Neuralwatt", BaseURL: "https://api.neuralwatt.com/v1", Protocol: chat,
		EnvKey: "NEURALWATT_API_KEY", source: "neuralwatt"},
	{ID: "opencode-go", Label: "OpenCode Go", BaseURL: "https://opencode.ai/zen/go/v1", Protocol: chat,
		EnvKey: "OPENCODE_GO_API_KEY", Subscription: true, source: "opencode-go"},
	{ID: "opencode-zen", Label: "OpenCode Zen", BaseURL: "https://opencode.ai/zen/v1", Protocol: chat,
		EnvKey: "OPENCODE_API_KEY", source: "opencode-zen"},
	{ID: "qiniucloud", Label: "QiniuCloud", BaseURL: "https://api.qnaigc.com/v1", Protocol: chat,
		EnvKey: "QINIUCLOUD_API_KEY", source: "qiniucloud"},
	{ID: "scaleway", Label: "Scaleway", BaseURL: "https://api.scaleway.ai/v1", Protocol: chat,
		EnvKey: "SCALEWAY_API_KEY", source: "scaleway"},
	{ID: "synthetic", Label: "Synthetic", BaseURL: "https://api.synthetic.new/openai/v1", Protocol: chat,
		EnvKey: "SYNTHETIC_API_KEY", source: "synthetic"},
	{ID: "venice", Label: "Venice AI", BaseURL: "https://api.venice.ai/api/v1", Protocol: chat,
		EnvKey: "VENICE_API_KEY", source: "venice"},
	{ID: "vercel", Label: "Vercel", BaseURL: "https://ai-gateway.vercel.sh/v1", Protocol: chat,
		EnvKey: "VERCEL_API_KEY", source: "vercel"},
	{ID: "zai", Label: "Z.AI", BaseURL: "https://api.z.ai/api/coding/paas/v4", Protocol: chat,
		EnvKey: "ZAI_API_KEY", Subscription: true, source: "zai", Sibling: zaiMetered},
	{ID: zaiMetered, Label: "Z.AI (metered)", BaseURL: "https://api.z.ai/api/paas/v4", Protocol: chat,
		EnvKey: "ZAI_METERED_API_KEY", SpareKey: "ZAI_API_KEY", Sibling: "zai", source: "zai", feed: "zai"},
	{ID: "zhipu-coding", Label: "Zhipu Coding", BaseURL: "https://open.bigmodel.cn/api/coding/paas/v4", Protocol: chat,
		EnvKey: "ZHIPU_CODING_API_KEY", Subscription: true, source: "zhipu-coding", Sibling: "zhipu"},
	{ID: "codex-cli", Label: "Codex", Protocol: CLI, Program: "codex", Subscription: true, MaxConcurrent: 4},
	{ID: "claude-cli", Label: "Claude Code", Protocol: CLI, Program: "claude", Subscription: true, MaxConcurrent: 4},
	{ID: "gemini-cli", Label: "Gemini CLI", Protocol: CLI, Program: "gemini", Subscription: true, MaxConcurrent: 4},
	{ID: "opencode-cli", Label: "opencode", Protocol: CLI, Program: "opencode", Subscription: true, MaxConcurrent: 4},
	{ID: "dsh-cli", Label: "DeepSeek Harness", Protocol: CLI, Program: "dsh",
		EnvKey: "DEEPSEEK_API_KEY", MaxConcurrent: 4},
}

// Presets returns every preset, in the order in which default endpoints are ranked.
func Presets() []Preset {
	all := slices.Clone(presets)
	for i := range all {
		all[i] = all[i].located()
	}
	return all
}

// Lookup finds a preset by its id, in any letter case.
func Lookup(id string) (Preset, bool) {
	for _, p := range presets {
		if strings.EqualFold(p.ID, id) {
			return p.located(), true
		}
	}
	return Preset{}, false
}

// located fills in Azure's address, which differs for each customer.
func (p Preset) located() Preset {
	if p.ID == "azure" {
		if origin := Origin(os.Getenv("AZURE_OPENAI_ENDPOINT")); origin != "" {
			p.BaseURL = origin + "/openai/v1"
		}
	}
	return p
}

// At finds the preset that serves a base URL. Where a vendor sells a subscription beside its
// metered service on one origin, the path tells them apart.
func At(baseURL string) (found Preset, ok bool) {
	origin := Origin(baseURL)
	if origin == "" {
		return Preset{}, false
	}
	for _, p := range presets {
		p = p.located()
		if p.BaseURL != origin && !strings.HasPrefix(p.BaseURL, origin+"/") {
			continue
		}
		if strings.TrimRight(baseURL, "/") == p.BaseURL {
			return p, true
		}
		if !ok || found.Subscription && p.ID != zaiMetered {
			found, ok = p, true
		}
	}
	return found, ok
}

// NeedsKey reports whether the vendor's own service refuses a call without a key.
func (p Preset) NeedsKey() bool { return p.EnvKey != "" }

// Owns reports whether baseURL is on the vendor's own origin.
func (p Preset) Owns(baseURL string) bool {
	return p.BaseURL != "" && Origin(p.BaseURL) == Origin(baseURL)
}

// Origin returns a URL's scheme, host and port in one spelling, or "" if it is no HTTP URL.
func Origin(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	usual := "443"
	if u.Scheme == "http" {
		usual = "80"
	}
	port := strings.TrimLeft(u.Port(), "0")
	if u.Port() == "" {
		port = usual
	}
	host := net.JoinHostPort(strings.ToLower(u.Hostname()), port)
	return u.Scheme + "://" + strings.TrimSuffix(host, ":"+usual)
}
