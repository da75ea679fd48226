// Package bench is `triad bench`: it replays a repository's own commits as delegations, and judges each
// result by the commit's tests.
//
// Execute goes back through the history (find.go) for commits whose tests make a task (task.go). It has each
// model try each task as a child run of team_delegate (trial.go), on a copy of the commit's parent in which
// the answer cannot be found (copy.go, installed.go). report.go sums the trials, with the help of statistics.go.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/git"
	"triad/engine/internal/project/manifest"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/change"
)

const defaultTasks = 10

// Plan is a bench as its run keeps it.
type Plan struct {
	// Root is the folder that the commands run from.
	Root        string   `json:"root"`
	Commands    []string `json:"commands"`
	FixCommands []string `json:"fixCommands,omitempty"`
	Models      []string `json:"models"`
	Wanted      int      `json:"wanted"`
	DryRun      bool     `json:"dryRun,omitempty"`
	// LeftOut says why some of the default models are not tried.
	LeftOut []string `json:"leftOut,omitempty"`
	// Head is where the search starts, even if the user has committed more before a resume.
	Head string `json:"head"`
	// Found is what a dry run had found, if the bench goes on from one.
	Found *Found `json:"found,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string {
	if p.DryRun {
		return "Find tasks for a bench in " + filepath.Base(p.Root)
	}
	return fmt.Sprintf("Bench of %s in %s", strings.Join(p.Models, ", "), filepath.Base(p.Root))
}

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string {
	if p.DryRun {
		return nil
	}
	return p.Models
}

// Prepare refuses what can be refused without running anything.
func Prepare(ctx context.Context, setup run.Setup, args *api.BenchArgs) (plan Plan, err error) {
	if !run.IsUser(ctx) {
		return plan, fault.New(fault.Guard, "only the user can start a bench, with `triad bench`")
	}
	prior, err := setup.Prior(args.Prior, api.BenchTool)
	if err != nil {
		return plan, err
	}
	if prior.ID == "" {
		plan, err = planSearch(ctx, setup, args)
	} else {
		err = cmp.Or(prior.Plan(&plan), prior.Step(&plan.Found, foundPlace))
	}
	if err != nil {
		return plan, err
	}
	plan.DryRun = args.DryRun
	plan.Models, err = chooseModels(setup.Config, args.Models)
	if err == nil && !plan.DryRun {
		err = setup.Config.Ready()
	}
	confinement := sandbox.Probe(ctx, change.SandboxOptions(setup))
	if err := cmp.Or(err, confinement.Err()); err != nil {
		return plan, err
	}
	err = plan.leaveOutExposed(setup.Config, confinement, len(args.Models) > 0)
	return plan, err
}

// leaveOutExposed keeps every model that could read the answer out of the bench. It refuses where the user has named
// that model, or the bench cannot do without it.
func (p *Plan) leaveOutExposed(cfg *config.Config, confinement sandbox.Report, named bool) error {
	worker, _ := team.Named(cfg, "worker") // a built-in role
	verifier := cmp.Or(worker.VerifierID, team.DefaultVerifier(cfg, worker.ModelID))
	if why := whyExposed(cfg, verifier, confinement); why != "" {
		return fault.New(fault.Argument, "the verifier %s; give the worker role another verifierModelId", why)
	}
	var kept []string
	p.LeftOut = nil
	for _, id := range p.Models {
		if why := whyExposed(cfg, id, confinement); why != "" {
			p.LeftOut = append(p.LeftOut, why)
		} else {
			kept = append(kept, id)
		}
	}
	if len(p.LeftOut) > 0 && (named || len(kept) == 0) {
		return fault.New(fault.Argument, "%s; choose other models with --model", p.LeftOut[0])
	}
	p.Models = kept
	return nil
}

func planSearch(ctx context.Context, setup run.Setup, args *api.BenchArgs) (Plan, error) {
	plan := Plan{Root: setup.Workspace.Root, Commands: args.Commands, Wanted: cmp.Or(args.Tasks, defaultTasks)}
	if project := setup.Project; len(plan.Commands) == 0 && len(project.Commands) > 0 {
		plan.Root, plan.Commands = project.Folder, project.Commands
	}
	if plan.Root == setup.Project.Folder {
		plan.FixCommands = setup.Project.FixCommands
	}
	history, err := git.OpenHistory(ctx, plan.Root)
	if err != nil {
		return plan, err
	}
	plan.Head = history.Head
	if len(plan.Commands) == 0 {
		plan.Commands = manifest.Suggest(plan.Root)
	}
	if len(plan.Commands) == 0 {
		return plan, fault.New(fault.Argument, "triad cannot tell how the tests of %s are run; give --command",
			plan.Root)
	}
	return plan, nil
}

// chooseModels defaults to the worker's model, the main model, and those of the other roles and the layers.
func chooseModels(cfg *config.Config, named []string) (ids []string, _ error) {
	if len(named) == 0 {
		worker, _ := team.Named(cfg, "worker") // a built-in role
		named = []string{worker.ModelID, cfg.Settings.MainModelID}
		for _, role := range team.All(cfg) {
			named = append(named, role.ModelID, role.FallbackID, role.VerifierID)
		}
		for _, layer := range cfg.Layers {
			named = append(named, layer.ModelIDs()...)
		}
	}
	for _, id := range named {
		if id == "" {
			continue
		}
		target, err := cfg.Target(strings.TrimSpace(id))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, target.ID) {
			ids = append(ids, target.ID)
		}
	}
	return ids, nil
}
