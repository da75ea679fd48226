package classify

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"triad/adapters"
)

// needsResponses is in OpenAI's refusal of tools on chat completions. It names reasoning_effort, but
// dropping that would turn reasoning off.
const needsResponses = "use /v1/responses"

// leastRoom is the smallest output cap that is worth asking for beside a long prompt.
const leastRoom = 256

// mention ties words in a refusal to the body fields that they may mean.
type mention struct {
	words, fields []string
}

// exactMentions are searched before vagueMentions, whose words also occur in plain English.
var (
	exactMentions = []mention{
		{[]string{"temperature"}, []string{"temperature"}},
		{[]string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "max_new_tokens"},
			[]string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"}},
		{[]string{"parametersjsonschema", "parameters_json_schema"}, []string{"parametersJsonSchema"}},
		{[]string{"responsejsonschema", "response_json_schema"}, []string{"responseJsonSchema"}},
		{[]string{"response_format", "json_schema", "json_object", "json mode", "text.format", "output_config.format",
			"output format", "structured outputs", "responseschema", "response_schema", "responsemimetype",
			"response_mime_type", "response mime type"},
			[]string{"response_format", "responseMimeType", "format"}},
		{[]string{"reasoning_effort", "reasoningeffort", "effort", "thinking level", "thinking_level", "thinkinglevel"},
			[]string{"reasoning_effort", "effort", "thinkingLevel"}},
		{[]string{"enable_thinking", "chat_template_kwargs"}, []string{"chat_template_kwargs", "enable_thinking"}},
		{[]string{"stream_options", "include_usage"}, []string{"stream_options"}},
		{[]string{"cache_control"}, []string{"cache_control"}},
		{[]string{"'include'", "reasoning.encrypted_content", "encrypted content is not supported"},
			[]string{"include"}},
	}
	vagueMentions = []mention{
		{[]string{"thinking", "reasoning", "thinkingconfig", "thinking_config", "thinkingbudget", "thinking_budget"},
			[]string{"thinking", "enable_thinking", "reasoning_effort", "reasoning", "thinkingConfig"}},
		{[]string{"output_config"}, []string{"output_config"}},
		{[]string{"store"}, []string{"store"}},
	}
)

// refusedParameter names the part of the sent body that a refusal is about, and the largest value
// that it allows for an output cap.
func refusedParameter(param, text string, sent []byte) (name string, limit int) {
	if strings.Contains(text, needsResponses) {
		return "", 0
	}
	if room, named := roomLeft(text); named {
		if room < leastRoom {
			return "", 0
		}
		return adapters.ParamRoom, room
	}
	if name := refusedHistory(text); name != "" {
		return name, 0
	}
	text = "'" + param + "' " + text
	name = firstMention(exactMentions, text, sent)
	if name == "" {
		name = firstMention(vagueMentions, text, sent)
	}
	switch {
	case name == "thinking" && bytes.Contains(sent, []byte(`"type":"adaptive"`)):
		return adapters.ParamAdaptiveThinking, 0
	case strings.HasPrefix(name, "max"):
		return name, largestCap(text)
	}
	return name, 0
}

func refusedHistory(text string) string {
	switch {
	case strings.Contains(text, "reasoning_content") && containsAny(text, "passed back", "missing"):
		return adapters.ParamMissingReasoning
	case containsAny(text, "reasoning_content", "reasoning_details", "extra_content", "assistant.reasoning",
		"assistant reasoning"),
		strings.Contains(text, "messages") && strings.Contains(text, "'reasoning'"):
		return adapters.ParamReasoning
	case containsAny(text, "thought_signature", "thought signature", "could not be verified", "could not be decrypted"),
		strings.Contains(text, "thinking") && containsAny(text, "signature", "cannot be modified",
			"different conversation"):
		return adapters.ParamSignature
	case containsAny(text, "items are not persisted", "item with id", "provided without its required"):
		return adapters.ParamItemID
	}
	return ""
}

// firstMention returns the sent field that the text mentions first: a refusal names the culprit
// before its alternatives.
func firstMention(mentions []mention, text string, sent []byte) string {
	wasSent := func(field string) bool { return bytes.Contains(sent, []byte(`"`+field+`":`)) }
	name, first := "", len(text)
	for _, m := range mentions {
		for _, word := range m.words {
			at := wordIndex(text, word)
			if at < 0 || at >= first {
				continue
			}
			i := slices.IndexFunc(m.fields, wasSent)
			if i >= 0 {
				name, first = m.fields[i], at
			}
		}
	}
	return name
}

func wordIndex(text, word string) int {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] >= 'a' && text[i] <= 'z')
	}
	for at := range len(text) {
		if strings.HasPrefix(text[at:], word) && !inWord(at-1) && !inWord(at+len(word)) {
			return at
		}
	}
	return -1
}

// pattern compiles an expression when it is first used, so that no start pays for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var capPattern = pattern(`(?:[\[(]\s*\d+\s*[,，]|at most|or equal to|<=|\d >|between \d+ and|\(inclusive\) to|` +
	`(?:maximum|limit)(?: allowed)?(?: value)?(?: is| of|:)|not exceed|no more than)` +
	`\s*'?(\d{2,9})'?( \(exclusive\))?`)

func largestCap(text string) int {
	match := capPattern().FindStringSubmatch(text)
	if match == nil || strings.Contains(text, "greater than or equal to") {
		return 0
	}
	limit := whole(match[1])
	if match[2] != "" {
		limit--
	}
	return limit
}

var roomPattern = pattern(`context length is (?:only )?(\d+) tokens` +
	`.*?(\d+) (?:input tokens|in the messages|of text input)|exceed context limit: (\d+) \+ \d+ > (\d+)`)

// roomLeft reads a refusal that counts the prompt and the output cap against one context.
func roomLeft(text string) (room int, named bool) {
	match := roomPattern().FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	context := whole(match[1] + match[4])
	prompt := whole(match[2] + match[3])
	return context - prompt, true
}

// leastAllowance is the smallest output cap that is worth paying for under an account's own limit.
const leastAllowance = 512

var (
	perMinutePattern = pattern(`\(tpm\): limit (\d{1,12}), requested (\d{1,12})`)
	affordPattern    = pattern(`can only afford (\d{1,12})`)
	// A quotation mark inside a prompt is escaped, so this matches only a field of the body.
	sentCapPattern = pattern(`[{,]"max_(?:completion_|output_)?tokens":(\d+)`)
)

// allowance reads a refusal that counts the whole output cap against the account's tokens a minute, or
// against its credit. It returns the cap that would fit, or zero if no useful one would.
func allowance(text string, sent []byte) int {
	room := 0
	if afford := affordPattern().FindStringSubmatch(text); afford != nil {
		room = whole(afford[1])
	} else if counts := perMinutePattern().FindStringSubmatch(text); counts != nil {
		excess := whole(counts[2]) - whole(counts[1])
		if sentCap := sentCapPattern().FindSubmatch(sent); sentCap != nil && excess > 0 {
			room = whole(string(sentCap[1])) - excess
		}
	}
	if room < leastAllowance {
		return 0
	}
	return room
}

func whole(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns match digits alone
	return n
}
