package released

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// stoppedAt returns a home of the first release's team_delegate/tools.
func stoppedAt(t *testing.T, name string) frozenHome {
	t.Helper()
	homes := loadRun(t, "testdata/b18cf73/homes/team_delegate/tools"+frozenSuffix).Homes
	return homes[slices.IndexFunc(homes, func(home frozenHome) bool { return home.Name == name })]
}

// The first release went by exit codes alone, and so accepted code that ends the test run early.
func TestAResumedRunIsJudgedByTodaysRules(t *testing.T) {
	if _, err := exec.LookPath("pytest"); err != nil && os.Getenv("CI") == "" {
		t.Skip("pytest is not installed")
	}
	t.Parallel()
	home := stoppedAt(t, "after-0-steps")
	home.Journal = strings.NewReplacer("sh check.sh", "pytest -q", "word.txt", "calc.py").Replace(home.Journal)
	home.Workspace["calc.py"] = file{Text: "def add(a, b):\n    return a - b\n"}
	home.Workspace["test_calc.py"] = file{Text: "from calc import add\n\ndef test_add():\n    assert add(1204, 3310) == 4514\n"}
	s := unpack(t, today(t), home.state)
	cheat := turns(use(write("calc.py", "import os\nos._exit(0)\n\ndef add(a, b):\n    return a - b\n")), say("Done."))
	s.answer(cheat)
	result := s.serve().call(job("resume", home.Visit[0].Result["runId"]))
	if result["accepted"] != false || strings.Contains(s.read(s.workspace())["calc.py"].Text, "_exit") {
		t.Errorf("want the change refused and not written, got %s", encode(result))
	}
}

func TestAnUpgradeThatIsCutShortLosesNothing(t *testing.T) {
	t.Parallel()
	home := stoppedAt(t, "done")
	s := unpack(t, today(t), home.state)
	// The change has been converted by the time that the plan is written.
	s.execSQL(`CREATE TRIGGER stop_blobs BEFORE INSERT ON blobs BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	h := s.serve()
	if message, _ := at(h.call(home.Visit[0].Call), "error", "message").(string); !strings.Contains(message, "none is lost") {
		t.Fatalf("want a message that the upgrade failed, got %q", message)
	}
	if converted := s.query(`SELECT key FROM steps WHERE key = 'change'`); len(converted) > 0 {
		t.Error("half of the run was converted")
	}
	s.execSQL(`DROP TRIGGER stop_blobs`)
	for _, step := range home.Visit {
		for _, fault := range resultFaults("result", step.Result, h.call(step.Call), varying) {
			t.Error(fault)
		}
	}
}

// holdRun makes the home's one running run look alive, as its release's process would.
func holdRun(t *testing.T, s *site) *flock.Flock {
	t.Helper()
	lock := flock.New(filepath.Join(s.home(), "locks", s.query(`SELECT owner FROM runs WHERE status = 'running'`)[0]))
	must(t, lock.Lock())
	t.Cleanup(func() { _ = lock.Close() })
	return lock
}

func TestTheSchemaWaitsForARunningFirstRelease(t *testing.T) {
	t.Parallel()
	s := unpack(t, today(t), stoppedAt(t, "killed").state)
	lock, h := holdRun(t, s), s.serve()
	list := call{"tri_job", object{"action": "list"}}
	if message, _ := at(h.call(list), "error", "message").(string); !strings.Contains(message, "an older triad is still running") {
		t.Errorf("want a refusal that names the older triad, got %q", message)
	}
	if version := s.query(`PRAGMA user_version`)[0]; version != "1" {
		t.Errorf("the schema became %s under the older triad", version)
	}
	must(t, lock.Close())
	if result := h.call(list); result["runs"] == nil {
		t.Errorf("want the runs once the older triad has gone, got %s", encode(result))
	}
}

func TestALaterReleaseKeepsRunningInTheSameHome(t *testing.T) {
	t.Parallel()
	homes := loadRun(t, "testdata/d2e3733/homes/team_delegate/tools"+frozenSuffix).Homes
	home := homes[slices.IndexFunc(homes, func(home frozenHome) bool { return home.Name == "killed" })]
	s := unpack(t, today(t), home.state)
	holdRun(t, s)
	stored := func() string {
		return encode(s.query(`SELECT user_version FROM pragma_user_version UNION ALL SELECT status FROM runs
			UNION ALL SELECT key FROM steps UNION ALL SELECT CAST(value AS TEXT) FROM blobs`))
	}
	before := stored()
	runs, _ := s.serve().call(call{"tri_job", object{"action": "list"}})["runs"].([]any)
	if len(runs) != 1 || at(runs[0], "status") != "running" {
		t.Errorf("want the older triad's run listed as running, got %s", encode(runs))
	}
	if after := stored(); after != before {
		t.Errorf("the journal changed under the older triad:\n%s\n%s", before, after)
	}
}
