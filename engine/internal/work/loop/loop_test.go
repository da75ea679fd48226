package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"triad/handoff"
)

var errOutage = errors.New("outage")

// scripted takes each round's fate from a list. Its work names the complaints that it was given, and its round.
func scripted(attempts int, fates []string) Loop[string] {
	return Loop[string]{
		Attempts: attempts,
		Attempt: func(_ context.Context, failed []Round[string]) (work string, _ error) {
			if fates[len(failed)] == "no-work" {
				return "half", errOutage
			}
			for _, round := range failed {
				work += round.Verdict.Summary
			}
			return work, nil
		},
		Check: func(_ context.Context, round int, work *string) (handoff.Verdict, error) {
			*work += fmt.Sprint("#", round)
			if fates[round] == "no-check" {
				return handoff.Verdict{Outcome: handoff.Pass}, errOutage
			}
			return handoff.Verdict{Outcome: handoff.Outcome(fates[round]), Summary: "abc"[round : round+1]}, nil
		},
	}
}

func TestOnlyAFailLeadsToAnotherAttempt(t *testing.T) {
	for _, c := range []struct {
		attempts    int
		fates, want string
		err         error
	}{
		{0, "pass", "", nil},
		{3, "pass", "#0 pass;", nil},
		{3, "fail fail pass", "#0 fail;a#1 fail;ab#2 pass;", nil},
		{2, "fail fail pass", "#0 fail;a#1 fail;", nil},
		{3, "fail inconclusive pass", "#0 fail;a#1 inconclusive;", nil},
		{3, "unreviewed pass", "#0 unreviewed;", nil},
		{3, "fail no-work pass", "#0 fail;", errOutage},
		{3, "fail no-check pass", "#0 fail;a#1 inconclusive outage;", errOutage},
	} {
		rounds, err := scripted(c.attempts, strings.Fields(c.fates)).Run(t.Context())
		got := ""
		for _, r := range rounds {
			got += strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Work, r.Verdict.Outcome, r.Verdict.Reason)) + ";"
		}
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%d of %q: got %q, %v", c.attempts, c.fates, got, err)
		}
	}
}
