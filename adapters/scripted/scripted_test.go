package scripted

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"triad/adapters"
)

func start(t *testing.T, reply Reply) *Server {
	s := Start(func(Request) Reply { return reply })
	t.Cleanup(s.Close)
	return s
}

func post(t *testing.T, url, body string) (status int, text string) {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// Hosts and agent programs call this provider too, in forms that triad's own wires never send.
func TestOtherClientsFormsAreDecoded(t *testing.T) {
	const parts = `[{"type":"text","text":"be"},{"type":"text","text":"brief"}]`
	for path, body := range map[string]string{
		"/relay/chat/completions":            `{"model":"m:1","messages":[{"role":"developer","content":` + parts + `},{"role":"user","content":"你好"}]}`,
		"/v1/responses":                      `{"model":"m:1","instructions":"be\nbrief","input":"你好"}`,
		"/v1/messages?beta=true":             `{"model":"m:1","system":` + parts + `,"messages":[{"role":"user","content":"你好"}]}`,
		"/v1beta/models/m:1:generateContent": `{"systemInstruction":{"parts":[{"text":"be\n"},{"text":"brief"}]},"contents":[{"role":"user","parts":[{"text":"你好"}]}]}`,
	} {
		s := start(t, Reply{Text: "answer"})
		if status, text := post(t, s.URL+path, body); status != http.StatusOK || !strings.Contains(text, `"answer"`) {
			t.Fatalf("%s: %d %s", path, status, text)
		}
		if got := s.Requests()[0]; got.Model != "m:1" || got.Last() != "你好" || got.Prompt() != "be\nbrief\n你好" {
			t.Errorf("%s: model %q, prompt %q", path, got.Model, got.Prompt())
		}
	}
}

func TestWhatIsNoModelCallNeverReachesTheScript(t *testing.T) {
	s := start(t, Reply{})
	s.SetModels("one")
	for _, c := range []struct {
		path, body string
		status     int
		holds      string
	}{
		{"/v1/chat/completions", "", 400, "error"},
		{"/v1/messages", `{"messages":1}`, 400, "error"},
		{"/v1/embeddings", "{}", 404, "/v1/embeddings"},
		{"/v1/messages/count_tokens", "12345", 200, `"input_tokens":2`},
		{"/v1/models", "", 200, `"id":"one"`},
		{"/v1beta/models", "", 200, `"name":"models/one"`},
	} {
		if status, text := post(t, s.URL+c.path, c.body); status != c.status || !strings.Contains(text, c.holds) || len(s.Requests()) > 0 {
			t.Errorf("%s: %d %s", c.path, status, text)
		}
	}
}

func TestBlanksAreFilledWithoutChangingTheScriptsReply(t *testing.T) {
	var s Server
	reply := Reply{Text: strings.Repeat("x", 100), ToolCalls: []adapters.ToolCall{{Name: "ls"}}}
	free, capped := s.turn(Request{}, reply), s.turn(Request{MaxTokens: 10}, reply)
	if free.Usage.Output != 26 || capped.Usage.Output != 9 {
		t.Errorf("usage is %+v, and %+v under a cap", free.Usage, capped.Usage)
	}
	if free.ToolCalls[0].ID == capped.ToolCalls[0].ID || free.ToolCalls[0].Arguments != "{}" || reply.ToolCalls[0].ID != "" {
		t.Errorf("%+v became %+v and %+v", reply.ToolCalls, free.ToolCalls, capped.ToolCalls)
	}
}

func TestADroppedReplyWithoutAStreamBreaksTheConnection(t *testing.T) {
	s := start(t, Reply{Text: "half", Drop: true})
	if status, text := post(t, s.URL+"/v1/responses", `{"input":"hi"}`); status != 0 || len(s.Requests()) != 1 {
		t.Errorf("got %d %s", status, text)
	}
}
