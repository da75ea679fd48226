package adapters

import (
	"encoding/json"
)

// DefaultMaxTokens is the output cap of a request that names none, so that no call is unbounded.
const DefaultMaxTokens = 8192

// Request is one turn of a conversation. Fields left at zero are not sent, except MaxTokens.
type Request struct {
	// Model is the vendor's own name for the model.
	Model       string
	System      string
	Messages    []Message
	Tools       []Tool
	MaxTokens   int
	Temperature *float64
	Thinking    *bool
	Effort      string
	// JSON asks for a JSON answer. The prompt must describe the shape too, since not every server obeys.
	JSON *JSONFormat
	// Cache says that the conversation will go on, so that marking its prefix for caching pays.
	Cache bool
	// ExtraBody is merged deep into the body, last. A nil value removes a field.
	ExtraBody map[string]any
	Quirks    Quirks
}

// JSONFormat is the shape of an answer. Without a Schema, any JSON object will do.
type JSONFormat struct {
	Name   string
	Schema json.RawMessage
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Role says who wrote a message.
type Role string

// The two sides of a conversation. Tool results travel in a user message.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of history.
type Message struct {
	Role        Role         `json:"role"`
	Text        string       `json:"text,omitempty"`
	Images      []Image      `json:"images,omitempty"`
	ToolCalls   []ToolCall   `json:"toolCalls,omitempty"`
	ToolResults []ToolResult `json:"toolResults,omitempty"`
	Replay      *Replay      `json:"replay,omitempty"`
}

// Replay is an assistant turn as its endpoint sent it, reasoning and signatures included. Only the
// same origin gets it back.
type Replay struct {
	Origin string          `json:"origin"`
	Blocks json.RawMessage `json:"blocks"`
}

// Image is a picture in a user message.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// ToolCall is a model's request to run a tool. Arguments is the model's own text and may be malformed.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// ToolResult answers one ToolCall.
type ToolResult struct {
	CallID  string `json:"callId"`
	Name    string `json:"name"`
	Text    string `json:"text"`
	IsError bool   `json:"isError,omitempty"`
}

// Reply is a finished turn.
type Reply struct {
	// Message holds the answer without reasoning, and can be appended to the history as it is.
	Message Message `json:"message"`
	// Truncated says that the reply stopped at the output cap. It then carries no tool calls.
	Truncated bool `json:"truncated,omitempty"`
	// FinishReason is the vendor's own word.
	FinishReason string `json:"finishReason,omitempty"`
	Bill         Bill   `json:"bill"`
}

// Bill is what a provider said that a request used.
type Bill struct {
	// Usage is nil when the provider reported none: unknown, not zero.
	Usage *Usage `json:"usage,omitempty"`
	// CostUSD is the provider's own figure as a decimal number, or empty.
	CostUSD string `json:"costUsd,omitempty"`
}

// Usage is four disjoint token counts. Output includes reasoning.
type Usage struct {
	Input      int64 `json:"input"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
	Output     int64 `json:"output"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}

// Prompt is the whole input, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }
