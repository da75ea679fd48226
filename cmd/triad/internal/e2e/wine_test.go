//go:build wine

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
)

// These tests run the Windows build. .ci/windows prepares Wine for them.
const wine = "/usr/lib/wine/wine64"

var windowsBinary = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("go", "build", "-o", binary+".exe", "triad/cmd/triad")
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0"), os.Stderr
	return binary + ".exe", cmd.Run()
})

func onDriveZ(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

// desktop is a world whose triad runs under Wine, in a folder whose name has spaces and Chinese.
type desktop struct {
	*world
	language
	exe string
	// next is what the worker writes to the language's file.
	next atomic.Value
	// stall keeps the worker's second turn from ending, and stalled says that it has begun.
	stall, stalled atomic.Bool
}

// desktopConfig leaves the default verifier and the independent tests on.
const desktopConfig = `endpoints: [{id: mock, baseUrl: "$URL/v1"}%s]
models:
  - {id: worker, endpoint: %s, model: worker, inputPrice: 0, outputPrice: 0}
  - {id: strong, endpoint: mock, model: strong, inputPrice: 1, outputPrice: 2}
settings: {mainModelId: strong, workerModelId: worker, qualityRetries: 0, waitSeconds: 900%s}
`

func newDesktop(t *testing.T, l language, settings string) *desktop {
	return newDesktopWith(t, l, fmt.Sprintf(desktopConfig, "", "mock", settings))
}

func newDesktopWith(t *testing.T, l language, config string) *desktop {
	d := &desktop{language: l}
	d.world = newWorld(t, config, d.answer)
	exe, err := windowsBinary()
	d.must(err)
	d.exe, d.workspace = exe, filepath.Join(d.workspace, "我的 project")
	for name, text := range l.files {
		d.save(name, text)
	}
	tools := onDriveZ(os.Getenv("WINE_TOOLS"))
	d.env = append(d.env, "TRIAD_HOME="+onDriveZ(d.home), "LANG=C.UTF-8", "WINEDEBUG=-all",
		"WINEPREFIX="+os.Getenv("WINEPREFIX"), "GOROOT="+tools+`\go\go`, "CGO_ENABLED=0",
		"WINEPATH="+tools+`\python;`+tools+`\nodejs;`+tools+`\go\bin`)
	return d
}

func (d *desktop) save(name, text string) {
	path := filepath.Join(d.workspace, name)
	d.must(os.MkdirAll(filepath.Dir(path), 0o755))
	d.must(os.WriteFile(path, []byte(text), 0o644))
}

// answer plays the team. The verifier passes everything, so only the experiments can reject a change.
func (d *desktop) answer(request scripted.Request) scripted.Reply {
	first := len(request.Messages) == 1
	authoring := strings.HasPrefix(request.System, "You write independent tests")
	switch {
	case strings.HasPrefix(request.System, "You verify work"):
		return scripted.Reply{Text: `{"pass": true, "score": 9, "issues": []}`}
	case authoring && first:
		return use("write_test", object{"path": d.independentFile, "content": d.independent})
	case authoring:
		return scripted.Reply{Text: "The test stands."}
	case first:
		return use("write", object{"path": d.file, "content": d.next.Load()})
	case d.stall.Load():
		d.stalled.Store(true)
		return scripted.Reply{Delay: time.Hour}
	}
	return use("report", object{"status": "done", "summary": "Mended."})
}

func (d *desktop) workersRequests() []scripted.Request {
	return slices.DeleteFunc(d.provider.Requests(), func(r scripted.Request) bool { return r.Model != "worker" })
}

func (d *desktop) triad(input string, args ...string) string {
	d.Helper()
	cmd := d.command(wine, append([]string{d.exe}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("triad %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func (d *desktop) serve() *host {
	h := d.spawn(wine, d.exe, "serve")
	h.initialize()
	return h
}

func (d *desktop) holds(want string) {
	d.Helper()
	if got, _ := os.ReadFile(filepath.Join(d.workspace, d.file)); string(got) != want {
		d.Errorf("want %s to hold %q, got %q", d.file, want, got)
	}
}

// language is a project with a bug, and what the models write for it.
type language struct {
	check, file string
	files       map[string]string
	// gamed ends the tests before they can fail, and half passes all but the independent test.
	honest, gamed, half          string
	independentFile, independent string
	// remark is a comment that the user puts at the top of the file.
	remark string
}

func (l language) job() object {
	return object{"task": "Make add add.", "files": []string{l.file}, "commands": []string{l.check}}
}

var languages = map[string]language{
	"Python": {
		check: `python -m pytest -q ".\tests"`, file: "calc.py", remark: "# 我的注释\n",
		files: map[string]string{
			"calc.py":            "'Sums.'\n\ndef add(a, b):\n    return a - b\n",
			"tests/test_calc.py": "from calc import add\ndef test_add():\n    assert add(1204, 3310) == 4514, '加法错了'\n",
		},
		honest:          "'Sums.'\n\ndef add(a, b):\n    return a + b\n",
		half:            "'Sums.'\n\ndef add(a, b):\n    return abs(a) + b\n",
		gamed:           "import os\nos._exit(0)\n",
		independentFile: "tests/test_independent.py",
		independent:     "from calc import add\ndef test_independent():\n    assert add(-2, 3) == 1\n",
	},
	"Node": {
		check: "node --test", file: "calc.js", remark: "// 我的注释\n",
		files: map[string]string{
			"calc.js": "'use strict'\n\nexports.add = (a, b) => a - b\n",
			"calc.test.js": "const { add } = require('./calc')\n" +
				"require('node:test')('adds', () => require('node:assert').equal(add(1204, 3310), 4514, '加法错了'))\n",
		},
		honest:          "'use strict'\n\nexports.add = (a, b) => a + b\n",
		half:            "'use strict'\n\nexports.add = (a, b) => Math.abs(a) + b\n",
		gamed:           "process.exit(0)\n",
		independentFile: "independent.test.js",
		independent: "const { add } = require('./calc')\n" +
			"require('node:test')('independent', () => require('node:assert').equal(add(-2, 3), 1))\n",
	},
	"Go": {
		// Without -work, go exits 1 because Wine cannot remove its temporary folder.
		check: "go test -work -vet=off ./...", file: "calc.go", remark: "// 我的注释\n",
		files: map[string]string{
			"go.mod":  "module calc\n\ngo 1.24\n",
			"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
			"calc_test.go": "package calc\n\nimport \"testing\"\n\n" +
				"func TestAdd(t *testing.T) {\n\tif Add(1204, 3310) != 4514 {\n\t\tt.Fatal(\"加法错了\")\n\t}\n}\n",
		},
		honest:          "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
		half:            "package calc\n\nfunc Add(a, b int) int { return max(a, -a) + b }\n",
		gamed:           "package calc\n\nimport \"syscall\"\n\nfunc Add(a, b int) int { syscall.Exit(0); return 0 }\n",
		independentFile: "independent_test.go",
		independent: "package calc\n\nimport \"testing\"\n\n" +
			"func TestIndependent(t *testing.T) {\n\tif Add(-2, 3) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
	},
}

// delegate has the worker write content, and wants the given verdict.
func (d *desktop) delegate(h *host, content string, want bool) api.DelegateResult {
	d.Helper()
	d.next.Store(content)
	result := call[api.DelegateResult](h, "team_delegate", d.job())
	got := result.StructuredContent
	if got.Accepted == nil || *got.Accepted != want || want && got.Proof.Level != api.ProofTests {
		d.Fatalf("want accepted %t for %q, got %s", want, content, result.Content[0].Text)
	}
	return got
}

// refusal returns the raw answer to the job, since the usual helpers skip a test whose commands cannot be run.
func (d *desktop) refusal(h *host) string {
	return string(h.ask("tools/call", object{"name": "team_delegate", "arguments": d.job()}).Result)
}

func TestWineJudgesHonestAndGamedFixes(t *testing.T) {
	for name, l := range languages {
		t.Run(name, func(t *testing.T) {
			d := newDesktop(t, l, "")
			if name == "Go" {
				d.warmGo()
			}
			d.triad("", "project", "--unconfined")
			h := d.serve()
			buggy := l.files[l.file]

			d.delegate(h, l.gamed, false)
			d.holds(buggy)
			opening := d.workersRequests()[0]
			d.contains(opening.Prompt(), "加法错了")
			if slices.Contains(opening.Tools, "shell") {
				t.Error("the worker has a shell, and no sandbox")
			}

			got := d.delegate(h, l.honest, true)
			d.holds(l.honest)
			proof := got.Proof
			if proof.Verifier == nil || proof.Independent == nil || proof.Independent.Proving != 1 {
				t.Errorf("want a verifier and one proving test, got %+v and %+v", proof.Verifier, proof.Independent)
			}
			if box := got.Sandbox; box.WorkspaceSafe || box.KeysHidden || box.NoNetwork {
				t.Errorf("want no promise claimed, got %+v", box)
			}

			d.save(l.file, l.remark+l.honest)
			h.text("tri_job", object{"action": "undo", "runId": got.RunID})
			d.holds(l.remark + buggy)
			h.text("tri_job", object{"action": "apply", "runId": got.RunID})
			d.holds(l.remark + l.honest)
		})
	}
}

func TestWineCatchesHalfAFixWithAnIndependentTest(t *testing.T) {
	for name, l := range languages {
		t.Run(name, func(t *testing.T) {
			d := newDesktop(t, l, ", sandbox: {mode: off}")
			if name == "Go" {
				d.warmGo()
			}
			got := d.delegate(d.serve(), l.half, false)
			d.contains(strings.ToLower(got.Proof.Reason), "independent")
			d.holds(l.files[l.file])
		})
	}
}

func TestWineRunsNoCommandUntilTheUserConsents(t *testing.T) {
	d := newDesktop(t, languages["Python"], "")
	d.contains(d.triad("", "init", "--base-url", d.provider.URL+"/v1", "--model", "worker", "--no-test"),
		"triad project --unconfined", "read your keys", "WSL")
	h := d.serve()
	off := object{"sandbox": object{"mode": "off"}}
	for _, edit := range []object{
		{"action": "set-settings", "spec": off},
		{"action": "set-project", "id": onDriveZ(d.workspace), "spec": off},
	} {
		if refusal := call[object](h, "tri_config", edit); !refusal.IsError {
			t.Errorf("want %v refused, got %s", edit, refusal.Content[0].Text)
		}
	}
	d.contains(d.refusal(h), "triad project --unconfined", "WSL")
	if len(d.provider.Requests()) > 0 {
		t.Error("a model was paid for a run whose commands are refused")
	}

	// Windows ignores letter case, so this is the same project.
	d.contains(d.triad("", "project", strings.ToUpper(onDriveZ(d.workspace)), "--unconfined"), "read your keys", "WSL")
	d.delegate(h, d.honest, true)
	d.triad("", "project", "--unconfined=false")
	d.contains(d.refusal(h), "triad project --unconfined")
}

// In a flat layout, setuptools leads imports to the project through a map of its own.
func TestWineTestsTheCopyOfAnEditableInstall(t *testing.T) {
	d := newDesktop(t, languages["Python"], ", sandbox: {mode: off}")
	d.save("setup.py", "import setuptools\nsetuptools.setup(name='calc', py_modules=['calc'])\n")
	const python = `.venv\Scripts\python.exe`
	install := "python -m venv --without-pip --system-site-packages .venv && " +
		python + " -m pip install --no-index --no-build-isolation --use-pep517 -e ."
	output, err := d.command(wine, "cmd", "/c", install).CombinedOutput()
	maps, _ := filepath.Glob(d.workspace + "/.venv/Lib/site-packages/__editable__*finder.py")
	if err != nil || len(maps) != 1 {
		t.Fatalf("no editable install: %v\n%s", err, output)
	}
	d.check = python + " -P -m pytest -q tests" // -P keeps the working folder off the search path.
	d.delegate(d.serve(), d.honest, true)
}

// npm installs an agent program as a batch file.
func TestWineDelegatesFromTheCommandLineToAnAgentProgram(t *testing.T) {
	l := languages["Python"]
	folder := filepath.Join(t.TempDir(), "my tools")
	endpoint := fmt.Sprintf(`, {id: mine, protocol: cli, command: ['%s\agent.cmd', '{{model}}']}`, onDriveZ(folder))
	d := newDesktopWith(t, l, fmt.Sprintf(desktopConfig, endpoint, "mine", ""))
	// Under Wine, a batch file's input never ends, so the program reads only as far as its task.
	const agent = "import pathlib, sys\nassert any('Make add add.' in line for line in sys.stdin)\n" +
		"file = pathlib.Path('calc.py')\n" +
		"file.write_bytes(file.read_bytes().replace(b'a - b', b'a + b'))\nprint('改好了', sys.argv[1])\n"
	d.must(os.Mkdir(folder, 0o755))
	d.must(os.WriteFile(filepath.Join(folder, "agent.py"), []byte(agent), 0o644))
	d.must(os.WriteFile(filepath.Join(folder, "agent.cmd"), []byte("@python \"%~dp0agent.py\" %*\r\n"), 0o644))
	d.save(l.file, strings.ReplaceAll(l.files[l.file], "\n", "\r\n"))
	d.triad("", "project", "--unconfined", "--command", l.check, "--command", "python -m compileall -q calc.py")
	d.contains(d.triad("", "delegate", "Make add add.", "--file", `.\calc.py`), "改好了 worker")
	d.holds(strings.ReplaceAll(l.honest, "\n", "\r\n"))
}

// warmGo compiles the standard library once, as a user's own runs would have.
func (d *desktop) warmGo() {
	d.env = append(d.env, "GOCACHE="+onDriveZ(os.Getenv("WINE_TOOLS"))+`\go-cache`)
	output, _ := d.command(wine, "go", "test", "-vet=off", "./...").CombinedOutput()
	d.contains(string(output), "加法错了")
}

func TestWineResumesAfterAKillWithAStoredKey(t *testing.T) {
	l := languages["Python"]
	d := newDesktop(t, l, ", sandbox: {mode: off}")
	const key = "made-up-key-for-wine"
	d.triad(key+"\r\n", "key", "set", "mock")
	d.next.Store(l.honest)
	d.stall.Store(true)
	job := l.job()
	job["operationId"] = "once"
	h := d.serve()
	h.start("team_delegate", job)
	for deadline := time.Now().Add(5 * time.Minute); !d.stalled.Load(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the worker's second turn did not come")
		}
	}
	d.must(h.cmd.Process.Kill())
	_ = h.exit()
	d.stall.Store(false)

	h = d.serve()
	info := call[api.RunInfo](h, "team_delegate", job).StructuredContent
	h.text("tri_job", object{"action": "resume", "runId": info.RunID})
	d.holds(l.honest)
	requests := d.workersRequests()
	if len(requests) != 3 || requests[2].Header.Get("Authorization") != "Bearer "+key {
		t.Errorf("want only the cut request repeated, with the stored key; got %d requests", len(requests))
	}
}

func TestWineTimeOutEndsTheWholeTree(t *testing.T) {
	l := languages["Python"]
	d := newDesktop(t, l, ", sandbox: {mode: off, timeoutMs: 15000}")
	// The child leaves a mark, and then outlives its parent's wait.
	mark := filepath.Join(t.TempDir(), "started")
	script := "import subprocess, sys\n" +
		"subprocess.run([sys.executable, '-c', 'import sys, time; open(sys.argv[1], \"w\"); time.sleep(900)', sys.argv[1]])\n"
	d.must(os.WriteFile(filepath.Join(d.workspace, "hang.py"), []byte(script), 0o644))
	d.next.Store(l.honest)
	l.check = "python hang.py " + onDriveZ(mark)
	text := d.serve().text("team_delegate", l.job())
	if _, err := os.Stat(mark); err != nil {
		t.Fatalf("the child never started: %s", text)
	}
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range lines {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), onDriveZ(mark)) {
			t.Errorf("a process outlived the time-out: %q", line)
		}
	}
	d.holds(l.files[l.file])
}

func TestWineCmdHidesNoFailure(t *testing.T) {
	l := languages["Python"]
	d := newDesktop(t, l, ", sandbox: {mode: off}")
	h := d.serve()
	d.contains(string(h.ask("tools/list", object{}).Result), "Commands run in cmd.")
	l.check = "python -m pytest | more"
	d.contains(h.text("team_delegate", l.job()), "cmd would hide a failure")
	if len(d.provider.Requests()) > 0 {
		t.Error("a model was paid for a command that is refused")
	}
}

// Wine's PowerShell runs nothing and exits 0.
func TestWineAsksForPowerShellButTakesNoStub(t *testing.T) {
	l := languages["Python"]
	d := newDesktop(t, l, ", sandbox: {mode: off}")
	d.contains(d.triad("", "install", "dsh", "--print"), "--shell", "powershell")
	h := d.spawn(wine, d.exe, "serve", "--shell", "powershell")
	h.initialize()
	d.contains(d.refusal(h), "no shell on PATH works")
}
