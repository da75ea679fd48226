package proof

import (
	"math/rand/v2"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/handoff"
)

var (
	byDefault = Verifier{ModelID: "strong"}
	named     = Verifier{ModelID: "strong", Named: true}
)

func verdictOf(d Decision) string {
	switch {
	case d.Accepted:
		return "true"
	case d.Rejected:
		return "false"
	}
	return "null"
}

func TestDecide(t *testing.T) {
	doubt := []api.Doubt{{Kind: api.DoubtExits}}
	tests, none := Findings{Level: api.ProofTests}, Findings{Level: api.ProofNone}
	said := func(who Verifier, outcome handoff.Outcome) Opinion { return Opinion{Verifier: who, Outcome: outcome} }
	passes, namedPasses := said(byDefault, handoff.Pass), said(named, handoff.Pass)
	silenced := Findings{Level: api.ProofTests, Silenced: []string{"test_a"}}
	counted := Findings{Level: api.ProofNone, After: &api.TestCounts{Passed: 1}}
	for name, c := range map[string]struct {
		Evidence
		want, reason string
	}{
		"a fix with nobody due":     {Evidence{Findings: tests}, "tests true", ""},
		"a fix that is not read":    {Evidence{Findings: tests, Due: byDefault}, "tests null", "has not read"},
		"a pass for other work":     {Evidence{Subject: "new", Findings: tests, Due: byDefault, Opinion: passes}, "tests null", "has not read"},
		"a rejected fix":            {Evidence{Findings: tests, Opinion: said(byDefault, handoff.Fail)}, "tests false", "rejected"},
		"an unreadable answer":      {Evidence{Findings: tests, Opinion: said(byDefault, handoff.Inconclusive)}, "tests null", "no pass"},
		"an earlier objection":      {Evidence{Findings: tests, Objector: "the review stage"}, "tests null", "the review stage"},
		"an open doubt":             {Evidence{Findings: Findings{Level: api.ProofExitCode, Doubts: doubt}}, "exit-code null", "exits"},
		"a settled doubt":           {Evidence{Findings: Findings{Level: api.ProofExitCode, Doubts: doubt}, Opinion: passes}, "exit-code true", ""},
		"own tests, unread":         {Evidence{Findings: Findings{Level: api.ProofOwnTests}}, "none null", "own tests"},
		"own tests, passed":         {Evidence{Findings: Findings{Level: api.ProofOwnTests}, Opinion: passes}, "own-tests true", ""},
		"a default pass alone":      {Evidence{Findings: none, Opinion: passes}, "none null", "nothing shows"},
		"no per-test results":       {Evidence{Findings: none}, "none null", "known test runner"},
		"tests that show nothing":   {Evidence{Findings: counted}, "none null", "No failing test"},
		"a named pass alone":        {Evidence{Findings: none, Opinion: namedPasses}, "review true", ""},
		"a named pass of a failure": {Evidence{Findings: Findings{Failed: true}, Opinion: namedPasses}, "none false", "fail"},
		"a silenced test":           {Evidence{Findings: silenced, Opinion: passes}, "tests null", "test_a"},
		"a silenced test, named":    {Evidence{Findings: silenced, Opinion: namedPasses}, "tests true", ""},
		"an idle follow-up":         {Evidence{Findings: tests, Idle: true}, "tests null", "changed nothing"},
		"a stopped run":             {Evidence{Findings: tests, Stopped: true}, "tests null", "resume"},
	} {
		d := Decide(c.Evidence)
		if got := d.Level + " " + verdictOf(d); got != c.want || !strings.Contains(d.Reason, c.reason) {
			t.Errorf("%s: got %q because %q, want %q because of %q", name, got, d.Reason, c.want, c.reason)
		}
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func TestNoEvidenceIsAcceptedAgainstTheFourRules(t *testing.T) {
	r := rand.New(rand.NewPCG(22, 1))
	accepted := 0
	for range 20_000 {
		e := Evidence{
			Subject: "this", Due: pick(r, Verifier{}, byDefault, named), Objector: pick(r, "", "", "", "someone"), Idle: r.IntN(5) == 0,
			Findings: Findings{
				Level: pick(r, api.ProofTests, api.ProofExitCode, api.ProofOwnTests, api.ProofNone), Failed: r.IntN(5) == 0,
				Doubts: pick(r, nil, []api.Doubt{{Kind: api.DoubtSkips}}),
			},
		}
		if e.Due.ModelID != "" {
			outcome := pick(r, "", handoff.Pass, handoff.Pass, handoff.Fail, handoff.Inconclusive)
			e.Opinion = Opinion{Verifier: e.Due, Subject: pick(r, "this", "this", "another"), Outcome: outcome}
		}
		d := Decide(e)
		passed := e.Opinion.Outcome == handoff.Pass && e.Opinion.Subject == e.Subject
		needsPass := e.Due.ModelID != "" || len(e.Findings.Doubts) > 0
		if d.Accepted && (e.Findings.Failed || d.Level == api.ProofNone || e.Objector != "" || needsPass && !passed) {
			t.Fatalf("want no acceptance of %+v", e)
		}
		if d.Accepted != (d.Reason == "") {
			t.Fatalf("want a reason exactly where it is not accepted, got %+v for %+v", d, e)
		}
		if d.Accepted {
			accepted++
		}
	}
	if accepted == 0 {
		t.Error("want some of the evidence accepted, or the test shows nothing")
	}
}
