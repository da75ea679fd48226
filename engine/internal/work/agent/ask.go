package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
)

// The refusals that an agent works around.
var (
	errNoTools = errors.New("the model cannot call tools")
	errTooLong = errors.New("the request does not fit the model's context")
)

// ask takes the next turn. A refusal that changes the agent's course is journaled like an answer:
// asked again on a resume, the model might answer, and the turns after it would no longer fit.
func (a *agent) ask(ctx context.Context, request adapters.Request, before dispatch.Size) (dispatch.Answer, error) {
	a.turn++
	place := a.scope.At("turn", a.turn)
	var answer dispatch.Answer
	answered := errors.New("answered") // Once stores no error, and an answer is stored by Ask
	refusal, err := run.Once(place.At("refusal"), func() (_ adapters.ErrorKind, err error) {
		answer, err = place.AskWhole(ctx, dispatch.Call{
			ModelID: a.job.ModelID, FallbackID: a.job.FallbackID, Request: request,
			Reviewer: a.job.Reviewer, Before: before, Verbatim: true, Assign: a.assign,
		})
		a.outcome.CutText += answer.CutText
		switch kind := adapters.ErrorKind(fault.KindOf(err)); {
		case err == nil:
			return "", answered
		case kind == adapters.NoTools && len(request.Tools) > 0:
			return kind, a.job.fitWithoutTools()
		case kind == adapters.ContextLength:
			return kind, nil
		default:
			return "", err
		}
	})
	switch {
	case errors.Is(err, answered):
		if a.note(answer); answer.Launch != nil {
			return answer, cmp.Or(a.takeLaunch(ctx, answer), errLaunched)
		}
		return answer, nil
	case err != nil:
		return dispatch.Answer{}, err
	case refusal == adapters.NoTools:
		return dispatch.Answer{}, errNoTools
	default:
		return dispatch.Answer{}, errTooLong
	}
}

func (a *agent) note(answer dispatch.Answer) {
	a.outcome.Turns++
	a.outcome.Ms += answer.Ms
	a.outcome.ModelID = answer.ModelID
	a.outcome.FallbackFrom = cmp.Or(a.outcome.FallbackFrom, answer.FallbackFrom)
	if text := strings.TrimSpace(answer.Message.Text); text != "" {
		a.outcome.Output = a.redact(text)
	}
	// The fallback keeps the job: going back would wait out the outage again on every turn, and
	// lose the cache and the reasoning at each change of model.
	if answer.FallbackFrom != "" && a.job.FallbackID != "" {
		a.job.ModelID, a.job.FallbackID = a.job.FallbackID, a.job.ModelID
	}
}
