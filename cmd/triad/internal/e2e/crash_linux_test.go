package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"triad/engine/api"
)

// The events of fcntl's F_NOTIFY.
const (
	onCreate = 0x4
	onRename = 0x10
)

// patchFiles lie in three folders, so that a test can strike when the apply has come to the second.
var patchFiles = []string{"a/1", "a/2", "b/1", "b/2", "c/1", "c/2"}

// withPatch returns a server whose one run has a patch that is not yet applied.
func withPatch(w *world) (h *host, runID string) {
	for _, name := range patchFiles {
		w.put(name, "old")
	}
	h = w.serve()
	return h, h.unapplied(patchFiles...)
}

func rewriteAll() (calls []object) {
	for _, name := range patchFiles {
		calls = append(calls, object{"path": name, "content": "new"})
	}
	return calls
}

// applyUntil has the kernel send the server a signal at an event in the second folder, and waits for it to exit.
func (h *host) applyUntil(runID string, event int, signal syscall.Signal) {
	folder, err := os.Open(filepath.Join(h.workspace, "b"))
	h.must(err)
	defer folder.Close()
	for _, setting := range [][2]int{{unix.F_NOTIFY, event}, {unix.F_SETSIG, int(signal)}, {unix.F_SETOWN, h.cmd.Process.Pid}} {
		if _, err := unix.FcntlInt(folder.Fd(), setting[0], setting[1]); err != nil {
			h.Skip("the kernel cannot signal a folder's changes: ", err)
		}
	}
	h.start("tri_job", object{"action": "apply", "runId": runID})
	_ = h.exit() // a kill shows as an error
}

// tree gives what the patch's files hold, and how many other files lie beside them.
func (w *world) tree() string {
	var texts []string
	for _, name := range patchFiles {
		text, err := os.ReadFile(filepath.Join(w.workspace, name))
		w.must(err)
		texts = append(texts, string(text))
	}
	all, _ := filepath.Glob(filepath.Join(w.workspace, "[abc]", "*"))
	return fmt.Sprint(texts, len(all)-len(patchFiles))
}

const (
	allOld  = "[old old old old old old] 0"
	allNew  = "[new new new new new new] 0"
	halfNew = "[new new new old old old] 3"
)

func (w *world) expectTree(want string) {
	w.Helper()
	if got := w.tree(); got != want {
		w.Fatalf("the workspace has %s, want %s", got, want)
	}
}

// triad runs a command from outside the workspace, and returns all that it prints.
func (w *world) triad(args ...string) string {
	cmd := w.command(binary, args...)
	cmd.Dir = "/"
	out, _ := cmd.CombinedOutput() // the text says how it went
	return string(out)
}

func TestTheNextProcessTakesBackAKilledApply(t *testing.T) {
	t.Parallel()
	w := newWorld(t, workerTeam, calling("write", rewriteAll))
	h, id := withPatch(w)
	h.applyUntil(id, onRename, syscall.SIGKILL)
	w.expectTree(halfNew)
	w.triad("runs", "stats")
	w.expectTree(allOld)
	w.contains(w.triad("runs", "apply", id), "Applied the patch")
	w.expectTree(allNew)
}

func TestAKilledApplyThatWasCommittedIsLeftAndToldOf(t *testing.T) {
	t.Parallel()
	for action, want := range map[string]string{"apply": allNew, "undo": allOld} {
		w := newWorld(t, workerTeam, calling("write", rewriteAll))
		commit := func() {
			w.must(w.command("sh", "-c", "git init -q && git add */[12] && git -c user.name=test -c user.email=test@example.com commit -qm all").Run())
		}
		h, id := withPatch(w)
		commit()
		h.applyUntil(id, onRename, syscall.SIGKILL)
		commit()

		h = w.serve()
		for _, told := range []string{
			w.triad("runs", "list"), w.triad("runs", "show", id), w.triad("doctor", "writer"),
			h.text("tri_job", object{"action": "list"}), h.text("team_delegate", object{"role": "worker", "task": "t", "acceptance": "a", "apply": "never"}),
		} {
			w.contains(told, "the patch of run "+id+" is unfinished")
		}
		w.expectTree(halfNew)
		w.contains(w.triad("runs", action, id), "the patch of run "+id+" in")
		if w.expectTree(want); strings.Contains(w.triad("runs", "list"), "unfinished") {
			t.Errorf("%s did not settle it", action)
		}
	}
}

func TestSIGTERMFinishesAnApplyOrTakesItBack(t *testing.T) {
	t.Parallel()
	for _, event := range []int{onCreate, onRename} {
		w := newWorld(t, workerTeam, calling("write", rewriteAll))
		h, id := withPatch(w)
		h.applyUntil(id, event, syscall.SIGTERM)
		left := w.tree() // before another process could mend it
		applied := call[api.DelegateResult](w.serve(), "tri_job", object{"runId": id}).StructuredContent.Changes.Applied
		if left != map[bool]string{false: allOld, true: allNew}[applied] || event == onRename && !applied {
			t.Fatalf("applied is %t, and the workspace has %s", applied, left)
		}
		w.triad("runs", "undo", id)
		w.expectTree(allOld)
	}
}
