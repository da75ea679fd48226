package released

import (
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

type object = map[string]any

// patience ends a server that hangs. It is far more than a crowded machine needs.
const patience = 3 * time.Minute

// host is an MCP client with one server process.
type host struct {
	*site
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	stderr strings.Builder
	lastID int
	// quit closes the server's input and waits for it to end.
	quit func()
}

// serve starts triad on the site's home and shakes hands.
func (s *site) serve() *host {
	s.t.Helper()
	h := &host{site: s, cmd: s.command(s.binary, "serve")}
	h.cmd.Stderr = &h.stderr
	in, err := h.cmd.StdinPipe()
	must(s.t, err)
	out, err := h.cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, h.cmd.Start())
	watchdog := time.AfterFunc(patience, func() { _ = h.cmd.Process.Kill() })
	h.in, h.out = in, json.NewDecoder(out)
	h.quit = sync.OnceFunc(func() {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		_ = h.cmd.Wait()
		watchdog.Stop()
	})
	s.t.Cleanup(h.quit)
	h.ask("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "0"}})
	h.write(object{"method": "notifications/initialized"})
	return h
}

func (h *host) write(message object) {
	h.t.Helper()
	message["jsonrpc"] = "2.0"
	_, err := io.WriteString(h.in, h.localize(encode(message))+"\n")
	must(h.t, err)
}

func (h *host) send(method string, params object) {
	h.t.Helper()
	h.lastID++
	h.write(object{"id": h.lastID, "method": method, "params": params})
}

// ask returns the result of a request, with placeholders for the site's path and address.
func (h *host) ask(method string, params object) object {
	h.t.Helper()
	h.send(method, params)
	for {
		var response struct {
			ID            int
			Result, Error json.RawMessage
		}
		if err := h.out.Decode(&response); err != nil {
			h.quit()
			h.t.Fatalf("the server gave no answer to %s: %v\n%s", method, err, h.stderr.String())
		}
		if response.ID != h.lastID {
			continue
		}
		if response.Error != nil {
			h.t.Fatalf("%s was refused: %s", method, response.Error)
		}
		var result object
		must(h.t, json.Unmarshal([]byte(h.generalize(string(response.Result))), &result))
		return result
	}
}

// call is a call of a tool.
type call struct {
	Tool      string `json:"name"`
	Arguments object `json:"arguments"`
}

func (c call) params() object { return object{"name": c.Tool, "arguments": c.Arguments} }

func job(action string, runID any) call {
	return call{"tri_job", object{"action": action, "runId": runID}}
}

// call returns a tool's structured result.
func (h *host) call(c call) object {
	h.t.Helper()
	result, _ := h.ask("tools/call", c.params())["structuredContent"].(object)
	return result
}

// at returns the value under a path of keys, or nil.
func at(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(object)
		value = fields[key]
	}
	return value
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // the tests encode only plain data
	return string(encoded)
}
