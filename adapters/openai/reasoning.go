package openai

import (
	"strings"

	"triad/adapters/internal/wire"
)

// reasoning gathers a turn's thinking under each of the names that vendors give it.
type reasoning struct {
	content, plain, parts strings.Builder
	details               []*detail
	// detailBytes counts the text of the details.
	detailBytes int
}

// detail is one of OpenRouter's reasoning_details, whose text arrives in pieces.
type detail struct {
	fields wire.Object
	text   strings.Builder
}

func (r *reasoning) add(d *delta) {
	r.content.WriteString(d.ReasoningContent)
	r.plain.WriteString(d.Reasoning.text)
	r.parts.WriteString(d.Content.thinking)
	for _, piece := range d.ReasoningDetails {
		field := textField(piece)
		if n := len(r.details); n == 0 || field == "" || !r.details[n-1].continuedBy(piece) {
			r.details = append(r.details, &detail{fields: wire.Object{}})
		}
		last := r.details[len(r.details)-1]
		for name, value := range piece {
			if text, ok := value.(string); ok && name == field {
				last.text.WriteString(text)
				r.detailBytes += len(text)
			} else if value != nil && value != "" {
				last.fields[name] = value
			}
		}
	}
}

func (d *detail) continuedBy(piece wire.Object) bool {
	ours, _ := d.fields["index"].(float64)
	theirs, _ := piece["index"].(float64)
	return textField(d.fields) == textField(piece) && ours == theirs
}

func textField(piece wire.Object) string {
	switch piece["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func (r *reasoning) size() int {
	return r.content.Len() + r.plain.Len() + r.parts.Len() + r.detailBytes
}

func (r *reasoning) present() bool {
	return r.content.Len()+r.plain.Len()+r.parts.Len()+len(r.details) > 0
}

// fields returns the reasoning as fields of an assistant message. It goes back once, in its fullest form.
func (r *reasoning) fields(answer string) wire.Object {
	switch {
	case len(r.details) > 0:
		var details []wire.Object
		for _, d := range r.details {
			if field := textField(d.fields); field != "" {
				d.fields[field] = d.text.String()
			}
			details = append(details, d.fields)
		}
		return wire.Object{"reasoning_details": details}
	case r.content.Len() > 0:
		return wire.Object{"reasoning_content": r.content.String()}
	case r.plain.Len() > 0:
		return wire.Object{"reasoning": r.plain.String()}
	case r.parts.Len() > 0:
		thinking := []wire.Object{{"type": "text", "text": r.parts.String()}}
		parts := []wire.Object{{"type": "thinking", "thinking": thinking}}
		if answer != "" {
			parts = append(parts, wire.Object{"type": "text", "text": answer})
		}
		return wire.Object{"content": parts}
	}
	return wire.Object{}
}

// withoutThinking removes a leading think block. Its opening tag may have been in the prompt
// template, unless the server sent the reasoning apart.
func withoutThinking(text string, sentApart bool) string {
	const opening, closing = "<think>", "</think>"
	before, after, closed := strings.Cut(text, closing)
	opened := strings.HasPrefix(strings.TrimSpace(before), opening)
	if opened || closed && !sentApart && !strings.Contains(before, opening) && !quotesNext(before) {
		return strings.TrimLeft(after, "\r\n")
	}
	return text
}

// quotesNext says that what follows the text is being talked about: in code, quotation marks or mid-sentence.
func quotesNext(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.Count(text, "```")%2 == 1 || strings.Count(line, "`")%2 == 1 || strings.Count(line, `"`)%2 == 1 ||
		line != "" && strings.ContainsAny(line[len(line)-1:], " \t'(/|")
}
