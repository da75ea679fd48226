package adapters_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/anthropic"
	"triad/adapters/gemini"
	"triad/adapters/openai"
	"triad/adapters/responses"
	"triad/adapters/scripted"
)

const (
	chat   = adapters.OpenAI
	resp   = adapters.Responses
	claude = adapters.Anthropic
	google = adapters.Gemini
	// unused is the base URL of models that only encode.
	unused = "http://127.0.0.1"
)

var wires = map[adapters.Protocol]func(adapters.Endpoint) adapters.Model{
	chat: openai.New, resp: responses.New, claude: anthropic.New, google: gemini.New,
}

func eachWire(t *testing.T, test func(*testing.T, adapters.Protocol)) {
	for protocol := range wires {
		t.Run(string(protocol), func(t *testing.T) { test(t, protocol) })
	}
}

func modelAt(protocol adapters.Protocol, url, vendor string) adapters.Model {
	return wires[protocol](adapters.Endpoint{BaseURL: url, Vendor: vendor})
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func provider(t testing.TB, reply scripted.Reply) *scripted.Server {
	server := scripted.Start(func(scripted.Request) scripted.Reply { return reply })
	t.Cleanup(server.Close)
	return server
}

// answering is a model whose endpoint always sends this status and body.
func answering(t *testing.T, protocol adapters.Protocol, status int, body string) adapters.Model {
	return modelAt(protocol, provider(t, scripted.Reply{Status: status, Body: body}).URL, "")
}

func streaming(t *testing.T, protocol adapters.Protocol, frames ...string) adapters.Model {
	return answering(t, protocol, 200, events(frames...))
}

func events(frames ...string) string {
	return "data: " + strings.Join(frames, "\n\ndata: ") + "\n\n"
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}
func refusal(message string) string { return `{"error":{"message":` + strconv.Quote(message) + `}}` }

// ask is the smallest request.
func ask() adapters.Request {
	return adapters.Request{Model: "m", MaxTokens: 4000, Messages: []adapters.Message{{Role: adapters.User, Text: "hi"}}}
}

var (
	picture  = adapters.Image{MediaType: "image/png", Data: []byte("\x89PNG")}
	readTool = adapters.Tool{Name: "read", Description: "Reads a file.", Schema: json.RawMessage(`{"type":"object"}`)}
)

// askAll uses every option.
func askAll() adapters.Request {
	req := ask()
	req.System, req.Temperature, req.Thinking, req.Effort, req.Cache = "be brief", new(0.2), new(true), "high", true
	req.Tools = []adapters.Tool{readTool}
	req.JSON = &adapters.JSONFormat{Name: "verdict", Schema: json.RawMessage(`{"type":"object","title":"shape"}`)}
	return req
}

// continued appends an assistant turn and the results of its calls.
func continued(req adapters.Request, turn adapters.Message) adapters.Request {
	next := adapters.Message{Role: adapters.User}
	for _, call := range turn.ToolCalls {
		next.ToolResults = append(next.ToolResults, adapters.ToolResult{CallID: call.ID, Name: call.Name, Text: "result"})
	}
	if next.ToolResults == nil {
		next.Text = "go on"
	}
	req.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)], turn, next)
	return req
}

func foreignTurn(id string) adapters.Message {
	return adapters.Message{Role: adapters.Assistant, ToolCalls: []adapters.ToolCall{{ID: id, Name: "read", Arguments: "{}"}},
		Replay: &adapters.Replay{Origin: "elsewhere", Blocks: json.RawMessage(`[{"private":"thoughts"}]`)}}
}

func try(t testing.TB, model adapters.Model, req adapters.Request) (adapters.Reply, error) {
	body, err := model.Encode(req)
	if err != nil {
		return adapters.Reply{}, err
	}
	return model.Send(t.Context(), body)
}

func replyOf(t testing.TB, model adapters.Model, req adapters.Request) adapters.Reply {
	t.Helper()
	reply, err := try(t, model, req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func failureOf(t *testing.T, model adapters.Model, req adapters.Request, kind adapters.ErrorKind) adapters.Error {
	t.Helper()
	_, err := try(t, model, req)
	return failed(t, err, kind)
}

func failed(t *testing.T, err error, kind adapters.ErrorKind) adapters.Error {
	t.Helper()
	failure, ok := errors.AsType[*adapters.Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v, want a failure of kind %s", err, kind)
	}
	return *failure
}

// refused checks which parameter a 400 is blamed on.
func refused(t *testing.T, protocol adapters.Protocol, req adapters.Request, body, parameter string) adapters.Error {
	t.Helper()
	failure := failureOf(t, answering(t, protocol, 400, body), req, adapters.Parameter)
	same(t, failure.Parameter, parameter)
	return failure
}

func encoded(t *testing.T, model adapters.Model, req adapters.Request) string {
	t.Helper()
	body, err := model.Encode(req)
	if err != nil {
		t.Fatal(err)
	}
	return string(body.JSON)
}

func bodyFor(t *testing.T, protocol adapters.Protocol, vendor string, req adapters.Request) string {
	t.Helper()
	return encoded(t, modelAt(protocol, unused, vendor), req)
}

// same compares two values by their JSON.
func same(t *testing.T, got, want any) {
	t.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if string(a) != string(b) {
		t.Errorf("got  %s\nwant %s", a, b)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s must not be in %s", part, text)
		}
	}
}
