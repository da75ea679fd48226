package wire

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"triad/adapters"
)

var (
	//go:embed json.txt
	jsonPrompt string
	//go:embed schema.txt
	schemaPrompt string
	//go:embed image.txt
	imagePlaceholder string
)

// Prepared is a request with its quirks applied and a history that its endpoint will accept.
type Prepared struct {
	adapters.Request
	// JSONPrompt asks in words for JSON whose schema the body does not carry.
	JSONPrompt string
}

// Instructions is the system prompt with the JSONPrompt.
func (p Prepared) Instructions() string { return paragraphs(p.System, p.JSONPrompt) }

// HasSchema says that the answer is to follow a schema.
func (p Prepared) HasSchema() bool { return p.JSON != nil && len(p.JSON.Schema) > 0 }

// EffortLevel says the thinking switch and the effort in one word, for vendors that have only that.
func (p Prepared) EffortLevel(whenOn string) string {
	switch {
	case p.Effort != "" || p.Thinking == nil:
		return p.Effort
	case *p.Thinking:
		return whenOn
	}
	return "none"
}

func (p Prepared) hasImages() bool {
	return slices.ContainsFunc(p.Messages, func(m adapters.Message) bool { return len(m.Images) > 0 })
}

func prepare(req adapters.Request, origin string) (Prepared, *adapters.Error) {
	if req.Quirks.NoTools && len(req.Tools) > 0 {
		return Prepared{}, refuse(adapters.NoTools, "%s cannot call tools", req.Model)
	}
	if n := len(req.Messages); req.Quirks.NoVision && n > 0 && len(req.Messages[n-1].Images) > 0 {
		return Prepared{}, refuse(adapters.NoVision, "%s cannot see images", req.Model)
	}
	p := Prepared{Request: req.Effective()}
	if req.JSON != nil && !p.HasSchema() {
		p.JSONPrompt = strings.TrimSpace(jsonPrompt)
		if len(req.JSON.Schema) > 0 {
			p.JSONPrompt += " " + schemaPrompt + string(req.JSON.Schema)
		}
	}
	p.Messages = history(req, origin)
	return p, nil
}

// history copies the messages. A turn that another endpoint made loses its reasoning, and its calls
// and their results get ids that every vendor takes, the same ones each time so that caches hold.
func history(req adapters.Request, origin string) []adapters.Message {
	messages := make([]adapters.Message, 0, len(req.Messages))
	renamed := map[string]string{}
	for i, m := range req.Messages {
		if m.Replay != nil && (m.Replay.Origin != origin || req.Quirks.NoReplay || req.Quirks.StaleReplay) {
			m.Replay = nil
		}
		m.ToolCalls, m.ToolResults = slices.Clone(m.ToolCalls), slices.Clone(m.ToolResults)
		for j, call := range m.ToolCalls {
			if m.Replay == nil {
				m.ToolCalls[j].ID = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i, j, call.ID)))[:idLength]
			}
			renamed[call.ID] = m.ToolCalls[j].ID
		}
		for j, result := range m.ToolResults {
			if id, ok := renamed[result.CallID]; ok {
				m.ToolResults[j].CallID = id
			}
		}
		if req.Quirks.NoVision && len(m.Images) > 0 {
			m.Text = paragraphs(m.Text, strings.TrimSpace(imagePlaceholder))
			m.Images = nil
		}
		// Several vendors refuse an empty turn.
		if m.Role != adapters.Assistant || strings.TrimSpace(m.Text) != "" || len(m.ToolCalls) > 0 {
			messages = append(messages, m)
		}
	}
	return messages
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// Replayed decodes a message's own blocks, and says whether there were any.
func Replayed(m adapters.Message, blocks any) bool {
	return m.Replay != nil && json.Unmarshal(m.Replay.Blocks, blocks) == nil
}

// Arguments gives a call's arguments as a JSON object. Malformed ones become an empty object, since
// vendors refuse a history that holds them.
func Arguments(text string) json.RawMessage {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !json.Valid([]byte(text)) {
		text = "{}"
	}
	return json.RawMessage(text)
}

// Declaration describes a tool, with its schema under the protocol's own field.
func Declaration(tool adapters.Tool, schemaField string) Object {
	if len(tool.Schema) == 0 {
		tool.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	declaration := Object{"name": tool.Name, schemaField: tool.Schema}
	Put(declaration, "description", tool.Description)
	return declaration
}

// Put sets a field unless its value is the zero value, to keep a body at its smallest.
func Put[T comparable](object Object, field string, value T) {
	var zero T
	if value != zero {
		object[field] = value
	}
}

// DataURL is an image as both OpenAI wires take it.
func DataURL(image adapters.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// ForeignSignature is the thought signature that Google documents for calls made by another model.
const ForeignSignature = "skip_thought_signature_validator"

// addExtra merges the user's own fields into a body.
func addExtra(body Object, req adapters.Request) *adapters.Error {
	if len(req.ExtraBody) == 0 {
		return nil
	}
	// The round trip gives one type for every object and number, and a copy that is ours to change.
	var extra Object
	data, err := json.Marshal(req.ExtraBody)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&extra)
	}
	if err != nil {
		return refuse(adapters.BadRequest, "the model's extraBody cannot be written as JSON: %v", err)
	}
	if name, set := extra["model"]; set && name != req.Model {
		return refuse(adapters.BadRequest,
			"extraBody.model would call one model at the price of another; name it in the model's own model field")
	}
	merge(body, extra)
	return nil
}

func merge(into, from Object) {
	for name, value := range from {
		ours, oursIsObject := into[name].(Object)
		theirs, theirsIsObject := value.(Object)
		switch {
		case value == nil:
			delete(into, name)
		case oursIsObject && theirsIsObject:
			merge(ours, theirs)
		default:
			into[name] = value
		}
	}
}

// Cap says where a body bounds its output. Each entry is a path with dots.
type Cap struct {
	// Field is the cap that was sent, and must still be there.
	Field string
	// Rivals are other fields that a server may obey instead.
	Rivals []string
	// Copies are fields that ask for several replies.
	Copies []string
}

// in returns the most output tokens that the final body can be billed for.
func (c Cap) in(body Object) (int, *adapters.Error) {
	if lookUp(body, c.Field) == nil {
		return 0, refuse(adapters.BadRequest,
			"the model's extraBody removes %s, on which the spending caps rest; take that out and set maxTokens",
			c.Field)
	}
	tokens, failure := largest(body, append([]string{c.Field}, c.Rivals...))
	if failure != nil {
		return 0, failure
	}
	copies, failure := largest(body, c.Copies)
	return int(min(tokens*copies, math.MaxInt)), failure
}

func largest(body Object, paths []string) (int64, *adapters.Error) {
	most := int64(1)
	for _, path := range paths {
		value := lookUp(body, path)
		if value == nil {
			continue
		}
		_, quoted := value.(string)
		n, ok := number(fmt.Append(nil, value))
		if quoted || !ok || n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
			return 0, refuse(adapters.BadRequest, "%s must be a whole number from 1 to %d, "+
				"since the spending caps rest on it; mend the model's extraBody or maxTokens", path, math.MaxInt32)
		}
		most = max(most, int64(n))
	}
	return most, nil
}

func lookUp(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(Object)
		value = object[name]
	}
	return value
}
