package classify

import (
	"net/http"
	"slices"
	"strings"

	"triad/adapters"
)

// sign is how vendors say one kind of failure: by an exact code, or by a phrase in the message.
type sign struct {
	kind           adapters.ErrorKind
	codes, phrases []string
}

// signs is ordered, because vendors label specific failures with general codes too.
var signs = []sign{
	{adapters.OutOfMoney,
		[]string{"insufficient_quota", "insufficient_user_quota", "exceeded_current_quota_error", "billing_error",
			"billing_hard_limit_reached", "arrearage", "accountoverdueerror", "account_overdue",
			"1113", "1008", "1308", "1310"},
		[]string{"insufficient balance", "insufficient account balance", "insufficient credits", "insufficient funds",
			"balance is too low", "balance is insufficient", "billing cycle", "used all available credits",
			"api usage limits", "limit will reset at", "余额不足", "欠费"}},
	{adapters.Blocked,
		[]string{"content_filter", "content_policy_violation", "data_inspection_failed", "datainspectionfailed",
			"internalerror.algo.datainspectionfailed", "sensitivecontentdetected", "inputtextsensitivecontentdetected",
			"outputtextsensitivecontentdetected", "1301", "cyber_policy", "bio_policy", "misalignment_policy_violation",
			"image_content_policy_violation"},
		[]string{"content exists risk", "datainspectionfailed", "inappropriate content", "content management policy",
			"considered high risk", "input was flagged"}},
	{adapters.BadToolCall, []string{"tool_use_failed"}, []string{"error parsing tool call"}},
	{adapters.NoTools, nil,
		[]string{"not support tools", "support tool use", "not support function call",
			"function calling is not enabled", "tools is not supported", "tools are not supported",
			"'tools' is not supported", "tool calling is not supported", "'tool calling' is not supported",
			"tools param requires", "enable-auto-tool-choice"}},
	{adapters.NoVision, nil,
		[]string{"unknown variant image_url", "unknown variant 'image_url'", "image input is not supported",
			"support image input", "not support images", "not support vision", "image_url is only supported",
			"not a multimodal model", "is not a vlm", "image input modality is not enabled"}},
	{adapters.ContextLength,
		[]string{"context_length_exceeded", "exceed_context_size_error", "request_too_large", "1261"},
		[]string{"maximum context length", "prompt is too long", "exceeds the context window", "exceed context limit",
			"exceeds the available context size", "exceeds the maximum number of tokens", "exceeded model token limit",
			"range of input length", "maximum prompt length", "request too large for"}},
	{adapters.RateLimit,
		[]string{"rate_limit_error", "rate_limit_exceeded", "rate_limit_reached_error", "resource_exhausted",
			"1302", "1303"}, nil},
	{adapters.Auth,
		[]string{"authentication_error", "invalid_api_key", "permission_error", "unauthenticated", "permission_denied"},
		[]string{"api key not valid", "api key expired", "incorrect api key", "invalid api key"}},
	{adapters.NotFound,
		[]string{"model_not_found", "model_decommissioned", "invalid_model", "deploymentnotfound", "1211"},
		[]string{"model not exist", "model does not exist", "model not found", "not a valid model id",
			"supported api model names"}},
	{adapters.Unavailable, overloadCodes, nil},
}

var overloadCodes = []string{"overloaded_error", "engine_overloaded_error", "server_is_overloaded"}

// kindByBody returns the kind that a body names, or nothing. Status is zero inside a 200.
func kindByBody(body envelope, text string, status int) adapters.ErrorKind {
	// Gemini words its rate limits like an empty account, and a model that the key may not use like a rate limit.
	if (len(body.quotaIDs) > 0 || body.hasCode("resource_exhausted")) &&
		containsAny(text+" ", "limit: 0,", "limit: 0 ", "limit: 0\n", "limit: 0. ") {
		return adapters.NoAccess
	}
	if len(body.quotaIDs) > 0 {
		return adapters.RateLimit
	}
	for _, s := range signs {
		if body.hasCode(s.codes...) || containsAny(text, s.phrases...) {
			return s.kind
		}
	}
	switch {
	case status != 0 && status != http.StatusInternalServerError:
		return ""
	case body.hasCode("invalid_request_error", "invalid_argument", "invalid_prompt", "unsupported_parameter",
		"unsupported_value"):
		return adapters.BadRequest
	case body.hasCode("not_found_error"):
		return adapters.NotFound
	case body.hasCode("api_error", "server_error"):
		return adapters.Unavailable
	}
	return ""
}

func (e envelope) hasCode(codes ...string) bool {
	return slices.ContainsFunc(e.codes, func(code string) bool { return slices.Contains(codes, strings.ToLower(code)) })
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Finish reads a finish reason of any wire. One that is not known to be a success is a failure.
func Finish(reason string) (truncated bool, failure *adapters.Error) {
	kind, words := adapters.BadReply, "the reply ended for a reason that is not known to be a success"
	switch strings.ToLower(reason) {
	case "", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "normal", "completed", "tool_calls",
		"tool_use", "function_call":
		return false, nil
	case "length", "max_tokens", "max_output_tokens", "model_length", "incomplete":
		return true, nil
	case "content_filter", "sensitive", "refusal", "safety", "recitation", "blocklist", "prohibited_content",
		"spii", "image_safety":
		kind, words = adapters.Blocked, "the provider withheld the reply"
	case "error", "failed", "network_error", "insufficient_system_resource", "malformed_response":
		kind, words = adapters.Unavailable, "the provider failed while it wrote the reply"
	case "model_context_window_exceeded":
		kind, words = adapters.ContextLength, "the model's context is full"
	case "malformed_function_call", "unexpected_tool_call":
		kind, words = adapters.BadToolCall, "the provider rejected the model's tool call"
	}
	return false, &adapters.Error{Kind: kind, Message: words + " (" + reason + ")", Retryable: isTransient(kind)}
}

// Advice says what the user can do about a failure, or nothing where the caller knows better.
func Advice(e *adapters.Error) string {
	switch {
	case e.Kind == adapters.OutOfMoney && strings.Contains(e.Message, "1113"):
		return "Top up the account. A Coding Plan key needs a baseUrl that ends in /api/coding/paas/v4."
	case e.Kind == adapters.NoAccess:
		return "This key has no quota for the model: turn on billing, or use another model."
	case e.Kind == adapters.OutOfMoney && e.RetryAfter > 0:
		return "Raise the account's limit, or wait until it lifts."
	case e.Kind == adapters.OutOfMoney:
		return "Top up the account, or use another endpoint."
	case e.Kind == adapters.NotFound:
		return "Check the model's name and the endpoint's baseUrl and protocol."
	case e.Kind == adapters.ContextLength && strings.Contains(e.Message, "(TPM)"):
		return "The prompt alone takes the account's tokens for a minute: send less, or raise the account's tier."
	case e.Kind == adapters.ContextLength:
		return "Send less, or use a model with a larger context."
	case e.Kind == adapters.NoVision:
		return "Use a model that can see images."
	case e.Kind == adapters.BadRequest && strings.Contains(e.Message, needsResponses):
		return "Set this model's protocol to openai-responses."
	}
	return ""
}
