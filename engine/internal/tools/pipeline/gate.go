package pipeline

import (
	"context"
	"slices"

	"triad/engine/internal/work/loop"
	"triad/handoff"
)

// complaint is why a gate sent work back, and to which layer.
type complaint struct {
	to     int
	issues []handoff.Issue
}

// gate checks the work, and has it reworked while it fails and rounds are left. Its rounds are counted
// over the whole run, also when a later gate sends work through it again.
func (x *execution) gate(ctx context.Context, index int) error {
	gate, state := x.Layers[index].Gate, &x.states[index]
	to := slices.IndexFunc(x.Layers, named(gate.ReworkTo))
	rounds, err := loop.Loop[struct{}]{
		Attempts: 1 + *gate.MaxRounds - state.reworks,
		Attempt: func(ctx context.Context, failed []loop.Round[struct{}]) (struct{}, error) {
			if len(failed) == 0 {
				return struct{}{}, nil // the layers before the gate have just made the first attempt
			}
			state.reworks++
			x.rounds++
			return struct{}{}, x.runLayers(ctx, to, index, &complaint{to, failed[len(failed)-1].Verdict.Issues})
		},
		Check: func(ctx context.Context, _ int, _ *struct{}) (handoff.Verdict, error) {
			found, err := x.check(ctx, index)
			if found.Outcome == handoff.Fail && !found.Rework {
				return handoff.Verdict{Outcome: handoff.Inconclusive}, err // nothing to act on; the work keeps its fail
			}
			if found.Outcome == handoff.Fail {
				state.rejected = append(state.rejected, *x.subject(index))
			}
			return found.Verdict, err
		},
	}.Run(ctx)
	if err != nil {
		return err
	}
	subject := x.subject(index)
	if rounds[len(rounds)-1].Verdict.Outcome == handoff.Fail {
		*subject = bestScored(state.rejected, index)
	} else if subject.verdicts[index].Outcome != handoff.Inconclusive {
		return nil
	}
	x.ending = append(x.ending, subject.verdicts[index])
	return errEnded
}

// bestScored returns the work that a layer scored highest, the latest of equals.
func bestScored(all []work, layer int) work {
	best := all[0]
	for _, other := range all[1:] {
		if scoreOf(other.verdicts[layer]) >= scoreOf(best.verdicts[layer]) {
			best = other
		}
	}
	return best
}

func scoreOf(verdict handoff.Verdict) float64 {
	if verdict.Score == nil {
		return -1
	}
	return *verdict.Score
}
