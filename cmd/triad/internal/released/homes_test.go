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
	"testing"

	"triad/adapters/scripted"
)

const frozenSuffix = ".json.gz"

// A few stops find most faults, since the first sends every prompt of a run and the last reads every step.
var everyStop = flag.Bool("every-stop", os.Getenv("CI") != "", "open every home of a run, and not only each fourth and the last two")

// frozenRun is one call of a tool, frozen at each of the points where it can stop, and last when it is done.
type frozenRun struct {
	// Racing says that candidates race, so that the losers' requests and costs depend on timing.
	Racing bool `json:"racing,omitempty"`
	// Carried are texts that a later call must show its worker when it names this run as its prior.
	Carried []string     `json:"carried,omitempty"`
	Homes   []frozenHome `json:"homes"`
}

func (r frozenRun) done() frozenHome { return r.Homes[len(r.Homes)-1] }

// frozenHome is a state, and what the release itself did when it opened that state.
type frozenHome struct {
	Name string `json:"name"`
	state
	// Finished are the model calls that had been paid for.
	Finished []exchange `json:"finished"`
	// Visit repeats the call by its operationId, resumes the run, applies its patch and undoes it, as far as each applies.
	Visit []visitStep `json:"visit"`
}

// visitStep is a call, with the requests that it sent and the result and workspace that it left.
type visitStep struct {
	Call      call       `json:"call"`
	Exchanges []exchange `json:"exchanges"`
	Result    object     `json:"result"`
	Workspace tree       `json:"workspace"`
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
func forEachRun(t *testing.T, tools string, test func(*testing.T, frozenRun)) {
	t.Helper()
	forEachRelease(t, func(t *testing.T, release string) {
		for _, path := range filesMatching(t, filepath.Join(release, "homes", tools, "*"+frozenSuffix)) {
			t.Run(filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), frozenSuffix), func(t *testing.T) {
				t.Parallel()
				test(t, loadRun(t, path))
			})
		}
	})
}

// revisit makes a home's recorded calls, and returns how the first that goes otherwise differs.
func revisit(t *testing.T, binary string, home frozenHome, racing bool) string {
	t.Helper()
	s := unpack(t, binary, home.state)
	h, skip := s.serve(), varying
	if racing {
		skip = varyingInARace
	}
	for _, step := range home.Visit {
		take := s.expect(step.Exchanges)
		result := h.call(step.Call)
		faults := requestFaults(step.Exchanges, take(), home.Finished, racing)
		if len(faults) == 0 { // after a refused request, the result is bound to differ
			faults = slices.Concat(resultFaults("result", step.Result, result, skip), workspaceFaults(step.Workspace, s.read(s.workspace())))
		}
		if len(faults) > 0 {
			return fmt.Sprintf("%s %s\ngave status %v and error %s, and differs from the release:\n%s",
				step.Call.Tool, encode(step.Call.Arguments), result["status"], encode(result["error"]), strings.Join(faults, "\n"))
		}
	}
	return ""
}

// TestHomes shows that today's binary does with each home what the release did: it finds the run by its
// operationId, sends the remaining requests with the stored key and no others, comes to the same result,
// writes the same files, and takes them back.
func TestHomes(t *testing.T) {
	binary := today(t)
	forEachRun(t, "*", func(t *testing.T, run frozenRun) {
		for i, home := range run.Homes {
			if !*everyStop && i%4 != 0 && i < len(run.Homes)-2 {
				continue
			}
			same := t.Run(home.Name, func(t *testing.T) {
				if difference := revisit(t, binary, home, run.Racing); difference != "" {
					t.Error(difference)
				}
			})
			if !same {
				return // the later stops would mostly say the same again
			}
		}
	})
}

// TestPrior builds on each finished run. The new run follows today's rules, so only what it takes over is compared.
func TestPrior(t *testing.T) {
	binary := today(t)
	forEachRun(t, "agent_*", func(t *testing.T, run frozenRun) {
		result := run.done().Visit[0].Result
		handoff, _ := at(result, "result", "handoff").(object)
		for form, prior := range map[string]object{"runId": {"runId": result["runId"]}, "handoff": handoff} {
			t.Run(form, func(t *testing.T) {
				shown := buildOn(unpack(t, binary, run.done().state), prior)
				for _, text := range run.Carried {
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
	take := s.record(func(request scripted.Request) scripted.Reply {
		if len(request.Tools) == 0 {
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
	var shown strings.Builder
	for _, e := range take() {
		shown.WriteString(e.Request)
	}
	return shown.String()
}
