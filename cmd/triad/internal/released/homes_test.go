package released

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"triad/adapters/scripted"
)

const frozenSuffix = ".json.gz"

// One home of each run, stopped on the way, finds most faults.
var everyStop = flag.Bool("every-stop", false, "open every home of a run, and not only one")

// frozenRun is one call of a tool, frozen at each of the points where it can stop, and last when it is done.
type frozenRun struct {
	Homes []frozenHome `json:"homes"`
}

func (r frozenRun) done() frozenHome { return r.Homes[len(r.Homes)-1] }

// frozenHome is a state, and what the release itself did when it opened that state.
type frozenHome struct {
	Name string `json:"name"`
	state
	// Visit repeats the call by its operationId, resumes the run, applies its patch and undoes it, as far as each applies.
	Visit []visitStep `json:"visit"`
}

// visitStep is a call, with the models that it asked and the result and workspace that it left.
type visitStep struct {
	Call      call   `json:"call"`
	Asked     asked  `json:"asked"`
	Result    object `json:"result"`
	Workspace tree   `json:"workspace"`
}

func loadRun(t *testing.T, path string) (run frozenRun) {
	t.Helper()
	packed, err := os.Open(path)
	must(t, err)
	defer packed.Close()
	plain, err := gzip.NewReader(packed)
	must(t, err)
	must(t, json.NewDecoder(plain).Decode(&run))
	return run
}

// forEachRun runs a subtest named RELEASE/TOOL/RUN for each frozen run of the tools that match a pattern.
func forEachRun(t *testing.T, tools string, test func(*testing.T, scenario, frozenRun)) {
	t.Helper()
	forEachRelease(t, func(t *testing.T, release string) {
		for _, path := range filesMatching(t, filepath.Join(release, "homes", tools, "*"+frozenSuffix)) {
			tool, name := filepath.Base(filepath.Dir(path)), strings.TrimSuffix(filepath.Base(path), frozenSuffix)
			t.Run(tool+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, scenarioNamed(tool, name), loadRun(t, path))
			})
		}
	})
}

// revisit opens a home, and returns what goes wrong with the first call that does.
func revisit(t *testing.T, binary string, sc scenario, home frozenHome) []string {
	t.Helper()
	s := unpack(t, binary, home.state)
	h, take := s.serve(), s.record(sc.script)
	defer h.quit()
	for i, step := range home.Visit {
		result := h.call(step.Call)
		if i == 1 && home.Visit[0].Result["status"] != "done" {
			return h.resumeFaults(sc, step, result, take())
		}
		faults := slices.Concat(
			repeatFaults(nil, take()),
			resultFaults("result", step.Result, result, varying),
			workspaceFaults(step.Workspace, s.read(s.workspace())),
		)
		if len(faults) > 0 {
			return append(faults, fmt.Sprintf("that was %s, with the error %s", encode(step.Call), encode(result["error"])))
		}
	}
	return nil
}

// resumeFaults judges a resumed run. It follows today's rules, so only its work is compared with the release's.
func (h *host) resumeFaults(sc scenario, released visitStep, result object, today asked) []string {
	ends := sc.ends
	if changes := changesOf(released.Result); changes != nil {
		// A verifier's word counts only under the rules by which it was asked for.
		delete(today, "judge")
		delete(today, "reviewer")
		ends = nil
	}
	faults := slices.Concat(
		repeatFaults(released.Asked, today),
		resultFaults("result", ends, result, nil),
		resultFaults("status", "done", result["status"], nil),
		resultFaults("files", changesOf(released.Result)["files"], changesOf(result)["files"], nil),
		workspaceFaults(released.Workspace, h.read(h.workspace())),
	)
	if len(faults) == 0 && changesOf(result)["applied"] == true {
		h.call(job("undo", result["runId"]))
		faults = workspaceFaults(project, h.read(h.workspace()))
	}
	if len(faults) > 0 {
		faults = append(faults, "the resume gave "+encode(result))
	}
	return faults
}

func changesOf(result object) object {
	if changes, ok := result["changes"].(object); ok {
		return changes
	}
	changes, _ := at(result, "result", "changes").(object)
	return changes
}

// TestHomes shows that today's binary opens each home whole. It finds the run by its operationId. A run
// that was done gives the same result, writes the same files, and takes them back. One that had stopped
// comes to the same work, with the stored key, and pays no planner or worker twice.
func TestHomes(t *testing.T) {
	binary := today(t)
	forEachRun(t, "*", func(t *testing.T, sc scenario, run frozenRun) {
		for i, home := range run.Homes {
			if !*everyStop && i != len(run.Homes)*2/3 {
				continue
			}
			whole := t.Run(home.Name, func(t *testing.T) {
				for _, fault := range revisit(t, binary, sc, home) {
					t.Error(fault)
				}
			})
			if !whole {
				return // the later stops would mostly say the same again
			}
		}
	})
}

// TestPrior builds on each finished run. The new run follows today's rules, so only what it takes over is compared.
func TestPrior(t *testing.T) {
	binary := today(t)
	forEachRun(t, "agent_*", func(t *testing.T, sc scenario, run frozenRun) {
		result := run.done().Visit[0].Result
		handoff, _ := at(result, "result", "handoff").(object)
		for form, prior := range map[string]object{"runId": {"runId": result["runId"]}, "handoff": handoff} {
			t.Run(form, func(t *testing.T) {
				shown := buildOn(unpack(t, binary, run.done().state), prior)
				for _, text := range sc.carried {
					if !strings.Contains(shown, text) {
						t.Errorf("the worker was not shown %q of the prior run:\n%s", text, shown)
					}
				}
			})
		}
	})
}

// buildOn has a worker read word.txt and add a file, and returns all that the worker was shown.
func buildOn(s *site, prior object) string {
	s.t.Helper()
	var mu sync.Mutex
	var shown strings.Builder
	s.answer(func(request scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		shown.WriteString(request.Prompt())
		for _, message := range request.Messages {
			for _, result := range message.ToolResults {
				shown.WriteString(result.Text)
			}
		}
		if !offers(request, "write") {
			return passes(request)
		}
		return turns(use(read("word.txt"), write("later.txt", "later\n")), use(report("done", "added later.txt")))(request)
	})
	prior["rootPlan"] = "add later.txt"
	result := s.serve().call(call{"agent_orchestrate", object{
		"task": "go on", "plan": []string{"implement"}, "prior": prior, "workTasks": []object{{"files": []string{"later.txt"}}},
	}})
	if result["status"] != "done" || !strings.Contains(encode(at(result, "result", "changes", "files")), "later.txt") {
		s.t.Fatalf("the call that builds on the run did not add later.txt: %s", encode(result))
	}
	mu.Lock()
	defer mu.Unlock()
	return shown.String()
}
