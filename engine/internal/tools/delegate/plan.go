// Package delegate is team_delegate: one role works on a bounded job, and commands and a verifier
// show whether the work is right.
package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
)

const (
	defaultRole       = "worker"
	defaultAcceptance = "the task is done and the commands pass"
)

// Plan is a delegation as its run keeps it.
type Plan struct {
	Role team.Role `json:"Role"`
	// Model is the one that the caller put in the role's place, if any.
	Model      string `json:"model,omitempty"`
	Task       string `json:"Task"`
	Acceptance string `json:"Acceptance"`
	Context    string `json:"Context"`
	// Files exist or are named, and Patterns also allow new ones.
	Files    []string `json:"Files"`
	Patterns []string `json:"patterns,omitempty"`
	change.Testing
	Retries    int `json:"Retries"`
	Candidates int `json:"Candidates"`
	MaxSteps   int `json:"MaxSteps"`
	// Shell says that the worker may run commands of its own, since the sandbox keeps all its promises.
	Shell bool `json:"shell,omitempty"`
	// Apply says that accepted work is applied by itself.
	Apply    bool     `json:"Apply"`
	Prior    Prior    `json:"prior,omitzero"`
	Warnings []string `json:"Warnings"`
	// Tasks make the plan a batch, of which Parallel work at once.
	Tasks    []Task `json:"tasks,omitempty"`
	Parallel int    `json:"parallel,omitempty"`
	// Share is set for one task of a batch.
	Share *Share `json:"share,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string { return p.Task }

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string {
	if p.Role.VerifierID == "" {
		return p.Role.ModelIDs()
	}
	return append(p.Role.ModelIDs(), p.Role.VerifierID)
}

// Prepare refuses what can be refused without running anything.
func Prepare(ctx context.Context, setup run.Setup, args *api.DelegateArgs) (plan Plan, err error) {
	earlier, prior, err := loadPrior(setup, args.Prior)
	if err != nil {
		return plan, err
	}
	role, err := team.Named(setup.Config, cmp.Or(strings.TrimSpace(args.Role), earlier.Role.Name, defaultRole))
	if err != nil {
		return plan, err
	}
	if !role.Edits() {
		if err := prior.carried.CheckNothingToRedo(); err != nil {
			return plan, err
		}
		// Such a role would be refused for these, and a call cannot take them away.
		earlier.FixCommands, earlier.Candidates = nil, 0
	}
	plan = Plan{
		Role:       role,
		Task:       args.Task,
		Acceptance: cmp.Or(strings.TrimSpace(args.Acceptance), earlier.Acceptance, defaultAcceptance),
		Context:    cmp.Or(args.Context, earlier.Context),
		Prior:      prior,
		Retries:    setup.Config.Settings.QualityRetries,
		Candidates: cmp.Or(args.Candidates, earlier.Candidates),
		MaxSteps:   setup.Config.Settings.MaxSteps,
	}
	if err := setup.Config.Ready(); err != nil {
		return plan, err
	}
	plan.chooseCommands(setup, args, earlier.Testing)
	may, err := chooseFiles(ctx, setup, args.Files, earlier)
	if err != nil {
		return plan, err
	}
	plan.Files, plan.Patterns = may.Files, may.Patterns
	// Without a list, the caller has not said which files may change, so it must see the patch first.
	// Nor does a question to a role that only reads put the prior's patch into the workspace.
	plan.Apply = args.Apply != api.ApplyNever && !may.IsEmpty() && !prior.Unlisted && role.Edits()
	plan.Warnings = append(plan.Warnings, prior.carried.Warnings()...)
	plan.holdBackOtherFiles()
	if role.Edits() && slices.Contains(role.Tools, "shell") {
		plan.Shell = sandbox.Probe(ctx, change.SandboxOptions(setup)).KeepsAllPromises()
	}
	if err := plan.chooseModels(setup, args.Model, earlier.Model); err != nil {
		return plan, err
	}
	if share, isTask := setup.Given.(*Share); isTask {
		plan.takeShare(share)
	}
	if len(args.Tasks) > 0 {
		err := plan.planTasks(ctx, setup, args)
		return plan, err
	}
	return plan, plan.check(ctx, setup)
}

// chooseFiles lets a person hand over the whole workspace however large it is, and a follow-up keep it.
func chooseFiles(ctx context.Context, setup run.Setup, given []string, earlier Plan) (workspace.Writable, error) {
	names := listOr(given, slices.Concat(earlier.listed().Named(), earlier.Patterns))
	may, err := change.Files(ctx, setup, "files", names)
	if fault.KindOf(err) == fault.Limit && (run.IsUser(ctx) || len(given) == 0) {
		if all, _ := setup.Workspace.Select(names); all.String() == "**" {
			return all, nil
		}
	}
	return may, err
}

// holdBackOtherFiles keeps a follow-up from writing outside its own list. The caller may have narrowed
// that because of what the prior run did to the other files, which the worker now cannot take back.
func (p *Plan) holdBackOtherFiles() {
	others := slices.DeleteFunc(p.Prior.Change.Changes.Paths(), p.listed().Allows)
	if p.Apply && len(others) > 0 {
		p.Apply = false
		const warning = "the patch is not applied by itself, " +
			"as the prior run's part of it changes files that this call does not list: %.500s"
		p.Warnings = append(p.Warnings, fmt.Sprintf(warning, strings.Join(others, ", ")))
	}
}

func listOr(given, inherited []string) []string {
	if len(given) > 0 {
		return given
	}
	return inherited
}

// chooseCommands takes the call's own, else the prior's, else the project's.
func (p *Plan) chooseCommands(setup run.Setup, args *api.DelegateArgs, earlier change.Testing) {
	p.Testing = change.Testing{
		Commands: listOr(args.Commands, earlier.Commands), FixCommands: listOr(args.FixCommands, earlier.FixCommands),
		KnownFailures: listOr(args.KnownFailures, earlier.KnownFailures),
	}
	if len(args.Commands) == 0 {
		p.Folder = earlier.Folder
	}
	if p.Role.Edits() {
		p.Testing, p.Warnings = p.OrProjects(setup)
	}
}

// chooseModels lets a follow-up go on with the model whose conversation it is.
func (p *Plan) chooseModels(setup run.Setup, given, inherited string) error {
	p.Model = cmp.Or(strings.TrimSpace(given), inherited)
	modelID := p.Model
	if author := p.Prior.Change.AuthorID; author != "" && author == p.Role.FallbackID {
		modelID = cmp.Or(strings.TrimSpace(given), author)
	}
	if modelID != "" {
		target, err := setup.Config.Target(modelID)
		if err != nil {
			return fault.New(fault.Argument, "model: %w", err)
		}
		p.Role.ModelID = target.ID
	}
	if p.Role.FallbackID == p.Role.ModelID {
		p.Role.FallbackID = ""
	}
	p.dropUnfitFallback(setup)
	return nil
}

// check refuses a plan that its role or this machine cannot carry out.
func (p Plan) check(ctx context.Context, setup run.Setup) error {
	switch {
	case p.Candidates > 1 && len(p.Commands) == 0:
		return fault.New(fault.Argument, "candidates needs commands, which choose among them")
	case p.Candidates > 1 && !p.Role.Edits():
		return fault.New(fault.Argument,
			"candidates needs a role that changes files: commands cannot choose among the answers of the %s",
			p.Role.Name)
	case len(p.FixCommands) > 0 && !p.Role.Edits():
		return fault.New(fault.Argument,
			"fixCommands needs a role that changes files, and the %s does not", p.Role.Name)
	}
	if err := agent.Fit(setup, p.job(setup)); err != nil {
		return err
	}
	return p.Check(ctx, setup)
}

// dropUnfitFallback leaves out a fallback that would be refused only after the other attempts were paid for.
func (p *Plan) dropUnfitFallback(setup run.Setup) {
	job := p.job(setup)
	job.ModelID = p.Role.FallbackID
	if job.ModelID == "" {
		return
	}
	if err := agent.Fit(setup, job); err != nil {
		p.Role.FallbackID = ""
		p.Warnings = append(p.Warnings, "the role's fallback is left out: "+err.Error())
	}
}

func (p Plan) listed() workspace.Writable {
	return workspace.Writable{Files: p.Files, Patterns: p.Patterns}
}

// job is the worker without its brief.
func (p Plan) job(setup run.Setup) agent.Job {
	job := agent.Job{
		ModelID: p.Role.ModelID, System: p.Role.Prompt, Tools: p.Role.Tools, MaxSteps: p.MaxSteps,
		MustLook: !p.Role.Edits() && len(p.Role.Tools) > 0, Reviewer: p.Role.Name == "reviewer",
	}
	if p.Role.Edits() {
		job.May = p.listed()
		job.May.Any = job.May.IsEmpty()
	}
	if p.Shell {
		job.Shell = new(change.SandboxOptions(setup))
	}
	if slices.Contains(p.Role.Tools, "fetch") {
		job.Fetch = fetch.New(fetch.HostsIn(p.Task, p.Acceptance, p.Context), setup.Config.Settings.FetchHosts)
	}
	return job
}
