package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"triad/adapters/scripted"
)

// newCalc returns a world with a bug in add, one test of it, and a worker that mends it.
func newCalc(t *testing.T, settings, test string) *world {
	t.Parallel()
	if _, err := exec.LookPath("pytest"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs pytest")
	}
	w := newWorld(t, fmt.Sprintf(oneWorker, settings), func(request scripted.Request) scripted.Reply {
		if len(request.Messages) == 1 {
			return use("write", object{"path": "calc.py", "content": "def add(a, b):\n    return a + b\n"})
		}
		return use("report", object{"status": "done", "summary": "Mended."})
	})
	// A version manager finds Python through the home folder.
	w.env = append(w.env, "HOME="+os.Getenv("HOME"))
	w.must(os.Mkdir(filepath.Join(w.workspace, "tests"), 0o755))
	w.must(os.WriteFile(filepath.Join(w.workspace, "calc.py"), []byte("def add(a, b):\n    return a - b\n"), 0o644))
	w.must(os.WriteFile(filepath.Join(w.workspace, "tests/test_a.py"), []byte(test), 0o644))
	return w
}

func mendAdd(command string) object {
	return object{"task": "Make add add.", "files": []string{"calc.py"}, "commands": []string{command}}
}

func TestAWindowsPathUnderBashStopsTheRunUnpaid(t *testing.T) {
	w := newCalc(t, "", "def test_add():\n    assert False\n")
	w.contains(w.serve().text("team_delegate", mendAdd(`pytest tests\test_a.py`)), "Write tests/test_a.py")
	if paid := len(w.provider.Requests()); paid > 0 {
		t.Errorf("want no request for a run that cannot succeed, got %d", paid)
	}
}

func TestATestThatSkipsItselfInTheSandboxIsNamed(t *testing.T) {
	w := newCalc(t, ", sandbox: {mode: copy}", `import socket, pytest, calc
def test_add():
    assert calc.add(1204, 3310) == 4514
def test_server():
    try:
        socket.create_server(("127.0.0.1", 0))
    except OSError:
        pytest.skip("no sockets")
`)
	result := w.serve().text("team_delegate", mendAdd("PYTHONPATH=. pytest -q"))
	w.contains(result, "were skipped, and show nothing: tests/test_a.py::test_server")
}
