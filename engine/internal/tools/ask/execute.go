package ask

import (
	"cmp"
	"context"
	_ "embed" // for the prompts

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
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
	answers := make([]api.Answer, len(plan.Models))
	turns, err := run.Round{
		Label: run.Label{Kind: "ask", Name: "ask"}, Models: plan.Models, Seats: "ask",
		Ask: func(_ *run.Quorum, box run.Scope, i int, turn *run.Turn) error {
			return a.ask(ctx, box, turn, &answers[i])
		},
	}.Run(scope)
	steps, ledgerErr := run.Steps(scope, turns)
	for i, step := range steps {
		answers[i].Model, answers[i].Spend = plan.Models[i], step.Spend
	}
	err = cmp.Or(err, ledgerErr)
	if err == nil {
		_, err = run.Once(scope.At(explore.RecapPlace), func() (explore.Recap, error) {
			return explore.Recap{
				Prior: plan.Prior, Length: plan.Before + 1, Asked: a.asked,
				Models: plan.Models, Explore: plan.Explore, Revision: plan.Revision,
			}, nil
		})
	}
	return &api.AskResult{Answers: answers[:len(steps)]}, err
}

// ask gets one model's answer. Nothing is built on the answers, so a resume asks an absent model again.
func (a asking) ask(ctx context.Context, box run.Scope, turn *run.Turn, answer *api.Answer) error {
	result, err := a.converse(ctx, box, turn.Model)
	answer.Text = result.Output
	switch {
	case err != nil:
		answer.Text, answer.Error = "", err.Error() // the text was said on the way, beside a call
	case result.StopReason == agent.CutOff:
		answer.Error = "the answer was cut off at the output limit; ask for less, or raise the model's maxTokens"
	case result.StopReason == agent.ContextFull:
		answer.Error = "the question and its files do not fit the model's context; give fewer files, or use explore"
	case result.StopReason != agent.Completed:
		answer.Error = "the model gave no answer (" + result.StopReason + ")"
	case result.PartlySeen:
		a.scope.Warn("model %q saw only a part of the question and its files", turn.Model)
	}
	if result.NoTools {
		a.scope.Warn("model %q cannot call tools, so it answered without exploring", turn.Model)
	}
	turn.Status, turn.Detail = "answered", api.BoxDetail{Text: answer.Text, Error: answer.Error}
	if answer.Error != "" {
		turn.Status = "failed"
	}
	if dispatch.IsProviderError(err) || fault.KindOf(err) == fault.Config { // such as a missing key
		return run.Absent(err)
	}
	return err
}

// converse goes on in the model's own conversation if there is one, and keeps it for the next question.
func (a asking) converse(ctx context.Context, place run.Scope, modelID string) (agent.Result, error) {
	thread, missed, err := a.chain.thread(modelID)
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
	afresh := prompt.Paragraphs(a.chain.retold(modelID), asked)
	job := thread.Job(modelID, afresh, prompt.Paragraphs(missed.retold(modelID), asked))
	result, err := a.files.Run(ctx, place, job, nil)
	if err != nil {
		return result, err
	}
	thread = explore.ThreadOf(job, result)
	thread.Explore = a.Explore
	return result, thread.Keep(a.scope)
}
