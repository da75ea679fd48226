package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/handoff"
)

var errOutrun = errors.New("another candidate passed first")

// standing is how a race came out. It depends on timing, so the journal keeps it.
type standing struct {
	Winner int `json:"winner"`
	// Outrun marks the candidates that had not finished.
	Outrun []bool `json:"outrun"`
}

// race makes one attempt for each candidate, on separate changesets, and lets the commands choose.
func (l ladder) race(ctx context.Context, scope run.Scope, from start) (Attempt, error) {
	if l.Candidates <= 1 {
		return l.attempt(ctx, scope, from, l.Role.Name)
	}
	candidate := func(ctx context.Context, i int) (Attempt, error) {
		return l.attempt(ctx, scope.At("candidate", i), from, fmt.Sprintf("%s %c", l.Role.Name, 'A'+i))
	}
	var raced []Attempt
	result, err := run.Once(scope.At("standing"), func() (result standing, err error) {
		raced, result, err = l.compete(ctx, candidate)
		return result, err
	})
	if err != nil {
		return withRivals(raced, result.Winner), err
	}
	// The candidates that finished are read back from the journal, now as on a resume.
	attempts, errs := run.Each(l.Candidates, func(i int) (Attempt, error) {
		if !result.Outrun[i] {
			return candidate(ctx, i)
		}
		outrun := Attempt{Outrun: true}
		outrun.ModelID = from.modelID
		for job := range l.Jobs {
			outrun.Workers = append(outrun.Workers, agent.Work{Box: scope.At("candidate", i, "worker", job).Key})
		}
		return outrun, nil
	})
	return withRivals(attempts, result.Winner), run.First(errs)
}

func withRivals(attempts []Attempt, winner int) Attempt {
	if len(attempts) == 0 {
		return Attempt{}
	}
	attempt := attempts[winner]
	attempt.Rivals = slices.Concat(attempts[:winner], attempts[winner+1:])
	return attempt
}

// compete cancels the rest at the first change that is proven beyond doubt.
// Without one, the candidate that comes nearest wins.
func (l ladder) compete(
	ctx context.Context, candidate func(context.Context, int) (Attempt, error),
) ([]Attempt, standing, error) {
	racing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var first atomic.Int32 // the winner's index plus one
	attempts, errs := run.Each(l.Candidates, func(i int) (Attempt, error) {
		attempt, err := candidate(racing, i)
		if err == nil && l.distance(attempt) == 0 {
			first.CompareAndSwap(0, int32(i+1))
			stop(errOutrun)
		}
		return attempt, err
	})
	result := standing{Winner: int(first.Load()) - 1}
	for _, err := range errs {
		result.Outrun = append(result.Outrun, err != nil)
	}
	if result.Winner >= 0 {
		return attempts, result, nil
	}
	result.Winner = 0
	for i, attempt := range attempts {
		if l.distance(attempt) < l.distance(attempts[result.Winner]) {
			result.Winner = i
		}
	}
	return attempts, result, run.First(errs)
}

// How near a candidate is to being accepted, the nearest first.
const (
	proven = iota
	provenWithDoubts
	leavesOldFailures
	unproven
	disputed
	unchanged
	unprovenWithDoubts
	gaveUp
	editedTestsOnly
	failing
	unfinished
)

// distance ranks a candidate by its kind, and within that by how many things fail.
// It is zero for one that ends the race.
func (l ladder) distance(attempt Attempt) int {
	failures := 2 * len(attempt.Independent.Failing())
	if verdict := attempt.Run.Verdict(); verdict.Outcome == handoff.Fail {
		failures += 2 * (len(verdict.Issues) + len(attempt.Run.Results.Failures()))
	}
	idle := attempt.Changes.Hash() == l.Prior.Changes.Hash()
	if idle {
		failures++
	}
	return l.rank(attempt, idle)<<24 + failures
}

// rank keeps a candidate that may have gamed its commands from ending a race, since an honest one may still
// finish. Neither does one that changed nothing: it would win any race on a green suite.
func (l ladder) rank(attempt Attempt, idle bool) int {
	findings := attempt.Evidence.Findings
	doubted := len(findings.Doubts) > 0
	switch {
	case attempt.Blocked():
		return gaveUp
	case findings.Disputed:
		return disputed
	case attempt.Run == nil, findings.Why != "" && !findings.Failed:
		return unfinished
	case findings.Failed:
		return failing
	case idle:
		return unchanged
	case findings.OldFailures != "":
		return leavesOldFailures
	case findings.PassesOnlyWithEditedTests:
		return editedTestsOnly
	case doubted && findings.Mends():
		return provenWithDoubts
	case doubted:
		return unprovenWithDoubts
	case findings.Mends() || l.due.Named:
		return proven
	default:
		return unproven
	}
}
