package wire

import (
	"strings"
	"testing"

	"triad/adapters"
)

func TestBaseURLsAreJoinedAsPeopleTypeThem(t *testing.T) {
	const host = "http://relay.example"
	var (
		chat   = Spec{Protocol: adapters.OpenAI, Path: "chat/completions"}
		resp   = Spec{Protocol: adapters.Responses, Path: "responses"}
		claude = Spec{Protocol: adapters.Anthropic, Path: "messages"}
		google = Spec{Protocol: adapters.Gemini, Path: "models/{model}:stream?alt=sse"}
	)
	for _, c := range []struct {
		spec                     Spec
		vendor, base, path, want string
	}{
		{chat, "", "", "", "/v1/chat/completions"},
		{chat, "", "/api/paas/v4// ", "", "/api/paas/v4/chat/completions"},
		{chat, "", "/v1beta/openai", "", "/v1beta/openai/chat/completions"},
		{chat, "", "/chat/completions", "", "/chat/completions"},
		{chat, "", "/中转#top", "", "/%E4%B8%AD%E8%BD%AC/chat/completions"},
		{chat, "", "/relay", "ask?v=2", "/relay/ask?v=2"},
		{chat, "", "", "//other.example/ask", "/other.example/ask"},
		{chat, "gemini", "", "", "/v1beta/openai/chat/completions"},
		{resp, "", "/v1/chat/completions/", "", "/v1/responses"},
		{resp, "azure", "?api-version=preview", "", "/openai/v1/responses?api-version=preview"},
		{claude, "", "/v1", "", "/v1/messages"},
		{claude, "", "/api/anthropic", "", "/api/anthropic/v1/messages"},
		{google, "", "", "", "/v1beta/models/m:stream?alt=sse"},
		{google, "", "/v1/models/x:generateContent", "", "/v1/models/m:stream?alt=sse"},
	} {
		m := model{c.spec, adapters.Endpoint{BaseURL: host + c.base, Path: c.path, Vendor: c.vendor}}
		if got, failure := m.callURL("models/m"); failure != nil || got.String() != host+c.want {
			t.Errorf("%q and %q: got %v, %v", c.base, c.path, got, failure)
		}
	}
	for _, base := range []string{"", "no scheme", "relay.example:8080", "ftp://relay.example", "http://"} {
		if _, err := New(chat, adapters.Endpoint{BaseURL: base}).Encode(adapters.Request{}); err == nil || !strings.Contains(err.Error(), "baseUrl") {
			t.Errorf("%q: got %v", base, err)
		}
	}
}

func TestAFailureIsFitToShow(t *testing.T) {
	m := model{endpoint: adapters.Endpoint{
		BaseURL: "http://me:password-1@relay.example/sk-0123456789?api-version=2025-01-01", Path: "ask",
		Key: "sk-0123456789", Headers: map[string]string{"X-Relay": "sk-0123456789-and-more"},
	}}
	target, _ := m.callURL("m")
	for message, want := range map[string]string{
		"password-1\r\nfor 2025-01-01":                         "[redacted] for 2025-01-01",
		"sk-0123456789-and-more":                               "[redacted]",
		strings.Repeat("字", 300):                               strings.Repeat("字", longestMessage/3) + "…",
		strings.Repeat("x", longestMessage-5) + m.endpoint.Key: strings.Repeat("x", longestMessage-5) + "[reda…",
	} {
		if got := m.present(&adapters.Error{Message: message}, target); got.Message != want || got.URL != "http://relay.example/[redacted]/ask" {
			t.Errorf("got %q at %s, want %q", got.Message, got.URL, want)
		}
	}
}

func TestHowATurnIsSettled(t *testing.T) {
	atCap := adapters.Bill{Usage: &adapters.Usage{Output: 10}}
	for name, c := range map[string]struct {
		turn      Turn
		failure   *adapters.Error
		kind      adapters.ErrorKind
		truncated bool
	}{
		"a connection lost after the end": {Turn{Complete: true}, endedEarly(), "", false},
		"a vendor's error after the end":  {Turn{Complete: true, Bill: atCap}, &adapters.Error{Kind: adapters.RateLimit, Status: 200, Retryable: true}, adapters.RateLimit, false},
		"a call without a name":           {Turn{Complete: true, Bill: atCap, Calls: []adapters.ToolCall{{ID: "a"}}}, nil, adapters.BadToolCall, false},
		"a trusted stop at the cap":       {Turn{Complete: true, Bill: atCap}, nil, "", false},
		"a doubtful stop at the cap":      {Turn{Complete: true, Bill: atCap, CutAtCap: true}, nil, "", true},
		"a doubtful stop without usage":   {Turn{Complete: true, CutAtCap: true}, nil, "", false},
	} {
		reply, failure := c.turn.settle(c.failure, adapters.Body{MaxOutput: 10}, "origin")
		if (failure == nil) != (c.kind == "") || reply.Truncated != c.truncated {
			t.Errorf("%s: got %+v, %#v", name, reply, failure)
		} else if failure != nil && (failure.Kind != c.kind || failure.Unbilled || failure.Bill != c.turn.Bill) {
			t.Errorf("%s: got %#v", name, failure)
		}
	}
}

func TestOnlyAnObjectPassesForArguments(t *testing.T) {
	for text, want := range map[string]string{` {"路径": 1}`: ` {"路径": 1}`, "": "{}", "[1]": "{}", "null": "{}", "{}{}": "{}"} {
		if got := string(Arguments(text)); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestABodyIsNotSwollenByEscapes(t *testing.T) {
	if got, err := marshal(Object{"a": "<你好> & b"}); err != nil || string(got) != `{"a":"<你好> & b"}` {
		t.Errorf("got %s, %v", got, err)
	}
}
