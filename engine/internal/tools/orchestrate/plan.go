// Package orchestrate is agent_orchestrate and agent_delegate: roles work through a task in stages,
// each on the evidence of those before it, while the caller keeps the decisions.
package orchestrate

import (
	"context"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
)

// The stages, in their order.
const (
	vision    = "vision"
	explore   = "explore"
	research  = "research"
	implement = "implement"
	test      = "test"
	review    = "review"
	scribe    = "scribe"
)

// Plan is an orchestration as its run keeps it.
type Plan struct {
	Task   string  `json:"Task"`
	Stages []Stage `json:"Stages"`
	// Route is the verdict on `delegation`, if there was one.
	Route *api.Route `json:"Route"`
	// Prior has its reports whole, and Carried is the change that came with it.
	Prior   api.Handoff        `json:"Prior"`
	Carried change.SavedChange `json:"Carried"`
	// TakenOver are the stages that had passed in the run which this one resumes.
	TakenOver []api.StageRun `json:"TakenOver"`
	change.Testing
	VisionInputs VisionInputs `json:"Sights"`
	// Hosts are those that the call names, from which its agents may fetch.
	Hosts      []string       `json:"Hosts"`
	Channels   map[string]int `json:"Channels"`
	Retries    int            `json:"Retries"`
	Candidates int            `json:"Candidates"`
	MaxSteps   int            `json:"MaxSteps"`
	Apply      bool           `json:"Apply"`
	Warnings   []string       `json:"Warnings"`
	// ToRedo shows the workers what did not merge with the files.
	ToRedo string `json:"toRedo,omitempty"`

	// carried is set only while the plan is prepared.
	carried change.Carried
}

// Stage is one role with its items.
type Stage struct {
	Role  team.Role `json:"Role"`
	Items []Item    `json:"Items"`
	// Panel holds the models of a review stage that has several.
	Panel []string `json:"Panel,omitempty"`
}

// Item is one agent's share of a stage.
type Item struct {
	Text string `json:"text,omitempty"`
	// Files are those that the agent may change, and Commands those that decide a test item.
	Files    []string `json:"files,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string { return p.Task }

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() (ids []string) {
	for _, stage := range p.Stages {
		ids = slices.Concat(ids, stage.Role.ModelIDs(), stage.Panel)
	}
	return ids
}

func (p Plan) stage(name string) (Stage, bool) {
	i := slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Role.Stage == name })
	if i < 0 {
		return Stage{}, false
	}
	return p.Stages[i], true
}

// UsesFiles reports whether a call needs a workspace.
func UsesFiles(args *api.OrchestrateArgs) bool {
	if args.Delegation != nil && Route(args.Delegation).Route == routeRoot {
		return false
	}
	onlyLooks := args.Prior == nil && slices.Equal(args.Plan, []string{vision})
	return !onlyLooks || slices.ContainsFunc(slices.Concat(args.VisionInputs, args.VisionTargets), isImagePath)
}

// Prepare catches every refusal before the first model call or write.
func Prepare(ctx context.Context, setup run.Setup, args *api.OrchestrateArgs) (plan Plan, err error) {
	settings := setup.Config.Settings
	plan = Plan{
		Task: args.Task, Channels: args.ChannelConcurrency, Apply: args.Apply != api.ApplyNever,
		Retries: settings.QualityRetries, Candidates: args.Candidates, MaxSteps: settings.MaxSteps,
	}
	if args.Delegation != nil {
		plan.Route = new(Route(args.Delegation))
		if plan.Route.Route == routeRoot {
			return plan, nil
		}
	}
	if err := setup.Config.Ready(); err != nil {
		return plan, err
	}
	if err := plan.inherit(setup, args); err != nil {
		return plan, err
	}
	if err := plan.assignStages(ctx, setup, args); err != nil {
		return plan, err
	}
	texts := slices.Concat([]string{args.Task}, args.ResearchQuestions, args.VisionInputs, args.VisionTargets,
		args.Constraints, args.AcceptanceCriteria)
	plan.Hosts = fetch.HostsIn(texts...)
	if _, sees := plan.stage(vision); sees {
		plan.VisionInputs, err = readVisionInputs(setup, args, plan.fetcher(setup))
		if err != nil {
			return plan, err
		}
	}
	if args.ResumeFrom != "" {
		if err := plan.takeOver(setup, args.ResumeFrom); err != nil {
			return plan, err
		}
	}
	err = plan.check(ctx, setup)
	return plan, err
}

func (p Plan) fetcher(setup run.Setup) *fetch.Client {
	return fetch.New(p.Hosts, setup.Config.Settings.FetchHosts)
}

// check refuses a plan that this config or this machine cannot carry out.
func (p *Plan) check(ctx context.Context, setup run.Setup) error {
	if _, implements := p.stage(implement); !implements {
		if err := p.carried.CheckNothingToRedo(); err != nil {
			return err
		}
	}
	p.Warnings = append(p.Warnings, p.carried.Warnings()...)
	for endpoint := range p.Channels {
		if _, err := setup.Config.EndpointTarget(endpoint); err != nil {
			return refuse(`"channelConcurrency":{"ENDPOINT":2}`, "channelConcurrency: %v", err)
		}
	}
	for _, stage := range p.Stages {
		job := p.job(setup, stage.Role, stage.Items[0], p.Carried)
		if stage.Role.Stage == vision {
			job.Images = p.VisionInputs.placeholders()
		}
		if err := agent.Fit(setup, job); err != nil {
			return fault.New(fault.KindOf(err), "the %s: %w", stage.Role.Name, err)
		}
	}
	return p.Check(ctx, setup)
}

// refuse ends a refusal with a call that would be taken, given the arguments that mend it.
func refuse(mended, format string, args ...any) error {
	call := `{"task":"…",` + strings.ReplaceAll(mended, "%", "%%") + `}`
	return fault.New(fault.Argument, format+". A corrected call: "+call, args...)
}
