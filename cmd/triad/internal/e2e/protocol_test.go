package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
)

var task = object{"task": "write a line"}

func TestFromAnEmptyHomeOneEndpointWithAKeyIsEnough(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Last(), "verdict") {
			return scripted.Reply{Text: `{"pass": true, "score": 8}`}
		}
		return scripted.Reply{Text: "a line"}
	})
	h := w.spawn(binary) // a bare triad serves when stdin is no terminal
	w.contains(string(h.initialize().Result), "workspace", "next", "/tri")
	w.contains(string(h.ask("tools/list", object{}).Result), "tri_run", "agent_orchestrate")
	if _, err := os.Stat(w.home); err == nil {
		t.Error("the home was touched before any call needed it")
	}
	w.contains(h.text("tri_run", task), "triad key set")
	const key = "sk-0123456789abcdef0123"
	h.text("tri_config", object{"action": "set-endpoint", "spec": object{"preset": "deepseek", "baseUrl": w.provider.URL + "/v1", "apiKey": key}})
	w.contains(h.text("tri_run", task), "verdict pass")
	if asked := w.provider.Requests(); len(asked) != 3 || asked[0].Header.Get("Authorization") != "Bearer "+key || !strings.HasPrefix(asked[0].Model, "deepseek") {
		t.Errorf("%d requests, the first to %s", len(asked), asked[0].Model)
	}
}

func TestTheNewerProtocolNeedsNoHandshake(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pipeline, reworking)
	h := w.spawn(binary, "serve")
	meta := object{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": object{},
		"io.modelcontextprotocol/clientInfo":         object{"name": "test", "version": "0"},
	}
	w.contains(string(h.ask("server/discover", object{"_meta": meta}).Result), "2026-07-28", "tri_run")
	w.contains(string(h.ask("tools/call", object{"_meta": meta, "name": "tri_run", "arguments": task}).Result), `"resultType":"complete"`, "second try")
}

func TestProgressRisesAndComesBeforeTheResult(t *testing.T) {
	t.Parallel()
	h := newWorld(t, pipeline, reworking).serve()
	h.ask("tools/call", object{"name": "tri_run", "arguments": task, "_meta": object{"progressToken": "p"}})
	before := len(h.notices)
	h.ask("ping", object{})
	for i, notice := range h.notices {
		if notice.Params["progressToken"] != "p" || notice.Params["progress"] != float64(i+1) {
			t.Errorf("notice %d is %+v", i, notice)
		}
	}
	if before != 10 || len(h.notices) != before {
		t.Errorf("%d notices before the result and %d in all, want a start and an end for each of five steps", before, len(h.notices))
	}
}

func TestCancellationsAreReadAmongManyCallsAndCloseTheirRequests(t *testing.T) {
	t.Parallel()
	const calls = 120 // past mcp-go's own largest pool
	var arrived, closed sync.WaitGroup
	arrived.Add(calls)
	closed.Add(calls)
	h := newWorld(t, pipeline, func(request scripted.Request) scripted.Reply {
		arrived.Done()
		<-request.Context.Done()
		closed.Done()
		return scripted.Reply{}
	}).serve()
	var ids []int
	for range calls {
		ids = append(ids, h.start("tri_run", task))
	}
	arrived.Wait()
	for i, id := range ids {
		written := []any{id, strconv.Itoa(id), json.Number(strconv.Itoa(id) + ".0")}[i%3] // some hosts cancel request 77 as "77"
		h.write(object{"method": "notifications/cancelled", "params": object{"requestId": written}})
	}
	closed.Wait()
	newest := call[api.RunList](h, "tri_job", object{"action": "list"}).StructuredContent.Runs[0]
	h.contains(h.text("tri_job", object{"runId": newest.RunID}), "cancelled")
}

func TestBadAndOversizedMessagesAreRefusedAndTheServerGoesOn(t *testing.T) {
	t.Parallel()
	h := newWorld(t, pipeline, reworking).serve()
	params := `"params":{"name":"tri_run","arguments":{"task":"` + strings.Repeat("x", 16<<20) + `"}}`
	for _, line := range []string{`{"jsonrpc":"2.0","id":"big","method":"tools/call",` + params + `}`, `{"method":"tools/call",` + params + `,"jsonrpc":"2.0","id":"big"}`} {
		_, err := fmt.Fprintln(h.in, line)
		h.must(err)
		if refusal := h.response(); refusal.ID != "big" || !strings.Contains(refusal.Error.Message, "16 MiB") {
			t.Errorf("got %+v", refusal)
		}
	}
	_, err := fmt.Fprint(h.in, "\r\n{not json\r\n")
	h.must(err)
	if refusal := h.response(); refusal.Error == nil {
		t.Errorf("got %+v", refusal)
	}
	h.contains(h.text("tri_run", task), "verdict pass")
}

func TestTheAgentsSwitchHidesToolsAndTellsTheHost(t *testing.T) {
	t.Parallel()
	h := newWorld(t, pipeline, reworking).serve()
	h.ask("tools/list", object{})
	h.text("tri_config", object{"action": "set-settings", "settings": object{"agents": false}})
	if listed := string(h.ask("tools/list", object{}).Result); strings.Contains(listed, `"name":"team_`) || strings.Contains(listed, `"name":"agent_`) {
		t.Errorf("still listed: %s", listed)
	}
	if len(h.notices) != 1 || h.notices[0].Method != "notifications/tools/list_changed" || !call[object](h, "team_roles", nil).IsError {
		t.Errorf("got %+v", h.notices)
	}
}

func TestPromptsCarryTheirArgument(t *testing.T) {
	t.Parallel()
	h := newWorld(t, "layers: [broken", nil).serve()
	h.contains(string(h.ask("prompts/list", object{}).Result), `"tri"`, `"tri-doctor"`, `"tri-models"`)
	h.contains(string(h.ask("prompts/get", object{"name": "tri", "arguments": object{"task": "写诗"}}).Result), "tri_run", "task: 写诗")
	h.contains(h.text("tri_config", object{"action": "validate"}), "invalid", "config.yaml")
}
