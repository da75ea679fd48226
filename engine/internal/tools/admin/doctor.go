package admin

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
)

const (
	probePrompt = "Reply with the single word OK."
	// probeTokens is room for a word and a little reasoning. A reply that is cut off still shows that the model answers.
	probeTokens = 256
	replyShown  = 200
)

// Checkup is the plan of tri_doctor. It is a run, because its requests cost money like any other.
type Checkup struct {
	Models []string `json:"models"`
}

// Title implements run.Plan.
func (c Checkup) Title() string { return "Check " + cmp.Or(strings.Join(c.Models, ", "), "the set-up") }

// ModelIDs implements run.Plan.
func (c Checkup) ModelIDs() []string { return c.Models }

// PrepareDoctor picks the model that was named, or all.
func PrepareDoctor(_ context.Context, setup run.Setup, args *api.DoctorArgs) (Checkup, error) {
	if name := strings.TrimSpace(args.Model); name != "" {
		return Checkup{[]string{name}}, nil
	}
	return allModels(setup), nil
}

func allModels(setup run.Setup) Checkup { return Checkup{modelIDs(setup.Config)} }

// Doctor asks each model for a word, side by side, and launches the sandbox.
func Doctor(ctx context.Context, scope run.Scope, plan Checkup) (*api.DoctorResult, error) {
	if len(plan.Models) == 0 {
		plan = allModels(scope.Setup) // resumed once there are some, it must not report health with none asked
	}
	result := &api.DoctorResult{Verifier: team.WhoVerifies(scope.Config), Sandbox: api.Sandbox(sandbox.Probe(ctx, change.SandboxOptions(scope.Setup)))}
	warnOfSetUp(ctx, scope, plan.Models)
	var errs []error
	result.Models, errs = run.Each(len(plan.Models), func(i int) (api.ModelHealth, error) {
		return probe(ctx, scope.At(plan.Models[i]), plan.Models[i])
	})
	return result, errors.Join(scope.Config.Ready(), run.First(errs))
}

// probe returns an error only for what is not the model's doing: a cap, a cancellation or the journal.
func probe(ctx context.Context, scope run.Scope, id string) (api.ModelHealth, error) {
	box, started := scope.Open(run.Label{Kind: "doctor", Name: id, Model: id}), time.Now()
	request := adapters.Request{Messages: []adapters.Message{{Role: adapters.User, Text: probePrompt}}, MaxTokens: probeTokens}
	target, _ := scope.Config.Target(id) // an unknown model fails the call below
	if target.MaxTokens > 0 {
		request.MaxTokens = min(probeTokens, target.MaxTokens)
	}
	answer, err := box.Ask(ctx, dispatch.Call{ModelID: id, Request: request, Probe: true})
	health := api.ModelHealth{
		ID: id, OK: err == nil, Protocol: string(target.Protocol), Ms: answer.Ms,
		Degraded: append([]string{}, answer.Degraded...), Reply: clip.Middle(strings.TrimSpace(answer.Message.Text), replyShown),
	}
	if err == nil && answer.ModelID != target.ID {
		health.AnsweredBy = answer.ModelID
	}
	box.Close("ok", api.BoxDetail{Text: health.Reply}, err)
	if err != nil {
		health.Error, health.Ms = err.Error(), time.Since(started).Milliseconds()
	}
	if dispatch.IsProviderError(err) || fault.KindOf(err) == fault.Config {
		return health, nil
	}
	return health, err
}
