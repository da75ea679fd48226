// Package adapters holds the vendor-neutral types of a model call. Each wire protocol lives in a
// package below this one, makes one attempt, and knows nothing of retries, money or runs.
package adapters

import (
	"context"
	"fmt"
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

// ErrorKind is the class of a failure, whichever status or envelope it came in.
type ErrorKind string

// The classes of failure.
const (
	Auth          ErrorKind = "auth"
	OutOfMoney    ErrorKind = "out_of_money"
	NoAccess      ErrorKind = "no_access" // the account's quota for this model is zero, so waiting mends nothing
	RateLimit     ErrorKind = "rate_limit"
	Unavailable   ErrorKind = "unavailable" // no connection, overload, a server fault, a stream that ended early
	Timeout       ErrorKind = "timeout"
	Cancelled     ErrorKind = "cancelled"
	Parameter     ErrorKind = "parameter"
	NoTools       ErrorKind = "no_tools"
	NoVision      ErrorKind = "no_vision"
	ContextLength ErrorKind = "context_length"
	Blocked       ErrorKind = "blocked"
	NotFound      ErrorKind = "not_found"
	BadToolCall   ErrorKind = "bad_tool_call" // the provider rejected the model's own call; tell the model
	BadRequest    ErrorKind = "bad_request"
	BadReply      ErrorKind = "bad_reply"
)

// Values of Error.Parameter for refusals that no single field name describes.
const (
	ParamAdaptiveThinking = "adaptive thinking"
	ParamReasoning        = "replayed reasoning"
	ParamMissingReasoning = "missing reasoning"
	ParamSignature        = "reasoning signature"
	ParamItemID           = "item id"
	// ParamRoom is an output cap that does not fit beside this prompt: in the context, the rate limit or the credit.
	ParamRoom = "room for output"
)

// Error is a failed attempt.
type Error struct {
	Kind ErrorKind
	// Message keeps the vendor's words, bounded and without the key.
	Message string
	URL     string
	Status  int
	// Parameter is the field that was refused, and Limit the largest value that the vendor named for it.
	Parameter string
	Limit     int
	Retryable bool
	// Overloaded says that the vendor turned the request away for want of capacity.
	Overloaded bool
	// RetryAfter is the vendor's own delay, or zero. For OutOfMoney it is the time until a usage limit lifts.
	RetryAfter time.Duration
	// Unbilled is true only when the request certainly cost nothing.
	Unbilled bool
	// Bill is what the provider had reported when the attempt failed; its output count may be behind.
	Bill Bill
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("%s: %s", e.URL, e.Message)
	}
	return fmt.Sprintf("%s answered %d: %s", e.URL, e.Status, e.Message)
}
