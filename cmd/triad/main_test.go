package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"triad/adapters/scripted"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"triad": main}) }

// TestCommands runs testdata/*.txtar. Each script has its own home, its own provider at $URL, and no vendor's key.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Setup: setUp, Condition: condition, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "expand": expand, "team": team, "capture": capture, "repeat": repeat,
			"signal": sendSignal, "signalled": signalled, "calls": calls, "visit": visit,
		},
	})
}

type world struct {
	*provider
	signalled *exec.Cmd
	env       []string
}

func worldOf(ts *testscript.TestScript) *world { return ts.Value("world").(*world) }

func setUp(env *testscript.Env) error {
	p := &provider{stalled: make(chan struct{}, 8)}
	p.Server = scripted.Start(p.reply)
	p.SetModels("writer", "kind", "strict")
	env.Defer(p.Close)
	home := filepath.Join(env.WorkDir, ".home")
	env.Setenv("URL", p.URL+"/v1")
	env.Setenv("HOME", home)
	env.Setenv("USERPROFILE", home)
	env.Setenv("TRIAD_HOME", filepath.Join(home, "triad"))
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Values["world"] = &world{provider: p, env: env.Vars}
	return os.MkdirAll(env.Getenv("TRIAD_HOME"), 0o700)
}

// exits STATUS COMMAND… is exec with an exact exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// expand FROM TO copies a file, filling in variables and Go's escapes.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	text := regexp.MustCompile(`\\(x..|u....|r)`).ReplaceAllStringFunc(os.Expand(ts.ReadFile(args[0]), ts.Getenv), func(escape string) string {
		unquoted, _ := strconv.Unquote(`"` + escape + `"`)
		return unquoted
	})
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}

// team WRITER REVIEWER configures a draft and its review, with every model of the provider on offer.
func team(ts *testscript.TestScript, _ bool, args []string) {
	config := "endpoints: [{id: local, baseUrl: " + ts.Getenv("URL") + "}]\nmodels:\n- {id: unpriced, model: writer, endpoint: local}\n"
	for _, name := range strings.Fields("writer rogue kind strict mumbler stalling fixer absent") {
		config += "- {id: " + name + ", model: " + name + ", endpoint: local, inputPrice: 1, outputPrice: 2}\n"
	}
	config += "layers:\n- {id: draft, model: " + args[0] + "}\n- {id: review, model: " + args[1] + ", gate: {reworkTo: draft, maxRounds: 1}}\n"
	config += "settings: {" + strings.Join(args[2:], ", ") + "}\n"
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("TRIAD_HOME"), "config.yaml"), []byte(config), 0o600))
}

// capture VARIABLE FIELD takes a field of the JSON on stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	var fields map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &fields))
	ts.Setenv(args[0], fields[args[1]].(string))
}

// repeat FILE BYTES makes a file of that size.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat("x", size)), 0o600))
}

// signal INT|TERM|none waits until the stalling model has a request, and signals the background command.
func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	w.signalled = ts.BackgroundCmds()[0]
	select {
	case <-w.stalled:
	case <-time.After(time.Minute):
		ts.Fatalf("the stalling model got no request")
	}
	if signal, ok := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM}[args[0]]; ok {
		ts.Check(w.signalled.Process.Signal(signal))
	}
}

// signalled STATUS checks how that command ended, after wait.
func signalled(ts *testscript.TestScript, _ bool, args []string) {
	if state := worldOf(ts).signalled.ProcessState; strconv.Itoa(state.ExitCode()) != args[0] {
		ts.Fatalf("%v, want status %s", state, args[0])
	}
}

// calls MODEL COUNT checks how many requests a model has had.
func calls(ts *testscript.TestScript, _ bool, args []string) {
	count := 0
	for _, request := range worldOf(ts).Requests() {
		if request.Model == args[0] {
			count++
		}
	}
	if strconv.Itoa(count) != args[1] {
		ts.Fatalf("%s had %d requests, want %s", args[0], count, args[1])
	}
}

// visit ARGUMENT… starts triad, fetches the URL that is its whole output, and stops it with Ctrl-C.
func visit(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("triad", args...)
	cmd.Env, cmd.Stderr = worldOf(ts).env, ts.Stderr()
	pipe, err := cmd.StdoutPipe()
	ts.Check(errors.Join(err, cmd.Start()))
	ts.Defer(func() { _ = cmd.Process.Kill() })
	out := bufio.NewReader(pipe)
	url, err := out.ReadString('\n')
	ts.Check(err)
	jar, _ := cookiejar.New(nil)
	page, err := (&http.Client{Jar: jar}).Get(strings.TrimSpace(url))
	ts.Check(err)
	defer page.Body.Close()
	ts.Check(errors.Join(page.Write(ts.Stdout()), cmd.Process.Signal(os.Interrupt)))
	if rest, _ := io.ReadAll(out); len(rest) > 0 {
		ts.Fatalf("more than the URL on stdout: %s", rest)
	}
	ts.Check(cmd.Wait())
}

// condition knows [sandbox], which CI must have.
func condition(name string) (bool, error) {
	if name != "sandbox" {
		return false, errors.New("unknown condition")
	}
	return os.Getenv("CI") != "" || hasSandbox(), nil
}

var hasSandbox = sync.OnceValue(func() bool {
	home, err := os.MkdirTemp("", "triad-test-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(home)
	doctor := exec.Command("triad", "doctor", "--json")
	doctor.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	report, _ := doctor.Output() // with no model it fails, but still reports on the sandbox
	return strings.Contains(string(report), `"available":true`)
})
