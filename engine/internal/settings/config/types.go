// Package config reads, checks and edits config.yaml, and resolves a model's id to everything that
// a call to it needs.
package config

import (
	"encoding/json"
	"slices"
)

// Version is the newest format of the file that this build reads.
const Version = 1

// The kinds of layer.
const (
	KindPlan    = "plan"
	KindExecute = "execute"
	KindReview  = "review"
	KindJudge   = "judge"
	KindRoute   = "route"
	KindCustom  = "custom"
)

// Config is the file with its defaults filled in. A field tagged `text:"lower"` is read in any
// letter case, and one tagged `text:"raw"` keeps its outer white space.
type Config struct {
	Version   int        `yaml:"version" json:"version"`
	Endpoints []Endpoint `yaml:"endpoints" json:"endpoints" validate:"max=1000,dive"`
	Models    []Model    `yaml:"models" json:"models" validate:"max=1000,dive"`
	Layers    []Layer    `yaml:"layers" json:"layers" validate:"max=1000,dive"`
	// Roles holds only the file's entries; the seven built-in roles need none.
	Roles    []Role    `yaml:"roles" json:"roles" validate:"max=1000,dive"`
	Projects []Project `yaml:"projects" json:"projects" validate:"max=1000,dive"`
	Settings Settings  `yaml:"settings" json:"settings"`

	// Origin is no part of the file. A bench sets it for the runs that work on a copy of a project.
	Origin Origin `yaml:"-" json:"-"`

	// defaulted names the sections that the file lacks.
	defaulted []string
	// named holds the ids of the default models that the file names, which are never replaced.
	named []string
	// prices reads prices.json when a price is first needed.
	prices func() *priceFile
	// ownOutputCap says that the file gives maxOutputTokens.
	ownOutputCap bool
}

// HasOwnOutputCap reports whether the file gives maxOutputTokens, which then binds thinking models too.
func (c *Config) HasOwnOutputCap() bool { return c.ownOutputCap }

// Endpoint is a service that answers model calls. After Load, Preset is always set, and so is BaseURL
// unless it is an agent program.
type Endpoint struct {
	ID            string            `yaml:"id" json:"id" validate:"required,id"`
	Preset        string            `yaml:"preset,omitempty" json:"preset,omitempty" text:"lower"`
	BaseURL       string            `yaml:"baseUrl,omitempty" json:"baseUrl,omitempty"`
	Protocol      string            `yaml:"protocol,omitempty" json:"protocol,omitempty" text:"lower" validate:"omitempty,oneof=openai openai-responses anthropic gemini cli"`
	Label         string            `yaml:"label,omitempty" json:"label,omitempty" validate:"id"`
	Path          string            `yaml:"path,omitempty" json:"path,omitempty"`
	Headers       map[string]string `yaml:"headers,omitempty" json:"headers,omitempty"`
	EnvKey        string            `yaml:"envKey,omitempty" json:"envKey,omitempty"`
	APIKeyRef     string            `yaml:"apiKeyRef,omitempty" json:"apiKeyRef,omitempty" validate:"id"`
	MaxConcurrent int               `yaml:"maxConcurrent,omitempty" json:"maxConcurrent,omitempty" validate:"min=0,max=1024"`
	TimeoutMs     int               `yaml:"timeoutMs,omitempty" json:"timeoutMs,omitempty" validate:"min=0,max=2000000000"`
	// Command and LoginPaths belong to an agent program.
	Command    []string `yaml:"command,omitempty" json:"command,omitempty" text:"raw" validate:"max=256"`
	LoginPaths []string `yaml:"loginPaths,omitempty" json:"loginPaths,omitempty" validate:"max=32"`
}

// Model gives a vendor's model an id. A nil price is absent, and -1 is unknown.
type Model struct {
	ID              string         `yaml:"id" json:"id" validate:"required,id"`
	Endpoint        string         `yaml:"endpoint" json:"endpoint" alias:"provider" validate:"required"`
	Model           string         `yaml:"model" json:"model" validate:"required,id"`
	Label           string         `yaml:"label,omitempty" json:"label,omitempty" validate:"id"`
	Protocol        string         `yaml:"protocol,omitempty" json:"protocol,omitempty" text:"lower" validate:"omitempty,protocol"`
	MaxTokens       int            `yaml:"maxTokens,omitempty" json:"maxTokens,omitempty" validate:"tokens"`
	ReasoningEffort string         `yaml:"reasoningEffort,omitempty" json:"reasoningEffort,omitempty" text:"lower" validate:"id"`
	ExtraBody       map[string]any `yaml:"extraBody,omitempty" json:"extraBody,omitempty"`
	InputPrice      *float64       `yaml:"inputPrice,omitempty" json:"inputPrice,omitempty" validate:"omitnil,price"`
	OutputPrice     *float64       `yaml:"outputPrice,omitempty" json:"outputPrice,omitempty" validate:"omitnil,price"`
	CacheReadPrice  *float64       `yaml:"cacheReadPrice,omitempty" json:"cacheReadPrice,omitempty" validate:"omitnil,price"`
	CacheWritePrice *float64       `yaml:"cacheWritePrice,omitempty" json:"cacheWritePrice,omitempty" validate:"omitnil,price"`
	Caps            Capabilities   `yaml:"caps,omitempty" json:"caps,omitzero"`
}

// Capabilities is what a model can do. Nil and zero mean that nobody has said.
type Capabilities struct {
	Temperature     *Temperature `yaml:"temperature,omitempty" json:"temperature,omitempty"`
	Thinking        *bool        `yaml:"thinking,omitempty" json:"thinking,omitempty"`
	JSON            *bool        `yaml:"json,omitempty" json:"json,omitempty"`
	Vision          *bool        `yaml:"vision,omitempty" json:"vision,omitempty"`
	Tools           *bool        `yaml:"tools,omitempty" json:"tools,omitempty"`
	MinOutputTokens int          `yaml:"minOutputTokens,omitempty" json:"minOutputTokens,omitempty" validate:"tokens"`
	ChunkChars      int          `yaml:"chunkChars,omitempty" json:"chunkChars,omitempty" validate:"min=0"`
	ContextTokens   int          `yaml:"contextTokens,omitempty" json:"contextTokens,omitempty" validate:"tokens"`
}

// Temperature is the only temperature that a model takes, or Unset.
type Temperature float64

// Unset, written `unset`, marks a model that takes no temperature at all.
const Unset Temperature = -1

// MarshalJSON writes a number or "unset".
func (t Temperature) MarshalJSON() ([]byte, error) {
	if t == Unset {
		return []byte(`"unset"`), nil
	}
	return json.Marshal(float64(t))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Temperature) UnmarshalJSON(data []byte) error {
	if string(data) == `"unset"` {
		*t = Unset
		return nil
	}
	return json.Unmarshal(data, (*float64)(t))
}

// Layer is one step of the pipeline. After Load, Kind is set, and so is Model or Models if the
// config has any model.
type Layer struct {
	ID              string   `yaml:"id" json:"id" validate:"required,id"`
	Kind            string   `yaml:"kind,omitempty" json:"kind,omitempty" text:"lower" validate:"omitempty,oneof=plan execute review judge route custom"`
	Label           string   `yaml:"label,omitempty" json:"label,omitempty" validate:"id"`
	Model           string   `yaml:"model,omitempty" json:"model,omitempty"`
	Models          []string `yaml:"models,omitempty" json:"models,omitempty" validate:"max=8,dive,required"`
	FallbackModelID string   `yaml:"fallbackModelId,omitempty" json:"fallbackModelId,omitempty"`
	Enabled         *bool    `yaml:"enabled,omitempty" json:"enabled,omitempty"`
	System          string   `yaml:"system,omitempty" json:"system,omitempty" text:"raw"`
	Template        string   `yaml:"template,omitempty" json:"template,omitempty" text:"raw"`
	Params          Params   `yaml:"params,omitempty" json:"params,omitzero"`
	Gate            *Gate    `yaml:"gate,omitempty" json:"gate,omitempty"`
	Target          string   `yaml:"target,omitempty" json:"target,omitempty"`
	Choices         []Choice `yaml:"choices,omitempty" json:"choices,omitempty" validate:"max=32,dive"`
}

// IsEnabled reports whether the layer runs when a call names no layers.
func (l Layer) IsEnabled() bool { return l.Enabled == nil || *l.Enabled }

// ModelIDs returns the layer's models, whichever field names them.
func (l Layer) ModelIDs() []string {
	if len(l.Models) == 0 && l.Model != "" {
		return []string{l.Model}
	}
	return slices.Clone(l.Models)
}

// Params shape a layer's requests.
type Params struct {
	MaxTokens   int      `yaml:"maxTokens,omitempty" json:"maxTokens,omitempty" validate:"tokens"`
	Temperature *float64 `yaml:"temperature,omitempty" json:"temperature,omitempty" validate:"omitnil,min=0,max=2"`
	Thinking    *bool    `yaml:"thinking,omitempty" json:"thinking,omitempty"`
	JSON        *bool    `yaml:"json,omitempty" json:"json,omitempty"`
}

// Gate sends failed work back. After Load, ReworkTo is set; a nil MaxRounds is the setting's.
type Gate struct {
	ReworkTo  string `yaml:"reworkTo,omitempty" json:"reworkTo,omitempty"`
	MaxRounds *int   `yaml:"maxRounds,omitempty" json:"maxRounds,omitempty" validate:"omitnil,min=0,max=10"`
}

// Choice is a model that a route layer may pick, and when it should.
type Choice struct {
	Model string `yaml:"model" json:"model" validate:"required"`
	When  string `yaml:"when,omitempty" json:"when,omitempty"`
}

// Role maps a built-in role to models, or defines a role of the user's own.
type Role struct {
	Name            string   `yaml:"name" json:"name" validate:"required,id"`
	ModelID         string   `yaml:"modelId,omitempty" json:"modelId,omitempty"`
	FallbackModelID string   `yaml:"fallbackModelId,omitempty" json:"fallbackModelId,omitempty"`
	VerifierModelID string   `yaml:"verifierModelId,omitempty" json:"verifierModelId,omitempty"`
	ToolAllow       []string `yaml:"toolAllow,omitempty" json:"toolAllow,omitempty" text:"lower" validate:"dive,tool"`
	System          string   `yaml:"system,omitempty" json:"system,omitempty" text:"raw"`
}

// shorthands are the tools that do nothing which these others cannot do together.
var shorthands = map[string][]string{"replace": {"edit"}, "move": {"write", "delete"}}

// Allows reports whether the role's toolAllow lets it keep a tool. An empty list allows them all.
func (r Role) Allows(tool string) bool {
	lacks := func(name string) bool { return !slices.Contains(r.ToolAllow, name) }
	parts, isShorthand := shorthands[tool]
	return len(r.ToolAllow) == 0 || !lacks(tool) || isShorthand && !slices.ContainsFunc(parts, lacks)
}
