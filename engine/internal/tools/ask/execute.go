package ask

import (
	"cmp"
	"context"
	_ "embed" // for the prompts
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
)

//go:embed prompts.tmpl
var promptsText string

var prompts = prompt.New(promptsText)

// asking is a plan being carried out.
type asking struct {
	Plan
	scope run.Scope
	chain chain
	files explore.Files
	// asked is the question with its files.
	asked string
}

// Execute asks every model side by side. The run stops, and can be resumed, only if no model could be
// had, or for a reason that is no model's own, such as a cap.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.AskResult, error) {
	for _, warning := range plan.Warnings {
		scope.Warn("%s", warning)
	}
	earlier, err := loadChain(scope.Setup, plan.Prior)
	if err != nil {
		return &api.AskResult{Answers: []api.Answer{}}, err
	}
	a := asking{
		Plan: plan, scope: scope, chain: earlier, files: explore.FilesAt(scope.Setup, plan.Revision),
		asked: prompt.Paragraphs(wording.Tagged("files", review.Show(plan.Files)), plan.Question),
	}
	answers, errs := run.Each(len(plan.Models), func(i int) (api.Answer, error) { return a.ask(ctx, scope.At("ask", i), plan.Models[i]) })
	ledger, ledgerErr := scope.Ledger()
	for i := range answers {
		answers[i].Model, answers[i].Spend = plan.Models[i], ledger.Under(scope.At("ask", i).Key)
		if errs[i] != nil {
			answers[i].Error = errs[i].Error()
		}
	}
	if err = cmp.Or(stopping(errs), ledgerErr); err == nil {
		_, err = run.Once(scope.At(explore.RecapPlace), func() (explore.Recap, error) {
			return explore.Recap{Prior: plan.Prior, Length: plan.Before + 1, Asked: a.asked, Models: plan.Models, Explore: plan.Explore, Revision: plan.Revision}, nil
		})
	}
	return &api.AskResult{Answers: answers}, err
}

// stopping returns the error that stops the run, if any does.
func stopping(errs []error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil && !review.IsUnavailable(err) }); i >= 0 {
		return errs[i]
	}
	if slices.ContainsFunc(errs, func(err error) bool { return err == nil }) {
		return nil
	}
	return errs[0]
}

// ask gets one model's answer, in a box of its own.
func (a asking) ask(ctx context.Context, place run.Scope, modelID string) (api.Answer, error) {
	box := place.Open(run.Label{Kind: "ask", Name: "ask", Model: modelID})
	result, err := a.converse(ctx, box.Scope, modelID)
	answer, status := api.Answer{Text: result.Output}, "answered"
	switch {
	case err != nil:
		answer.Text = "" // it was said on the way, beside a call
	case result.StopReason == agent.CutOff:
		answer.Error, status = "the answer was cut off at the output limit; ask for less, or raise the model's maxTokens", "failed"
	case result.StopReason == agent.ContextFull:
		answer.Error, status = "the question and its files do not fit the model's context; give fewer files, or use explore", "failed"
	case result.StopReason != agent.Completed:
		answer.Error, status = "the model gave no answer ("+result.StopReason+")", "failed"
	case result.PartlySeen:
		a.scope.Warn("model %q saw only a part of the question and its files", modelID)
	}
	if result.NoTools {
		a.scope.Warn("model %q cannot call tools, so it answered without exploring", modelID)
	}
	box.Close(status, api.BoxDetail{Text: answer.Text, Error: answer.Error}, err)
	return answer, err
}

// converse goes on in the model's own conversation if there is one, and keeps it for the next question.
func (a asking) converse(ctx context.Context, place run.Scope, modelID string) (agent.Result, error) {
	thread, missed, err := a.chain.thread(a.scope.Setup, modelID)
	if err != nil {
		return agent.Result{}, err
	}
	// Other tools make another prefix, so nothing is gained by going on.
	if thread.Conversation == nil || thread.Explore != a.Explore {
		thread = explore.Thread{System: prompts.FillPart("system", nil), MaxSteps: a.MaxSteps}
		if a.Explore {
			thread.Tools = explore.ReadingTools()
		}
	}
	asked := a.asked
	if len(a.chain) > 0 && a.chain[0].review != nil {
		asked = prompt.Paragraphs(prompts.FillPart("after-review", nil), asked)
	}
	job := thread.Job(modelID, prompt.Paragraphs(a.chain.retold(modelID), asked), prompt.Paragraphs(missed.retold(modelID), asked))
	result, err := a.files.Run(ctx, place, job, nil)
	if err != nil {
		return result, err
	}
	thread = explore.ThreadOf(job, result)
	thread.Explore = a.Explore
	return result, thread.Keep(a.scope)
}
