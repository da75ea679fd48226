// Package degrade decides how to ask again when a model refuses part of a request.
package degrade

import (
	"slices"
	"strings"

	"triad/adapters"
)

// Step returns the request's quirks, taken one step down the ladder for this refusal. It reports
// false when nothing is left to try, or the refusal is not about something that we chose to send.
// A step only ever sets a quirk or lowers a limit, so repeating it ends.
func Step(req adapters.Request, err *adapters.Error) (adapters.Quirks, bool) {
	l := ladder{sent: req.Effective(), quirks: req.Quirks}
	_, usersOwn := req.ExtraBody[err.Parameter]
	switch {
	case err.Kind == adapters.NoVision:
		l.dropOldImages()
	case err.Kind == adapters.Parameter && !usersOwn:
		l.descend(err)
	}
	return l.quirks, l.quirks != req.Quirks
}

// Lasting keeps the quirks that are true of the model, and not just of one conversation.
func Lasting(q adapters.Quirks) adapters.Quirks {
	q.StaleReplay, q.Room = false, 0
	return q
}

type ladder struct {
	sent   adapters.Request
	quirks adapters.Quirks
}

func (l *ladder) descend(err *adapters.Error) {
	q := &l.quirks
	switch err.Parameter {
	case "temperature":
		set(&q.NoTemperature, l.sent.Temperature != nil)
	case "max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens":
		_ = l.clamp(&q.MaxTokens, err.Limit) || l.swapCapField(err)
	case adapters.ParamRoom:
		l.clamp(&q.Room, err.Limit)
	case "response_format", "format", "responseMimeType":
		l.loosenJSON()
	case "responseJsonSchema":
		_ = set(&q.LegacySchema, l.sent.JSON != nil) || l.loosenJSON()
	case "parametersJsonSchema":
		set(&q.LegacySchema, len(l.sent.Tools) > 0)
	case "output_config":
		_ = l.dropEffort() || l.loosenJSON()
	case adapters.ParamAdaptiveThinking:
		_ = set(&q.BudgetThinking, l.sent.Thinking != nil) || l.dropThinking()
	case "reasoning_effort", "reasoning", "effort", "thinkingLevel", "thinkingConfig":
		_ = l.dropEffort() || l.dropThinking()
	case "thinking", "enable_thinking", "chat_template_kwargs":
		_ = l.dropThinking() || l.dropEffort()
	case "stream_options":
		q.NoStreamOptions = true
	case "store":
		q.NoStore = true
	case "include":
		q.NoInclude = true
	case "cache_control":
		set(&q.NoCacheMarkers, l.sent.Cache)
	case adapters.ParamReasoning:
		set(&q.NoReplay, l.has(fromAssistant))
	case adapters.ParamMissingReasoning:
		set(&q.PadReasoning, l.has(fromAssistant))
	case adapters.ParamSignature:
		set(&q.StaleReplay, l.has(hasReplay))
	case adapters.ParamItemID:
		_ = set(&q.NoItemIDs, l.has(hasReplay)) || set(&q.StaleReplay, l.has(hasReplay))
	}
}

// set turns a quirk on if it applies, and says whether that changed anything.
func set(quirk *bool, applies bool) bool {
	changed := applies && !*quirk
	*quirk = *quirk || applies
	return changed
}

// clamp lowers the output cap to the vendor's limit. A second limit at least halves it, so that a
// server which names a slightly lower one each time cannot keep us asking.
func (l *ladder) clamp(quirk *int, limit int) bool {
	if limit <= 0 || limit >= l.sent.MaxTokens {
		return false
	}
	if *quirk > 0 {
		limit = min(limit, *quirk/2)
	}
	*quirk = limit
	return true
}

// swapCapField moves to max_completion_tokens only where the vendor asks for it, because a server
// that does not know the field may ignore it and leave the output unbounded.
func (l *ladder) swapCapField(err *adapters.Error) bool {
	switch {
	case l.quirks.CapField != "" || err.Limit > 0:
		return false
	case err.Parameter == "max_completion_tokens":
		l.quirks.CapField = "max_tokens"
	case err.Parameter == "max_tokens" && strings.Contains(err.Message, "max_completion_tokens"):
		l.quirks.CapField = "max_completion_tokens"
	}
	return l.quirks.CapField != ""
}

func (l *ladder) loosenJSON() bool {
	format := l.sent.JSON
	return format != nil && (set(&l.quirks.NoJSONSchema, len(format.Schema) > 0) || set(&l.quirks.NoJSONMode, true))
}

// dropEffort blames the level first, and the setting itself once a second level is refused.
func (l *ladder) dropEffort() bool {
	if l.sent.Effort == "" {
		return false
	}
	l.quirks.NoEffort = l.quirks.RefusedEffort != ""
	l.quirks.RefusedEffort = l.sent.Effort
	return true
}

func (l *ladder) dropThinking() bool {
	on := l.sent.Thinking
	return on != nil && (set(&l.quirks.NoThinkingOn, *on) || set(&l.quirks.NoThinkingOff, !*on))
}

// dropOldImages never drops the image that the model is being asked about.
func (l *ladder) dropOldImages() {
	if l.has(hasImages) {
		set(&l.quirks.NoVision, !hasImages(l.sent.Messages[len(l.sent.Messages)-1]))
	}
}

func (l *ladder) has(test func(adapters.Message) bool) bool {
	return slices.ContainsFunc(l.sent.Messages, test)
}

func fromAssistant(m adapters.Message) bool { return m.Role == adapters.Assistant }
func hasReplay(m adapters.Message) bool     { return m.Replay != nil }
func hasImages(m adapters.Message) bool     { return len(m.Images) > 0 }
