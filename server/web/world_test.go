package web_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine"
	"triad/server"
	"triad/server/web"
)

const (
	apiKey = "sk-page-test-0123456789abcdef"
	passes = `{"pass": true, "score": 9, "issues": []}`
	team   = `version: 1
endpoints:
  - {id: local, label: Scripted provider, baseUrl: "$URL/v1"}
models:
  - {id: cheap, endpoint: local, model: cheap, inputPrice: 1, outputPrice: 2}
  - {id: strong, endpoint: local, model: strong, inputPrice: 3, outputPrice: 15}
  - {id: critic, endpoint: local, model: critic, inputPrice: 2, outputPrice: 4}
  - {id: unpriced, endpoint: local, model: unpriced, caps: {vision: false}}
layers:
  - {id: plan, kind: plan, model: strong}
  - {id: draft, kind: execute, model: cheap}
  - {id: review, kind: review, model: critic, gate: {reworkTo: draft}}
`
)

type (
	object = map[string]any
	script = func(scripted.Request) scripted.Reply
)

func TestMain(m *testing.M) {
	// A vendor's key in the environment would make that vendor an endpoint of an empty home.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_API_KEY") || name == "TRIAD_KEYRING" {
			_ = os.Unsetenv(name)
		}
	}
	cache, _ := os.MkdirTemp("", "triad-page") // for a bench's copies
	_ = os.Setenv("XDG_CACHE_HOME", cache)
	_ = flag.Set("test.parallel", fmt.Sprint(testsAtOnce))
	code := m.Run()
	closeWindows()
	_ = os.RemoveAll(cache)
	os.Exit(code)
}

// world is a scratch home with its page, and a second engine on it, as a host's server would be.
type world struct {
	testing.TB
	home, workspace string
	provider        *scripted.Server
	other           *engine.Engine
	// url is the printed address, which is origin with the token.
	url, origin, token string
	stopPage           func()
}

func newWorld(tb testing.TB, config string, answer script) *world {
	w := &world{TB: tb, home: tb.TempDir(), provider: scripted.Start(answer)}
	tb.Cleanup(w.provider.Close)
	var err error
	w.workspace, err = filepath.EvalSymlinks(tb.TempDir())
	w.must(err)
	if config != "" {
		w.configure(config)
	}
	w.other = w.engine()
	ctx, stop := context.WithCancel(context.Background())
	own, urls, ended := w.engine(), make(chan string), make(chan struct{})
	go func() {
		defer close(ended)
		if err := web.Serve(ctx, own, 0, func(url string) { urls <- url }); err != nil {
			tb.Error(err)
		}
	}()
	select {
	case w.url = <-urls:
	case <-ended:
		tb.FailNow()
	}
	w.origin, w.token, _ = strings.Cut(w.url, "/?token=")
	w.stopPage = func() { stop(); <-ended }
	tb.Cleanup(w.stopPage)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// needs skips a test whose program is missing, except in CI.
func (w *world) needs(program string, found bool) {
	if !found && os.Getenv("CI") != "" {
		w.Fatalf("CI needs %s on PATH", program)
	}
	if !found {
		w.Skipf("%s is not on PATH", program)
	}
}

func (w *world) engine() *engine.Engine {
	e, err := engine.New(engine.Options{Home: w.home, Workspace: w.workspace})
	w.must(err)
	w.Cleanup(func() { _ = e.Close() })
	return e
}

func (w *world) configure(config string) {
	w.must(os.WriteFile(filepath.Join(w.home, "config.yaml"), []byte(strings.ReplaceAll(config, "$URL", w.provider.URL)), 0o600))
}

func (w *world) read(path ...string) string {
	w.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	w.must(err)
	return string(data)
}

func (w *world) write(name, content string) {
	w.Helper()
	path := filepath.Join(w.workspace, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) config() string { return w.read(w.home, "config.yaml") }

func (w *world) contains(text string, wanted ...string) {
	w.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// call calls a tool of the second engine, and returns the run's id. It may be called from any goroutine.
func (w *world) call(tool string, arguments object) string {
	w.Helper()
	reply := w.other.Call(context.Background(), engine.Request{Tool: tool, Arguments: []byte(encode(arguments)), Wait: new(engine.ToTheEnd)})
	var result struct{ RunID string }
	if err := json.Unmarshal(reply.Structured, &result); err != nil || reply.IsError {
		w.Errorf("%s: %s", tool, reply.Text)
	}
	return result.RunID
}

// stopped makes a call whose run ends in an error, and returns the run's id.
func (w *world) stopped(tool string, arguments object) string {
	w.Helper()
	request := engine.Request{Tool: tool, Arguments: []byte(encode(arguments)), Wait: new(engine.ToTheEnd)}
	reply := w.other.Call(w.Context(), request)
	var result struct{ RunID, Status string }
	w.must(json.Unmarshal(reply.Structured, &result))
	if result.RunID == "" || result.Status != "error" {
		w.Fatalf("want a run that ends in an error, got %s", reply.Text)
	}
	return result.RunID
}

// background makes a call that the test does not wait for until it ends.
func (w *world) background(tool string, arguments object) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		w.other.Call(w.Context(), engine.Request{Tool: tool, Arguments: []byte(encode(arguments))})
	}()
	w.Cleanup(func() { <-ended })
}

// connectMCP starts an MCP server on the home, and returns a function that calls one of its tools.
func (w *world) connectMCP() func(tool string, arguments object) string {
	requests, toServer := io.Pipe()
	fromServer, replies := io.Pipe()
	e, ended := w.engine(), make(chan error)
	go func() { ended <- server.Serve(context.Background(), e, "test", requests, replies) }()
	w.Cleanup(func() { _, _ = toServer.Close(), fromServer.Close(); <-ended })
	lines, id := bufio.NewReader(fromServer), 0
	ask := func(method string, params object) string {
		id++
		_, err := fmt.Fprintln(toServer, encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
		w.must(err)
		for {
			line, err := lines.ReadString('\n')
			w.must(err)
			var reply struct{ ID int }
			if json.Unmarshal([]byte(line), &reply) == nil && reply.ID == id {
				return line
			}
		}
	}
	ask("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}})
	return func(tool string, arguments object) string {
		return ask("tools/call", object{"name": tool, "arguments": arguments})
	}
}

// agreeable passes whatever it reviews.
func agreeable(r scripted.Request) scripted.Reply {
	if strings.HasPrefix(r.Model, "critic") {
		return scripted.Reply{Text: passes}
	}
	return scripted.Reply{Text: "Written by " + r.Model}
}

// writes is an agent's script: it writes one file, and then says what it has to say.
func writes(r scripted.Request, path, content, says string) scripted.Reply {
	if len(r.Messages) > 1 {
		return scripted.Reply{Text: says}
	}
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: "write", Arguments: encode(object{"path": path, "content": content})}}}
}
