package released

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
)

const (
	operationID = "frozen-operation"
	dummyKey    = "dummy-key-of-the-frozen-homes"
)

var freezeCommit = flag.String("freeze", "", "make the test data of the release at this `commit`")

// TestFreeze makes a release's folder of testdata:
//
//	go test ./cmd/triad/internal/released -run TestFreeze -freeze COMMIT
//
// It builds that commit, unless -binary names its binary. It never replaces a file.
func TestFreeze(t *testing.T) {
	if *freezeCommit == "" {
		t.Skip("give -freeze COMMIT to make the test data of a release")
	}
	source, archive := t.TempDir(), filepath.Join(t.TempDir(), "source.tar")
	_, err := runIn(moduleRoot, "git", "archive", "--output", archive, *freezeCommit)
	must(t, err)
	_, err = runIn(source, "tar", "-xf", archive)
	must(t, err)
	binary, err := build(source)
	must(t, err)
	dir := filepath.Join("testdata", *freezeCommit)
	for _, sc := range scenarios() {
		t.Run(sc.tool+"/"+sc.name, func(t *testing.T) {
			create(t, filepath.Join(dir, "homes", sc.tool, sc.name+frozenSuffix), func() []byte { return compress(t, sc.freeze(t, binary)) })
		})
	}
	for _, surface := range surfaces {
		t.Run(surface.file, func(t *testing.T) {
			create(t, filepath.Join(dir, surface.file), func() []byte { return []byte(surface.take(t, binary)) })
		})
	}
}

// create makes a file, unless it is there already.
func create(t *testing.T, path string, content func() []byte) {
	t.Helper()
	if _, err := os.Stat(path); err == nil {
		t.Skipf("%s is there already", path)
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, content(), 0o644))
}

func compress(t *testing.T, run frozenRun) []byte {
	t.Helper()
	plain, err := json.MarshalIndent(run, "", "\t")
	must(t, err)
	if bytes.Contains(plain, []byte(filepath.Base(scratch))) {
		t.Fatal("a path of this machine is left in the data")
	}
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	must(t, err)
	_, err = writer.Write(plain)
	must(t, err)
	must(t, writer.Close())
	return packed.Bytes()
}

// making is a scenario under way in a fresh home.
type making struct {
	scenario
	*site
	// calls are those made in this home. The last is the scenario's own.
	calls []call
	take  func() asked
}

// freeze carries the scenario out once for each point at which it can stop.
func (sc scenario) freeze(t *testing.T, binary string) frozenRun {
	t.Helper()
	m := sc.prepare(t, binary)
	m.callAndQuit(m.own())
	whole := m.take()
	steps := m.query(stepsOfOperation)
	run, done := frozenRun{}, m.frozen("done", whole)
	for n := range len(steps) + 1 {
		m := sc.prepare(t, binary)
		m.stopAfter(n)
		m.callAndQuit(m.own())
		run.Homes = append(run.Homes, m.frozen(fmt.Sprintf("after-%d-steps", n), whole))
	}
	for _, h := range halts {
		if sc.halted {
			m := sc.prepare(t, binary)
			// The last request may be the default verifier's, whose failure stops no run.
			m.halt(h, max(1, whole.total()-1))
			home := m.frozen(h.name, whole)
			if status := home.Visit[0].Result["status"]; status != h.status {
				t.Fatalf("%s left the run %v", h.name, status)
			}
			run.Homes = append(run.Homes, home)
		}
	}
	run.Homes = append(run.Homes, done)
	return run
}

// prepare makes a home with a config, a stored key, and the scenario's earlier run.
func (sc scenario) prepare(t *testing.T, binary string) *making {
	t.Helper()
	m := &making{scenario: sc, site: newSite(t, binary, "before the freeze")}
	m.write(m.home(), tree{"config.yaml": {Text: sc.configFile()}})
	if sc.git {
		m.write(m.workspace(), tree{"word.txt": {Text: "right\n"}})
		m.run("", "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first")
	}
	m.write(m.workspace(), project)
	m.run(dummyKey, binary, "key", "set", "chat")
	m.run("", binary, "runs", "list") // makes the journal
	m.take = m.record(sc.script)
	arguments := maps.Clone(sc.arguments)
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == nil })
	arguments["operationId"] = operationID
	if sc.earlier != nil {
		m.calls = append(m.calls, call{sc.tool, sc.earlier})
		arguments["prior"] = object{"runId": m.callAndQuit(m.calls[0])["runId"], "rootPlan": at(arguments, "prior", "rootPlan")}
		m.take()
	}
	m.calls = append(m.calls, call{sc.tool, arguments})
	return m
}

func (m *making) own() call { return m.calls[len(m.calls)-1] }

func (s *site) run(stdin, program string, args ...string) string {
	s.t.Helper()
	cmd := s.command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	printed, err := output(cmd)
	must(s.t, err)
	return printed
}

func (s *site) callAndQuit(c call) object {
	s.t.Helper()
	h := s.serve()
	defer h.quit()
	return h.call(c)
}

// halt is a way in which a run stops at a model call: by the provider's reply, or by what happens while it waits.
type halt struct {
	name, status string
	reply        scripted.Reply
	meanwhile    func(*host)
}

var halts = []halt{
	{name: "killed", status: "interrupted", meanwhile: func(h *host) { must(h.t, h.cmd.Process.Kill()) }},
	{name: "host-quit", status: "interrupted", meanwhile: func(h *host) { h.quit() }},
	{name: "cancelled", status: "cancelled", meanwhile: func(h *host) { h.call(job("cancel", h.query(`SELECT id FROM runs WHERE status = 'running'`)[0])) }},
	{name: "bad-key", status: "error", reply: scripted.Reply{Status: 401, Body: `{"error": {"message": "invalid key"}}`}},
	{name: "rate-limit", status: "paused", reply: scripted.Reply{Status: 429, Header: http.Header{"Retry-After": {"3600"}}, Body: "{}"}},
}

// halt stops the run at its nth request.
func (m *making) halt(how halt, n int) {
	m.t.Helper()
	var count atomic.Int32
	reached := make(chan struct{})
	m.take = m.record(func(request scripted.Request) scripted.Reply {
		if int(count.Add(1)) != n {
			return m.scenario.script(request)
		}
		close(reached)
		if how.meanwhile != nil {
			return scripted.Reply{Delay: patience}
		}
		return how.reply
	})
	if how.meanwhile == nil {
		m.callAndQuit(m.own())
		return
	}
	h := m.serve()
	defer h.quit()
	h.send("tools/call", m.own().params())
	<-reached
	how.meanwhile(h)
}

// frozen packs the home, and records what the release does when it opens it at another site. whole is
// what an unbroken run asks.
func (m *making) frozen(name string, whole asked) frozenHome {
	m.t.Helper()
	home := frozenHome{Name: name, state: m.pack()}
	home.Visit = m.visit(home.state)
	last := &home.Visit[min(1, len(home.Visit)-1)]
	stored := m.storedAnswers()
	if m.racing && name != "done" {
		// The release may have cancelled a loser sooner than another run would.
		last.Asked = maps.Clone(whole)
		last.Asked["plain"] -= min(stored, whole["plain"])
	}
	if left := last.Asked.total(); !m.racing && stored+left != whole.total() {
		m.t.Fatalf("%s: the release had stored %d answers and asked for %d more, where an unbroken run needs %d",
			name, stored, left, whole.total())
	}
	return home
}

func (m *making) pack() state {
	m.t.Helper()
	packed := state{Journal: m.dumpJournal(), Home: m.read(m.home()), Workspace: m.read(m.workspace()), Hashed: map[string]string{}}
	maps.DeleteFunc(packed.Home, func(path string, _ file) bool { return strings.HasPrefix(path, journalFile) })
	for _, c := range m.calls {
		arguments := maps.Clone(c.Arguments)
		delete(arguments, "operationId")
		if prior, ok := arguments["prior"].(object); ok { // the release encodes these two lists even when they are absent
			prior = maps.Clone(prior)
			prior["constraints"], prior["acceptanceCriteria"] = nil, nil
			arguments["prior"] = prior
		}
		text := encode([]any{c.Tool, m.workspace(), arguments})
		packed.Hashed[hashOf(text)] = m.generalize(text)
	}
	for _, hash := range m.query(`SELECT input_hash FROM runs WHERE workspace != '' AND input_hash != ''`) {
		if packed.Hashed[hash] == "" {
			m.t.Fatalf("the release hashed another text than any of %q", packed.Hashed)
		}
	}
	return packed
}

// visit records the release's own handling of a state, and checks that it is what a user is promised.
func (m *making) visit(frozen state) (steps []visitStep) {
	m.t.Helper()
	s := unpack(m.t, m.binary, frozen)
	h, take := s.serve(), s.record(m.scenario.script)
	defer h.quit()
	do := func(c call) object {
		result := h.call(c)
		steps = append(steps, visitStep{c, take(), result, s.read(s.workspace())})
		return result
	}
	result := do(m.own())
	if result["status"] != "done" {
		resume := job("resume", result["runId"])
		if m.byResumeFrom {
			resume = call{m.tool, maps.Clone(m.own().Arguments)}
			resume.Arguments["resumeFrom"] = operationID
		}
		result = do(resume)
	}
	if faults := resultFaults("result", m.ends, result, nil); len(faults) > 0 || result["status"] != "done" {
		m.t.Fatalf("the scenario did not end as it should: %q in %s", faults, encode(result))
	}
	if at(result, "next", "arguments", "action") == "apply" {
		result = do(job("apply", result["runId"]))
	}
	if changesOf(result)["applied"] == true {
		do(job("undo", result["runId"]))
		if faults := workspaceFaults(project, s.read(s.workspace())); len(faults) > 0 {
			m.t.Fatalf("the release's undo did not restore the workspace: %q", faults)
		}
	}
	return steps
}
