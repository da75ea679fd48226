package review

import (
	"context"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// maxLookSteps is the most turns that a reviewer takes at one segment, unless the settings allow fewer.
const maxLookSteps = 12

// Look lets reviewers read the files around the work.
type Look struct {
	// Changes are laid over the run's workspace.
	Changes workspace.Changeset
}

// explore gets the opinion of a model that may look around first.
func (c Check) explore(ctx context.Context, place run.Scope, call dispatch.Call) opinion {
	steps, err := run.Once(place.At("steps"), func() (int, error) { return stepsFor(place.Setup, call.ModelID) })
	if err != nil {
		return opinion{err: err}
	}
	plain := withVerdictForm(call)
	if steps == 0 {
		return askVerdict(ctx, place, plain)
	}
	call.Request.Messages = withUserText(call.Request.Messages, wording.Text("look", nil))
	result, err := agent.Run(ctx, place, agent.Job{
		ModelID: call.ModelID, FallbackID: call.FallbackID, System: call.Request.System, Brief: withVerdictForm(call).Request.Messages[0].Text,
		Tools: []string{"read", "glob", "grep"}, Base: c.Look.Changes, MaxSteps: steps, Reviewer: true,
	})
	if err != nil {
		return opinion{err: err}
	}
	o := opinionIn(dispatch.Answer{
		Message: adapters.Message{Text: result.Output}, ModelID: result.ModelID, Truncated: result.StopReason == agent.CutOff, PartlySeen: result.PartlySeen,
	}, plain)
	if o.Outcome == handoff.Inconclusive {
		return o.repair(ctx, place, plain)
	}
	return o.final()
}

// stepsFor is the most turns that a model gets, or zero if it cannot call tools.
func stepsFor(setup run.Setup, modelID string) (int, error) {
	target, err := setup.Config.Target(modelID)
	if err != nil {
		return 0, err
	}
	if callsTools, err := setup.CallsTools(target); !callsTools {
		return 0, err
	}
	return min(maxLookSteps, setup.Config.Settings.MaxSteps), nil
}
