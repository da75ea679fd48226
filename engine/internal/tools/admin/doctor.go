package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
)

const (
	probePrompt = "Reply with the single word OK."
	// probeTokens is room for a word and a little reasoning. A reply that is cut off still shows that the
	// model answers.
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
	scope.Config.Settings.Sandbox = scope.Config.Project(".").Sandbox
	result := &api.DoctorResult{Verifier: team.WhoVerifies(scope.Config),
		Sandbox: api.Sandbox(sandbox.Probe(ctx, change.SandboxOptions(scope.Setup)))}
	warnOfSetUp(ctx, scope, plan.Models)
	var errs []error
	result.Models, errs = run.Each(len(plan.Models), func(i int) (api.ModelHealth, error) {
		return probe(ctx, scope.At(plan.Models[i]), plan.Models[i])
	})
	return result, errors.Join(scope.Config.Ready(), run.First(errs))
}

// probe returns an error only for what is not the model's doing: a cap, a cancellation or the journal.
func probe(ctx context.Context, scope run.Scope, id string) (api.ModelHealth, error) {
	box := scope.Open(run.Label{Kind: "doctor", Name: id, Model: id})
	started := time.Now()
	request := adapters.Request{Messages: []adapters.Message{{Role: adapters.User, Text: probePrompt}},
		MaxTokens: probeTokens}
	target, _ := scope.Config.Target(id) // an unknown model fails the call below
	if target.MaxTokens > 0 {
		request.MaxTokens = min(probeTokens, target.MaxTokens)
	}
	answer, err := box.Ask(ctx, dispatch.Call{ModelID: id, Request: request, Probe: true})
	health := api.ModelHealth{
		ID: id, OK: err == nil, Protocol: string(target.Protocol), Ms: answer.Ms,
		Degraded: append([]string{}, answer.Degraded...), Reply: clip.Middle(strings.TrimSpace(answer.Message.Text),
			replyShown),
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

// noticeBefore is how long ahead the doctor tells of a model's retirement.
const noticeBefore = 30 * 24 * time.Hour

// warnOfSetUp tells of what a model's answer does not show. None of it is paid for, so none is journaled.
func warnOfSetUp(ctx context.Context, scope run.Scope, ids []string) {
	if onNetwork(scope.Home) {
		scope.Warn("%s is on a network file system, where SQLite cannot keep the ledger safe; "+
			"set TRIAD_HOME to a folder on a local disk", scope.Home)
	}
	var targets, endpoints []config.Target
	listOf := map[string]int{}
	for _, id := range ids {
		target, err := scope.Config.Target(id)
		if err != nil {
			continue // its probe says so
		}
		if _, seen := listOf[target.EndpointID]; !seen {
			listOf[target.EndpointID] = len(endpoints)
			endpoints = append(endpoints, target)
		}
		targets = append(targets, target)
	}
	// Many servers have no list, so a failure to get one is no finding.
	lists, _ := run.Each(len(endpoints),
		func(i int) ([]adapters.Listed, error) { return dispatch.List(ctx, scope.Configs, endpoints[i]) })
	for _, target := range targets {
		if listed := lists[listOf[target.EndpointID]]; len(listed) > 0 && !dispatch.IsListed(listed, target.Name) {
			scope.Warn("model %q: %s is missing from the list of endpoint %q; `triad models %[3]s` shows what it has",
				target.ID, target.Name, target.EndpointID)
		}
		if notice := retirementNotice(target, time.Now()); notice != "" {
			scope.Warn("%s", notice)
		}
	}
}

func retirementNotice(target config.Target, now time.Time) string {
	day := catalog.Retirement(target.Endpoint.Vendor, target.Name)
	retires, err := time.Parse(time.DateOnly, day)
	switch {
	case err != nil || retires.Sub(now) > noticeBefore:
		return ""
	case retires.After(now):
		return fmt.Sprintf("model %q: %s will be retired on %s; choose another before then", target.ID, target.Name,
			day)
	}
	return fmt.Sprintf("model %q: %s is past its retirement date, %s, so it may stop or be served by another model "+
		"at another price; choose another", target.ID, target.Name, day)
}
