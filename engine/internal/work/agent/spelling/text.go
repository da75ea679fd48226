package spelling

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"triad/adapters"
)

// wrapper matches the marks that chat templates put around and between calls.
const wrapper = `(?:</?` + namespace + `(?:tool_calls?|function_calls?|tool_use)>|\[TOOL_CALLS\]|` +
	`<\|(?:python_tag|tool_call|eom_id|eot_id)\|>|` +
	`<[|｜]tool[_▁]calls?(?:_section)?[_▁](?:begin|end)[|｜]>)`

// namespace matches what a vendor puts before a tag's name.
const namespace = `(?:\w+:|｜DSML｜)?`

// notation is one way to write a call out. Its patterns match at the start of a text.
type notation struct {
	// open captures the tool's name. A JSON object follows it, or else any number of argument, each of
	// which captures a name and a value.
	open, argument, end *regexp.Regexp
}

func atStart(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)^\s*` + pattern) }

var (
	notations = sync.OnceValue(func() []notation {
		return []notation{
			{
				atStart(`<function=([^\s>]+)>`),
				atStart(`<parameter=([^\s>]+)>(.*?)</parameter>`),
				atStart(`</function>`),
			},
			{
				atStart(`<` + namespace + `invoke name="([^"]+)">`),
				atStart(`<` + namespace + `parameter name="([^"]+)"[^>]*>(.*?)</` + namespace + `parameter>`),
				atStart(`</` + namespace + `invoke>`),
			},
			{
				atStart(`([\w.]+)(?::\d+)?(?:\[ARGS\]|<｜tool▁sep｜>|<\|tool_call_argument_begin\|>)?`),
				atStart(`<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>`),
				atStart(``),
			},
		}
	})
	wrappers = sync.OnceValue(func() *regexp.Regexp { return atStart(`(?:` + wrapper + `\s*)*`) })
	thinking = sync.OnceValue(func() *regexp.Regexp { return atStart(`(?:<think>.*?</think>\s*)?`) })
	// opening matches the start of a call at the start of any line.
	opening = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:` + wrapper + `|<function=|<` + namespace + `invoke name=` +
			`|\[?\s*\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)")`)
	})
)

// CallsIn returns the calls of a reply that consists of nothing else. They have no IDs.
func CallsIn(reply string) []adapters.ToolCall {
	text := reply[len(thinking().FindString(reply)):]
	if !StartsAsCall(text) && !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil
	}
	var calls []adapters.ToolCall
	for {
		text = text[len(wrappers().FindString(text)):]
		if text == "" {
			return calls
		}
		next, rest := nextCalls(text)
		if len(next) == 0 {
			return nil
		}
		calls = append(calls, next...)
		text = rest
	}
}

// StartsAsCall reports whether a text opens as a call does, however it goes on.
func StartsAsCall(text string) bool {
	at := opening().FindStringIndex(text[len(thinking().FindString(text)):])
	return at != nil && at[0] == 0
}

// EndsInCall reports whether a reply's prose is followed by calls, outside any fence.
func EndsInCall(reply string) bool {
	at := opening().FindStringIndex(reply)
	return at != nil && strings.Count(reply[:at[0]], "```")%2 == 0 && len(CallsIn(reply[at[0]:])) > 0
}

// nextCalls reads one call, or one JSON list of them, and returns the text after it.
func nextCalls(text string) (calls []adapters.ToolCall, rest string) {
	for _, n := range notations() {
		if call, rest, ok := n.read(text); ok {
			return []adapters.ToolCall{call}, rest
		}
	}
	value, rest := nextJSON(text)
	var list []json.RawMessage
	if err := json.Unmarshal(value, &list); err != nil {
		list = []json.RawMessage{value}
	}
	for _, item := range list {
		call, ok := callOf(item)
		if !ok {
			return nil, ""
		}
		calls = append(calls, call)
	}
	return calls, rest
}

func (n notation) read(text string) (call adapters.ToolCall, rest string, ok bool) {
	opened := n.open.FindStringSubmatch(text)
	if opened == nil {
		return call, "", false
	}
	arguments, rest := nextJSON(text[len(opened[0]):])
	if !bytes.HasPrefix(arguments, []byte("{")) {
		arguments, rest = n.readArguments(text[len(opened[0]):])
	}
	// A lone word is no call, so a notation without an end needs an argument.
	end := n.end.FindStringIndex(rest)
	if end == nil || strings.TrimSpace(rest[:end[1]]) == "" && len(rest) == len(text)-len(opened[0]) {
		return call, "", false
	}
	return adapters.ToolCall{Name: opened[1], Arguments: string(arguments)}, rest[end[1]:], true
}

func (n notation) readArguments(text string) (arguments []byte, rest string) {
	values := map[string]string{}
	for found := n.argument.FindStringSubmatch(text); found != nil; found = n.argument.FindStringSubmatch(text) {
		value := found[2]
		if inner, ownLines := strings.CutPrefix(value, "\n"); ownLines { // those two line breaks belong to the tags
			value = strings.TrimSuffix(inner, "\n")
		}
		values[found[1]], text = value, text[len(found[0]):]
	}
	arguments, _ = json.Marshal(values) // strings always encode
	return arguments, text
}

// nextJSON cuts the object or list that a text starts with, or returns no value.
func nextJSON(text string) (value []byte, rest string) {
	text = strings.TrimLeft(text, " \t\r\n")
	depth, inString := 0, false
	for i := 0; i < len(text) && (i == 0 || depth > 0); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return escapeControls([]byte(text[:i+1])), text[i+1:]
			}
		}
	}
	return nil, ""
}

// callOf reads {"name": …, "arguments": …}, also from inside {"function": …}.
func callOf(data []byte) (adapters.ToolCall, bool) {
	fields, _ := objectOf(data)
	if inner, ok := objectOf(fields["function"]); ok {
		fields = inner
	}
	call := adapters.ToolCall{Name: cmp.Or(stringOf(fields["name"]), stringOf(fields["tool"]))}
	for _, key := range envelopes {
		if arguments, ok := objectOf(fields[key]); ok {
			encoded, _ := json.Marshal(arguments) // it was JSON a moment ago
			call.Arguments = string(encoded)
			return call, call.Name != ""
		}
	}
	return call, false
}
