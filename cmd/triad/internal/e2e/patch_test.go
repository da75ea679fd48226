package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

const workerTeam = models + "roles: [{name: worker, modelId: writer}]\n"

// calling is a worker that makes the calls of one tool in its first turn, and then says that it is done.
// Any other model passes the work.
func calling(tool string, calls func() []object) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) (reply scripted.Reply) {
		if request.Model != "writer" {
			return scripted.Reply{Text: `{"pass": true}`}
		}
		if len(request.Messages) > 1 {
			return scripted.Reply{Text: "done"}
		}
		for _, arguments := range calls() {
			encoded, _ := json.Marshal(arguments)
			reply.ToolCalls = append(reply.ToolCalls, adapters.ToolCall{Name: tool, Arguments: string(encoded)})
		}
		return reply
	}
}

func (w *world) put(name, text string) {
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.workspace, name)), 0o755))
	w.must(os.WriteFile(filepath.Join(w.workspace, name), []byte(text), 0o644))
}

// unapplied delegates a change to the files, and returns the run that holds it.
func (h *host) unapplied(files ...string) string {
	h.Helper()
	reply := call[api.DelegateResult](h, "team_delegate", object{"role": "worker", "task": "edit", "acceptance": "edited", "files": files, "apply": "never"})
	if len(reply.StructuredContent.Changes.Files) != len(files) {
		h.Fatal(reply.Content)
	}
	return reply.StructuredContent.RunID
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// editLargeFile makes small edits of a 1 MiB file in runs that are each applied. It returns the MiB that
// the home then takes, with the server still running, and the MiB that are left after a prune.
func editLargeFile(tb testing.TB, runs, edits int) (used, pruned float64) {
	made := 0
	w := newWorld(tb, workerTeam, calling("edit", func() (calls []object) {
		for range edits {
			made++
			calls = append(calls, object{"path": "large.txt", "old": fmt.Sprintf("line %d:", made*500), "new": fmt.Sprintf("edit number %d:", made)})
		}
		return calls
	}))
	var text strings.Builder
	for line, random := 0, rand.New(rand.NewPCG(1, 1)); text.Len() < 1<<20; line++ {
		fmt.Fprintf(&text, "line %d: %x %x\n", line, random.Uint64(), random.Uint64())
	}
	w.put("large.txt", text.String())
	h := w.serve()
	for range runs {
		h.text("tri_job", object{"action": "apply", "runId": h.unapplied("large.txt")})
	}
	edited, err := os.ReadFile(filepath.Join(w.workspace, "large.txt"))
	if w.must(err); strings.Count(string(edited), "edit number") != runs*edits {
		tb.Fatal("not every edit was applied")
	}
	used = float64(sizeOf(w.home)) / (1 << 20)
	w.must(w.command(binary, "runs", "prune", "--older-than", "0s", "--applied").Run())
	return used, float64(sizeOf(w.home)) / (1 << 20)
}

func TestThirtyEditsOfALargeFileTakeLittleSpace(t *testing.T) {
	slow(t)
	t.Parallel()
	if used, pruned := editLargeFile(t, 1, 30); used > 12 || pruned > 0.5 {
		t.Errorf("the home takes %.1f MiB, and %.1f MiB after a prune", used, pruned)
	}
}

func BenchmarkThirtyEdits(b *testing.B) {
	for _, runs := range []int{1, 30} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			for b.Loop() {
				used, pruned := editLargeFile(b, runs, 30/runs)
				b.ReportMetric(used, "MiB")
				b.ReportMetric(pruned, "pruned-MiB")
			}
		})
	}
}
