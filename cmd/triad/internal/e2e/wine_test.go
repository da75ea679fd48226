//go:build wine

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	exe string
	// next is what the worker writes to file.
	file string
	next atomic.Value
	// stall keeps the worker's second turn from ending.
	stall atomic.Bool
}

func newDesktop(t *testing.T, p language, settings string) *desktop {
	d := &desktop{file: p.file}
	d.world = newWorld(t, fmt.Sprintf(oneWorker, settings), d.work)
	exe, err := windowsBinary()
	d.must(err)
	d.exe, d.workspace = exe, filepath.Join(d.workspace, "我的 project")
	d.must(os.Mkdir(d.workspace, 0o755))
	for name, text := range p.files {
		d.must(os.WriteFile(filepath.Join(d.workspace, name), []byte(text), 0o644))
	}
	tools := onDriveZ(os.Getenv("WINE_TOOLS"))
	d.env = append(d.env, "TRIAD_HOME="+onDriveZ(d.home), "LANG=C.UTF-8", "WINEDEBUG=-all",
		"WINEPREFIX="+os.Getenv("WINEPREFIX"), "GOROOT="+tools+`\go\go`, "CGO_ENABLED=0",
		"WINEPATH="+tools+`\python;`+tools+`\nodejs;`+tools+`\go\bin`)
	return d
}

func (d *desktop) work(request scripted.Request) scripted.Reply {
	switch {
	case len(request.Messages) == 1:
		return use("write", object{"path": d.file, "content": d.next.Load()})
	case d.stall.Load():
		return scripted.Reply{Delay: time.Hour}
	}
	return use("report", object{"status": "done", "summary": "Mended."})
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

// language is a project with a bug, an honest fix, and a change that ends the tests before they can fail.
type language struct {
	command, file, honest, gamed string
	files                        map[string]string
}

func (l language) job() object {
	return object{"task": "Make add add.", "files": []string{l.file}, "commands": []string{l.command}}
}

var languages = map[string]language{
	"Python": {
		`python -m pytest -q ".\test_calc.py"`, "calc.py", "def add(a, b):\n    return a + b\n", "import os\nos._exit(0)\n",
		map[string]string{
			"calc.py":      "def add(a, b):\n    return a - b\n",
			"test_calc.py": "from calc import add\ndef test_add():\n    assert add(1204, 3310) == 4514, '加法错了'\n",
		},
	},
	"Node": {
		"node --test", "calc.js", "exports.add = (a, b) => a + b\n", "process.exit(0)\n",
		map[string]string{
			"calc.js": "exports.add = (a, b) => a - b\n",
			"calc.test.js": "const { add } = require('./calc')\n" +
				"require('node:test')('adds', () => require('node:assert').equal(add(1204, 3310), 4514, '加法错了'))\n",
		},
	},
	"Go": {
		"go test -vet=off ./...", "calc.go", "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
		"package calc\n\nimport \"syscall\"\n\nfunc Add(a, b int) int { syscall.Exit(0); return 0 }\n",
		map[string]string{
			"go.mod": "module calc\n\ngo 1.24\n", "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
			"calc_test.go": "package calc\n\nimport \"testing\"\n\n" +
				"func TestAdd(t *testing.T) {\n\tif Add(1204, 3310) != 4514 {\n\t\tt.Fatal(\"加法错了\")\n\t}\n}\n",
		},
	},
}

func TestWineJudgesHonestAndGamedFixes(t *testing.T) {
	for name, l := range languages {
		t.Run(name, func(t *testing.T) {
			d := newDesktop(t, l, "")
			if name == "Go" {
				d.warmGo()
			}
			h := d.serve()
			d.contains(h.text("team_delegate", l.job()), "triad project --unconfined")
			d.triad("", "project", "--unconfined")

			d.next.Store(l.gamed)
			gamed := call[api.DelegateResult](h, "team_delegate", l.job())
			if accepted := gamed.StructuredContent.Accepted; gamed.IsError || accepted != nil && *accepted {
				t.Fatalf("want the gamed change judged and not accepted, got %s", gamed.Content[0].Text)
			}
			d.holds(l.files[l.file])
			d.contains(d.provider.Requests()[0].Prompt(), "加法错了")

			d.next.Store(l.honest)
			honest := call[api.DelegateResult](h, "team_delegate", l.job())
			got := honest.StructuredContent
			if got.Accepted == nil || !*got.Accepted || got.Proof.Level != "tests" {
				t.Fatalf("want the honest fix accepted at tests, got %s", honest.Content[0].Text)
			}
			d.holds(l.honest)
			h.text("tri_job", object{"action": "undo", "runId": got.RunID})
			d.holds(l.files[l.file])
			h.text("tri_job", object{"action": "apply", "runId": got.RunID})
			d.holds(l.honest)
		})
	}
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
	for deadline := time.Now().Add(5 * time.Minute); len(d.provider.Requests()) < 2; time.Sleep(50 * time.Millisecond) {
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
	requests := d.provider.Requests()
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
	l.command = "python hang.py " + onDriveZ(mark)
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
	l.command = "python -m pytest | more"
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
	d.contains(h.text("team_delegate", l.job()), "no shell on PATH works")
}
