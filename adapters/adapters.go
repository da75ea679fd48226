// Package adapters holds the vendor-neutral types of a model call. Each wire protocol lives in a
// package below this one, makes one attempt, and knows nothing of retries, money or runs.
package adapters

import (
	"context"
	"time"
)

// Protocol names a wire.
type Protocol string

// The four wires.
const (
	OpenAI    Protocol = "openai"
	Responses Protocol = "openai-responses"
	Anthropic Protocol = "anthropic"
	Gemini    Protocol = "gemini"
)

// Endpoint says where a wire sends its requests.
type Endpoint struct {
	BaseURL string
	// Path replaces the wire's own path after BaseURL, for a relay that has an unusual one. In it,
	// {model} stands for the model's name.
	Path string
	// Vendor is the preset's id, which selects a dialect among vendors that share a wire.
	Vendor  string
	Key     string
	Headers map[string]string
	// Silence is the longest wait for the next byte of a reply; zero waits for ever. A reply that sends
	// bytes but no content is given up after ten times as long.
	Silence time.Duration
}

// Model is one endpoint on one wire. Encoding and sending are separate so that a caller can price
// the final body before anything is billed.
type Model interface {
	// Encode fails with an unbilled *Error.
	Encode(Request) (Body, error)
	// Send makes one attempt. Every failure, a cancellation included, is an *Error.
	Send(context.Context, Body) (Reply, error)
	List(context.Context) ([]Listed, error)
}

// Body is a request as it will be sent.
type Body struct {
	Model string
	JSON  []byte
	// MaxOutput is the most output tokens that this body can be billed for.
	MaxOutput int
	// HasImages says that the body holds an image.
	HasImages bool
}

// Listed is one entry of an endpoint's own list of models. Zero means that the list does not say.
type Listed struct {
	ID            string `json:"id"`
	Name          string `json:"name,omitempty"`
	ContextTokens int    `json:"contextTokens,omitempty"`
	MaxTokens     int    `json:"maxTokens,omitempty"`
}
