package adapters

import (
	"fmt"
	"time"
)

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
