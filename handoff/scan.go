package handoff

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// scan separates a reply into its JSON objects and the prose around them, and drops its reasoning.
// No byte is parsed more than twice, so hostile input takes linear time.
func scan(text string) (objects []json.RawMessage, prose string) {
	var words []byte
	unclosed := map[string]bool{}
	inBrokenVerdict := false
	for text != "" {
		used := 1
		switch name, closing := reasoningTag(text); {
		case text[0] == '{':
			var object json.RawMessage
			object, used = leadingObject(text)
			if object != nil {
				objects = append(objects, object)
				text = text[used:]
				continue
			}
			inBrokenVerdict = inBrokenVerdict || startsWithVerdictKey(text[1:])
		case closing && inBrokenVerdict && !beginsAnswer(text[len("</>")+len(name):]):
			// One of the verdict's own strings holds the tag.
		case closing:
			// Some servers put the opening tag in the prompt, so all that came before was reasoning.
			objects, words, inBrokenVerdict = nil, nil, false
			text = text[len("</>")+len(name):]
			continue
		case name != "":
			rest, closed := afterReasoning(text, name, unclosed)
			if closed || endsLine(words) {
				text = rest
				continue
			}
		}
		words = append(words, text[:used]...)
		text = text[used:]
	}
	return objects, string(words)
}

// beginsAnswer reports whether a text starts as an answer after a reasoning block does.
func beginsAnswer(text string) bool {
	return text != "" && strings.ContainsRune("\r\n{`", rune(text[0]))
}

// leadingObject parses the object that text starts with. Where there is none, used reaches to the
// fault, so that the parts of a broken object are not taken for objects of their own.
func leadingObject(text string) (object json.RawMessage, used int) {
	if inner := strings.TrimLeft(text[1:], " \t\r\n"); inner == "" || inner[0] != '"' && inner[0] != '}' {
		return nil, 1
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(&object)
	if err == nil {
		return object, len(object)
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return nil, len(text)
	}
	parsed := text[:syntax.Offset-1]
	// A quoted brace in chatter reads as the start of a key, which swallows the next real `{"`.
	if before, ok := strings.CutSuffix(parsed, `"`); ok {
		if before, ok := strings.CutSuffix(strings.TrimRight(before, " "), "{"); ok {
			parsed = before
		}
	}
	return nil, max(len(parsed), 1)
}

// reasoningTag names the reasoning tag that text starts with, if any.
func reasoningTag(text string) (name string, closing bool) {
	rest, ok := strings.CutPrefix(text, "<")
	if !ok {
		return "", false
	}
	rest, closing = strings.CutPrefix(rest, "/")
	for _, name := range [...]string{"think", "thinking", "thought", "reasoning"} {
		if len(rest) > len(name) && rest[len(name)] == '>' && strings.EqualFold(rest[:len(name)], name) {
			return name, closing
		}
	}
	return "", false
}

// afterReasoning returns what follows the block that text opens. unclosed remembers the tags that
// never close, so that the rest of the text is searched only once for each.
func afterReasoning(text, name string, unclosed map[string]bool) (rest string, closed bool) {
	for !unclosed[name] {
		at := strings.Index(text, "</")
		if at < 0 {
			unclosed[name] = true
		} else if found, _ := reasoningTag(text[at:]); found == name {
			return text[at+len("</>")+len(name):], true
		} else {
			text = text[at+len("</"):]
		}
	}
	return "", false
}

// endsLine tells a tag that opens a block, at the start of a line, from one that a sentence mentions.
func endsLine(words []byte) bool {
	for i := len(words) - 1; i >= 0 && words[i] != '\n'; i-- {
		if words[i] != ' ' && words[i] != '\t' {
			return false
		}
	}
	return true
}

// fields are an object's values by lower-case name. A name that is repeated keeps all its values,
// since a verdict may contradict itself that way.
type fields map[string][]json.RawMessage

func fieldsOf(object json.RawMessage) fields {
	found := fields{}
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		token, _ := decoder.Token()
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			break
		}
		name, _ := token.(string)
		name = strings.ToLower(strings.TrimSpace(name))
		found[name] = append(found[name], value)
	}
	return found
}

// text returns the first of the named values that is not blank.
func (f fields) text(names ...string) string {
	for _, name := range names {
		for _, value := range f[name] {
			if text := scalar(value); text != "" {
				return text
			}
		}
	}
	return ""
}

// scalar gives the same text for a value whether or not it was quoted, and none for null.
func scalar(value json.RawMessage) string {
	var text string
	if err := json.Unmarshal(value, &text); err != nil {
		return string(value)
	}
	return strings.TrimSpace(text)
}
