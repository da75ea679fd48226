package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// errEnded unwinds the layers and gates once going on would be of no use. The run is then done.
var errEnded = errors.New("the pipeline ended early")

// work is a text with the verdicts on exactly that text.
type work struct {
	text    string
	modelID string
	isPlan  bool
	// flaw says why the text can be no pass, whatever a check thinks of it.
	flaw string
	// verdicts are by the index of the checking layer, whose latest word counts.
	verdicts map[int]handoff.Verdict
}

func (w work) verdict() handoff.Verdict {
	var all []handoff.Verdict
	for _, layer := range slices.Sorted(maps.Keys(w.verdicts)) {
		all = append(all, w.verdicts[layer])
	}
	if w.flaw != "" {
		all = append(all, handoff.Verdict{Outcome: handoff.Inconclusive})
	}
	return review.Worst(all...)
}

// layerState is what a layer has done so far in the run.
type layerState struct {
	visits int
	// routed is the model that a route layer chose for it.
	routed string
	// reworks and rejected are those of its gate.
	reworks  int
	rejected []work
}

// execution is a pipeline under way. Layers run one after another, so it needs no lock.
type execution struct {
	Plan
	scope  run.Scope
	states []layerState

	// notes is the last text that is no draft: a plan, or what a route without choices wrote.
	draft, notes work
	// rivals are drafts that wait for the next check to pick one.
	rivals []work
	// plan, output and issues are what templates show.
	plan, output string
	issues       []handoff.Issue
	// ending is the verdict that stopped the pipeline, where that is not a verdict on the product.
	ending []handoff.Verdict

	rounds int
	turns  []run.Turn
	// after holds the boxes whose work the next one takes up.
	after []string
}

// Execute runs a pipeline, or resumes it. Beside an error, the result holds all that was finished.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.PipelineResult, error) {
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	x := &execution{Plan: plan, scope: scope, states: make([]layerState, len(plan.Layers))}
	err := x.runLayers(ctx, 0, len(plan.Layers), nil)
	if errors.Is(err, errEnded) {
		err = nil
	}
	product := x.subject(len(plan.Layers))
	file, keepErr := x.keep(*product, err == nil)
	steps, ledgerErr := run.Steps(scope, x.turns)
	err = cmp.Or(err, keepErr, ledgerErr)
	if err != nil {
		x.ending = append(x.ending, handoff.Verdict{Outcome: handoff.Inconclusive})
	}
	verdict := review.Worst(append(x.ending, product.verdict())...)
	return &api.PipelineResult{
		Verdict: verdict.Outcome, Score: verdict.Score, Issues: verdict.Issues,
		Rounds: x.rounds, Product: product.text, ProductFile: file, Steps: steps,
	}, err
}

// runLayers runs the layers from one index up to another. rework is nil unless a gate sent work back.
func (x *execution) runLayers(ctx context.Context, from, to int, rework *complaint) error {
	for i := from; i < to; i++ {
		var err error
		switch layer := x.Layers[i]; {
		case routes(layer):
			err = x.route(ctx, i)
		case writes(layer):
			err = x.write(ctx, i, rework)
		case layer.Gate != nil:
			err = x.gate(ctx, i)
		default:
			_, err = x.check(ctx, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// subject is the text that the layers before an index have made: the draft, if any of them drafts.
func (x *execution) subject(index int) *work {
	if slices.ContainsFunc(x.Layers[:index], config.Layer.Drafts) {
		return &x.draft
	}
	return &x.notes
}

// visit returns the place of a layer's next turn.
func (x *execution) visit(index int) run.Scope {
	x.states[index].visits++
	return x.scope.At("layer", x.Layers[index].ID, x.states[index].visits)
}

// round has the models that a layer asks now.
func (x *execution) round(index int) run.Round {
	layer := x.Layers[index]
	label := run.Label{Kind: layer.Kind, Name: layer.ID, After: x.after}
	round := run.Round{Label: label, Models: layer.ModelIDs(), Number: x.rounds}
	if routed := x.states[index].routed; routed != "" {
		round.Models = []string{routed}
	}
	return round
}

func (x *execution) record(turns ...run.Turn) {
	x.turns = append(x.turns, turns...)
	x.after = run.TurnKeys(turns)
}

// end stops the pipeline with nothing shown to be right.
func (x *execution) end() error {
	x.ending = append(x.ending, handoff.Verdict{Outcome: handoff.Inconclusive})
	return errEnded
}
