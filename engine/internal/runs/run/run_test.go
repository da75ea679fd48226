package run

import (
	"errors"
	"strings"
	"testing"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRun starts a run in a real journal. Each call of execute gives the root of one more execution of it.
func newRun(t *testing.T) (execute func() Scope) {
	home := t.TempDir()
	store, err := journal.Open(home)
	must(t, err)
	record, owner, err := store.Start(journal.NewRun{Tool: "test"})
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(owner.Finish(journal.Ending{Status: journal.Done}), store.Close())) })
	setup := Setup{Dispatcher: &dispatch.Dispatcher{Journal: store, Keys: secret.NewKeys(home)}}
	return func() Scope {
		root, err := (&Run{Setup: setup, ID: record.ID, Owner: owner, Resumed: true, Progress: func(string) {}}).Root()
		must(t, err)
		return root
	}
}

func TestOnceKeepsAValueButNoError(t *testing.T) {
	execute, calls := newRun(t), 0
	count := func() (int, error) {
		if calls++; calls == 1 {
			return 0, errors.New("an outage")
		}
		return calls, nil
	}
	_, err := Once(execute().At("a"), count)
	first, _ := Once(execute().At("a"), count)
	again, _ := Once(execute().At("a"), count)
	nested, _ := Once(execute().At("a", "b"), count)
	slashed, _ := Once(execute().At("a/b"), count)
	if err == nil || first != 2 || again != 2 || nested != 3 || slashed != 4 {
		t.Errorf("got %v, %d, %d, %d and %d", err, first, again, nested, slashed)
	}
	if _, err := Once(execute().At("a"), func() (string, error) { return "", nil }); fault.KindOf(err) != fault.Storage {
		t.Errorf("a step of another shape gave %v", err)
	}
}

func TestOnePanicDoesNotEndTheWorkBesideIt(t *testing.T) {
	values, errs := Each(2, func(i int) (int, error) { return 10 / i, nil })
	if fault.KindOf(First(errs)) != fault.Internal || values[1] != 10 || errs[1] != nil {
		t.Errorf("got %v and %v", values, errs)
	}
}

func TestADecidedQuorumDoesNotAskItsAbsentMembersLate(t *testing.T) {
	execute := newRun(t)
	ask := func(answer error) (asked bool, err error) {
		scope := execute()
		err = RunQuorum(scope.At("round"), func(quorum *Quorum) error {
			return Fatal(quorum.Try(scope.At("member"), func() error { asked = true; return answer }))
		})
		return asked, err
	}
	if _, err := ask(fault.New(fault.Budget, "a cap")); err == nil {
		t.Fatal("the round went on past a cap")
	}
	if asked, err := ask(&adapters.Error{Kind: adapters.OutOfMoney}); !asked || err != nil {
		t.Fatalf("asked %t: %v", asked, err)
	}
	if asked, err := ask(nil); asked || err != nil {
		t.Errorf("on a resume, asked %t: %v", asked, err)
	}
}

func TestAReplayedBoxKeepsItsTimesAndAStoppedOneStartsAgain(t *testing.T) {
	execute := newRun(t)
	pass := func(text string, err error) journal.Node {
		scope := execute()
		scope.At("box").Open(Label{Name: "box"}).Close("pass", api.BoxDetail{Text: text}, err)
		nodes, err := scope.Journal.Nodes(scope.ID)
		must(t, err)
		return nodes[0]
	}
	stopped, done, replayed := pass("", errors.New("an outage")), pass("first", nil), pass("second", nil)
	if stopped.Status != Stopped || done.Status != "pass" || !replayed.Ended.Equal(done.Ended) || !replayed.Started.Equal(done.Started) {
		t.Errorf("got %+v, %+v and %+v", stopped, done, replayed)
	}
}

func TestALedgerSumsOnlyWhatIsInsideAPlace(t *testing.T) {
	spent := func(tokens int64) journal.Totals {
		return journal.Totals{Usage: adapters.Usage{Input: tokens}, UnknownCalls: 1}
	}
	ledger := Ledger{boxes: map[string]journal.Totals{"/1": spent(1), "/1/a": spent(2), "/10": spent(4)}}
	if spend := ledger.Under("/1", "/1/a"); spend.Usage.Input != 3 || spend.Cost.Amount != nil || spend.Cost.UnknownCalls != 2 {
		t.Errorf("got %+v", spend)
	}
	if spend := ledger.Under("/2"); *spend.Cost.Amount != "0" {
		t.Errorf("got %+v", spend)
	}
}

func TestPlansAreReadByTheirVersion(t *testing.T) {
	for snapshot, want := range map[string]string{
		`{"version":1,"plan":{"Task":"new"}}`:  "new",
		`{"version":99,"plan":{"Task":"new"}}`: "upgrade triad",
		`{"version":1,"plan":`:                 "damaged",
	} {
		var plan struct{ Task string }
		stored, err := DecodePlan("r1", []byte(snapshot))
		if err == nil {
			err = stored.Into(&plan)
		}
		if err != nil {
			plan.Task = err.Error()
		}
		if !strings.Contains(plan.Task, want) {
			t.Errorf("%s: got %q, of version %d", snapshot, plan.Task, stored.Version)
		}
	}
}

func TestAWarningIsGivenOnce(t *testing.T) {
	var r Run
	for _, name := range []string{"a", "b", "a"} {
		r.Warn("about %s", name)
	}
	if got := strings.Join(r.Warnings(), ", "); got != "about a, about b" {
		t.Errorf("got %q", got)
	}
}

func TestATurnNamesAFallbackEvenIfItsOtherAnswersNeededNone(t *testing.T) {
	var turn Turn
	turn.AddAnswer(dispatch.Answer{ModelID: "spare", FallbackFrom: "main", Ms: 9})
	turn.AddAnswer(dispatch.Answer{ModelID: "main", Ms: 5})
	if turn.Model != "spare" || turn.FallbackFrom != "main" || turn.Ms != 9 {
		t.Errorf("got %+v", turn.Step)
	}
}
