package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"triad/adapters/scripted"
)

type object = map[string]any

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "triad-e2e")
	if err == nil {
		binary, err = build(dir, "triad/cmd/triad")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// build uses the race detector when the tests do, which also lets it reuse their compiled packages.
func build(dir, pkg string) (string, error) {
	path := filepath.Join(dir, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	args := []string{"build", "-o", path}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, pkg)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
}

// world is a scratch home with a scripted provider, and an environment without keys.
type world struct {
	testing.TB
	home, workspace string
	provider        *scripted.Server
	env             []string
}

const models = `endpoints: [{id: mock, baseUrl: "$URL/v1", maxConcurrent: 256}]
models:
  - {id: planner, endpoint: mock, model: planner, inputPrice: 1, outputPrice: 2}
  - {id: writer, endpoint: mock, model: writer, inputPrice: 1, outputPrice: 2}
  - {id: judge, endpoint: mock, model: judge, inputPrice: 1, outputPrice: 2}
`

const pipeline = models + `layers:
  - {id: plan, model: planner}
  - {id: draft, model: writer}
  - {id: review, model: judge, gate: {reworkTo: draft}}
`

// reworking needs one rework. Its replies depend on the request alone, so a repeated call gets the same.
func reworking(request scripted.Request) scripted.Reply {
	switch prompt := request.Prompt(); {
	case request.Model == "planner":
		return scripted.Reply{Text: "a plan"}
	case request.Model == "judge" && strings.Contains(prompt, "second try"):
		return scripted.Reply{Text: `{"pass": true, "score": 9}`}
	case request.Model == "judge":
		return scripted.Reply{Text: `{"pass": false, "score": 2, "issues": ["too plain"]}`}
	case strings.Contains(prompt, "too plain"):
		return scripted.Reply{Text: "second try"}
	default:
		return scripted.Reply{Text: "first try"}
	}
}

func newWorld(tb testing.TB, config string, script func(scripted.Request) scripted.Reply) *world {
	tb.Helper()
	w := &world{TB: tb, home: filepath.Join(tb.TempDir(), "triad"), workspace: tb.TempDir(), provider: scripted.Start(script)}
	tb.Cleanup(w.provider.Close)
	w.env = []string{"TRIAD_HOME=" + w.home, "HOME=" + tb.TempDir(), "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	if config != "" {
		w.must(os.MkdirAll(w.home, 0o700))
		w.must(os.WriteFile(filepath.Join(w.home, "config.yaml"), []byte(strings.ReplaceAll(config, "$URL", w.provider.URL)), 0o600))
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) contains(text string, want ...string) {
	w.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			w.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = w.env, w.workspace
	return cmd
}

// message is whatever the server writes.
type message struct {
	ID     any
	Method string
	Params object
	Result json.RawMessage
	Error  *struct{ Message string }
}

// host is an MCP client with one server process.
type host struct {
	*world
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
	lastID int
	// notices holds the notifications that came before the responses read so far.
	notices []message
	exit    func() error
}

func (w *world) spawn(program string, args ...string) *host {
	w.Helper()
	h := &host{world: w, cmd: w.command(program, args...)}
	h.cmd.Stderr = &h.stderr
	in, err := h.cmd.StdinPipe()
	w.must(err)
	out, err := h.cmd.StdoutPipe()
	w.must(err)
	w.must(h.cmd.Start())
	h.in, h.out, h.exit = in, bufio.NewReader(out), sync.OnceValue(h.cmd.Wait)
	w.Cleanup(func() {
		_ = h.in.Close()
		_ = h.exit()
		if h.stderr.Len() > 0 {
			w.Errorf("the server wrote to stderr:\n%s", h.stderr.String())
		}
	})
	return h
}

func (h *host) initialize() message {
	h.Helper()
	response := h.ask("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "0"}})
	h.write(object{"method": "notifications/initialized"})
	return response
}

// serve starts triad and shakes hands.
func (w *world) serve(args ...string) *host {
	w.Helper()
	// On a busy machine a run may outlast the default wait, so only a test that sets one is answered early.
	config, _ := os.ReadFile(filepath.Join(w.home, "config.yaml")) // a test may have none
	if !strings.Contains(string(config), "waitSeconds") {
		args = append([]string{"--wait", "600"}, args...)
	}
	h := w.spawn(binary, append([]string{"serve"}, args...)...)
	h.initialize()
	return h
}

func (h *host) write(m object) {
	h.Helper()
	m["jsonrpc"] = "2.0"
	h.must(json.NewEncoder(h.in).Encode(m))
}

func (h *host) send(method string, params object) int {
	h.Helper()
	h.lastID++
	h.write(object{"id": h.lastID, "method": method, "params": params})
	return h.lastID
}

func (h *host) start(tool string, args any) int {
	h.Helper()
	return h.send("tools/call", object{"name": tool, "arguments": args})
}

// response reads on to the next response. Anything on stdout that is not MCP ends the test.
func (h *host) response() message {
	h.Helper()
	for {
		line, err := h.out.ReadBytes('\n')
		h.must(err)
		var m message
		if h.must(json.Unmarshal(line, &m)); m.Method == "" {
			return m
		}
		h.notices = append(h.notices, m)
	}
}

func (h *host) ask(method string, params object) message {
	h.Helper()
	id := h.send(method, params)
	response := h.response()
	if response.ID != float64(id) {
		h.Fatalf("want the response to %d, got %+v", id, response)
	}
	return response
}

// result is a tool's result, with its structured form decoded as T.
type result[T any] struct {
	Content           []struct{ Text string }
	StructuredContent T
	IsError           bool
}

func decode[T any](h *host, response message) (r result[T]) {
	h.Helper()
	if response.Error != nil {
		h.Fatal(response.Error.Message)
	}
	needsSandbox := strings.Contains(string(response.Result), "commands cannot be run")
	if needsSandbox && (os.Getenv("CI") == "" || runtime.GOOS != "linux") {
		h.Skipf("this machine has no sandbox: %.600s", response.Result)
	}
	h.must(json.Unmarshal(response.Result, &r))
	return r
}

func call[T any](h *host, tool string, args any) result[T] {
	h.Helper()
	return decode[T](h, h.ask("tools/call", object{"name": tool, "arguments": args}))
}

func (h *host) text(tool string, args any) string {
	h.Helper()
	return call[object](h, tool, args).Content[0].Text
}

// slow skips a test that takes many seconds, except in CI, so that `go test ./...` stays quick.
func slow(t *testing.T) {
	t.Helper()
	if os.Getenv("CI") == "" {
		t.Skip("it is slow; set CI=true to run it")
	}
}
