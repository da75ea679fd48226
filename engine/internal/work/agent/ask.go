package agent

import (
	"cmp"
	"context"
	"strings"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
)

// response is a model's answer, or a refusal that the agent works around: NoTools or ContextLength.
type response struct {
	dispatch.Answer
	refusal adapters.ErrorKind
}

// ask takes the next turn. A refusal that changes the agent's course is journaled like an answer:
// asked again on a resume, the model might answer, and the turns after it would no longer fit.
func (a *agent) ask(ctx context.Context, request adapters.Request, before dispatch.Size) (response, error) {
	a.turn++
	if err := a.recallUnfinished(); err != nil {
		return response{}, err
	}
	place := a.scope.At("turn", a.turn)
	_, refusedBefore, err := place.Owner.Step(place.At("refusal").Key)
	var got response
	if err == nil && !refusedBefore {
		got, err = a.send(ctx, place, request, before)
	}
	if err != nil {
		return response{}, err
	}
	if refusedBefore || got.refusal != "" {
		refusal, err := run.Once(place.At("refusal"), func() (adapters.ErrorKind, error) { return got.refusal, nil })
		return response{refusal: refusal}, err
	}
	a.note(got.Answer)
	return got, nil
}

func (a *agent) send(
	ctx context.Context, place run.Scope, request adapters.Request, before dispatch.Size,
) (response, error) {
	answer, err := place.AskWhole(ctx, dispatch.Call{
		ModelID: a.job.ModelID, FallbackID: a.job.FallbackID, Request: request,
		Reviewer: a.job.Reviewer, Before: before, Verbatim: true, Assign: a.assign,
	})
	a.outcome.CutText += answer.CutText
	kind := adapters.ErrorKind(fault.KindOf(err))
	switch {
	case kind == adapters.NoTools && len(request.Tools) > 0:
		return response{refusal: kind}, a.job.fitWithoutTools()
	case kind == adapters.ContextLength:
		return response{refusal: kind}, nil
	}
	return response{Answer: answer}, err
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
