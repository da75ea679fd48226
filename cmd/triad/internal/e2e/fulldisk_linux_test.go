package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
)

// smallDisk is a tmpfs that only the test's own goroutine, and the processes that it starts, can see.
type smallDisk struct {
	*world
	dir string
}

// mountSmallDisk lays the disk over a folder, and keeps the config if the folder has it.
func (w *world) mountSmallDisk(dir string) smallDisk {
	runtime.LockOSThread() // never unlocked, so that the thread and its mounts end with the test
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		w.Skip("only root can mount: ", err)
	}
	config, noConfig := os.ReadFile(filepath.Join(dir, "config.yaml"))
	w.must(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	w.must(syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"))
	w.Cleanup(func() { w.must(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	if noConfig == nil {
		w.must(os.WriteFile(filepath.Join(dir, "config.yaml"), config, 0o600))
	}
	return smallDisk{w, dir}
}

// fill takes all of the disk but some pages.
func (d smallDisk) fill(pagesLeft int) {
	filler := filepath.Join(d.dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.Fatalf("the disk did not fill: %v", err)
	}
	d.must(os.Truncate(filler, sizeOf(filler)-int64(pagesLeft*os.Getpagesize())))
}

func (d smallDisk) free() { d.must(os.Remove(filepath.Join(d.dir, "filler"))) }

// Each try has a page more than the last, so that the disk runs out at every write in turn.
func TestAFullDiskLeavesAllOfAPatchOrNone(t *testing.T) {
	for _, under := range []string{"home", "workspace"} {
		t.Run(under, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, workerTeam, calling("write", rewriteAll))
			disk := w.mountSmallDisk(map[string]string{"home": w.home, "workspace": w.workspace}[under])
			h, id := withPatch(w)
			for _, step := range [][3]string{{"apply", allOld, allNew}, {"undo", allNew, allOld}} {
				for pages := 0; ; pages++ {
					disk.fill(pages)
					reply := call[api.DelegateResult](h, "tri_job", object{"action": step[0], "runId": id})
					if !reply.IsError && pages > 0 && reply.StructuredContent.Changes.Applied == (step[0] == "apply") {
						w.expectTree(step[2])
						break
					}
					w.expectTree(step[1])
					if w.contains(reply.Content[0].Text, "nothing was written", "free"); t.Failed() || pages > 50 {
						t.Fatalf("%s with %d pages: %s", step[0], pages, reply.Content)
					}
				}
			}
			w.must(h.in.Close())
			w.must(h.exit())
			if disk.fill(0); under == "home" { // a new process cannot even open the journal
				w.contains(w.triad("runs", "apply", id), "the disk is full")
				w.expectTree(allOld)
			}
		})
	}
}

// pausedAt returns a script that waits at a model's first request until the test lets it go on.
func pausedAt(model string, script func(scripted.Request) scripted.Reply) (_ func(scripted.Request) scripted.Reply, turn chan struct{}) {
	turn = make(chan struct{})
	var once sync.Once
	return func(request scripted.Request) scripted.Reply {
		if request.Model == model {
			once.Do(func() { turn <- struct{}{}; <-turn })
		}
		return script(request)
	}, turn
}

func TestAPaidAnswerThatTheDiskCannotHoldIsReturnedAndNotPaidForAgain(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("a line that was paid for\n", 100)
	script, turn := pausedAt("writer", func(scripted.Request) scripted.Reply { return scripted.Reply{Text: answer} })
	w := newWorld(t, models+"layers: [{id: draft, model: writer}]", script)
	disk := w.mountSmallDisk(w.home)
	h := w.serve()
	h.start("tri_run", task)
	<-turn
	disk.fill(0)
	turn <- struct{}{}
	reply := decode[api.RunInfo](h, h.response())
	w.contains(reply.Content[0].Text, answer, "disk is full")
	if info := reply.StructuredContent; info.Status != api.StatusError || len(info.Unsaved) != 1 || info.Unsaved[0].Text != answer {
		t.Fatalf("got %+v", info)
	}
	resume := reply.StructuredContent.Next
	w.contains(h.text("tri_job", object{"runId": resume.Arguments.RunID}), answer)

	disk.free()
	result := call[api.PipelineResult](h, resume.Tool, resume.Arguments).StructuredContent
	if strings.TrimSpace(result.Product) != strings.TrimSpace(answer) || len(result.Unsaved) > 0 || len(w.provider.Requests()) != 1 {
		t.Errorf("after %d requests: %+v", len(w.provider.Requests()), result)
	}
}

func TestFullScratchSpaceIsAnOutageAndUsesNoAttempt(t *testing.T) {
	t.Parallel()
	script, turn := pausedAt("writer", calling("write", func() []object { return []object{{"path": "a", "content": "new"}} }))
	w := newWorld(t, workerTeam, script)
	disk := w.mountSmallDisk(t.TempDir())
	w.env = append(w.env, "TMPDIR="+disk.dir)
	w.put("a", "old")
	h := w.serve()
	if box := call[api.DoctorResult](h, "tri_doctor", object{"model": "judge"}).StructuredContent.Sandbox; box.Reason != "" && !box.Available && os.Getenv("CI") == "" {
		t.Skip(box.Reason)
	}
	// The baseline builds nothing. It runs beside the worker, and would free its space after the disk is filled.
	const build = "grep new a && head -c 1000000 /dev/zero > built"
	h.start("team_delegate", object{"role": "worker", "task": "t", "acceptance": "a", "files": "a", "commands": build})
	<-turn
	disk.fill(32)
	turn <- struct{}{}
	stopped := decode[api.DelegateResult](h, h.response())
	if w.contains(stopped.Content[0].Text, `"status":"error"`, "disk"); t.Failed() {
		return
	}

	disk.free()
	resume := stopped.StructuredContent.Next
	result := call[api.DelegateResult](h, resume.Tool, resume.Arguments).StructuredContent
	if turns := asked(w, "writer"); !result.Changes.Applied || len(result.Attempts) != 1 || turns != 2 {
		t.Errorf("after %d turns of the worker: %+v", turns, result)
	}
}

func asked(w *world, model string) (count int) {
	for _, request := range w.provider.Requests() {
		if request.Model == model {
			count++
		}
	}
	return count
}
