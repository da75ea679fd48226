package orchestrate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/team"
	"triad/engine/internal/project/manifest"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/roles"
)

const workExample = `"prior":{"rootPlan":"…"},` +
	`"workTasks":[{"objective":"…","files":["src/a.go"]},{"objective":"…","files":["src/b.go"]}],` +
	`"testCommands":["go test ./..."]`

// assignStages gives each stage of the call its role and its items.
func (p *Plan) assignStages(ctx context.Context, setup run.Setup, args *api.OrchestrateArgs) error {
	names, err := stageNames(args, p.hasRootPlan())
	if err != nil {
		return err
	}
	p.chooseCommands(setup, args, names)
	for _, name := range names {
		role, _ := roles.ByStage(name)
		items, err := p.items(ctx, setup, name, args)
		if err != nil {
			return err
		}
		p.Stages = append(p.Stages, withPanel(setup.Config, Stage{Role: team.Of(setup.Config, role), Items: items}))
	}
	p.warnOfUnused(args, names)
	if p.Candidates > 1 && (!slices.Contains(names, implement) || !slices.Contains(names, test)) {
		return refuse(`"plan":["implement","test"],"candidates":2,`+workExample,
			"candidates needs the implement and test stages, since the commands choose among them")
	}
	return nil
}

// chooseCommands takes the project's commands for a call that makes or tests a change, and has none.
func (p *Plan) chooseCommands(setup run.Setup, args *api.OrchestrateArgs, names []string) {
	implements, tests := slices.Contains(names, implement), slices.Contains(names, test)
	worker, _ := roles.ByStage(implement)
	isVerified := slices.Contains(names, review) || team.Of(setup.Config, worker).VerifierID != ""
	// A verifier's pass alone must not accept a change that fails the call's commands.
	if tests || implements && isVerified {
		p.Commands = args.TestCommands
	}
	if tests && len(p.Commands) == 0 {
		p.Commands = args.TestTasks
	}
	if implements || tests {
		p.FixCommands, p.KnownFailures = args.FixCommands, []string(args.KnownFailures)
		testing, advice := p.OrProjects(setup)
		p.Testing = testing
		p.Warnings = append(p.Warnings, advice...)
	}
	if !implements {
		p.FixCommands = nil
	}
}

// warnOfUnused keeps a pass from being taken for one of work that the plan never did.
func (p *Plan) warnOfUnused(args *api.OrchestrateArgs, names []string) {
	given := map[string]int{
		vision:    len(args.VisionTargets),
		explore:   len(args.ExploreTargets),
		research:  len(args.ResearchQuestions),
		implement: len(args.WorkTasks) + len(args.FixCommands),
		test:      len(args.TestCommands) + len(args.TestTasks),
		review:    len(args.ReviewTasks),
		scribe:    len(args.ScribeTasks) + len(args.ScribeFiles),
	}
	if slices.Equal(p.Commands, args.TestCommands) {
		given[test] = len(args.TestTasks)
	}
	for _, role := range roles.All() {
		if given[role.Stage] > 0 && !slices.Contains(names, role.Stage) {
			warning := "the arguments for the " + role.Stage + " stage were not used, as the plan is "
			p.Warnings = append(p.Warnings, warning+render.JSON(names))
		}
	}
}

func (p Plan) hasRootPlan() bool {
	return !slices.Contains([]string{"", "null", "{}"}, strings.TrimSpace(p.rootPlanText()))
}

// rootPlanText is a string as it is, and an object as its JSON.
func (p Plan) rootPlanText() string {
	var text string
	if err := json.Unmarshal(p.Prior.RootPlan, &text); err == nil {
		return text
	}
	return string(p.Prior.RootPlan)
}

func stageNames(args *api.OrchestrateArgs, hasRootPlan bool) ([]string, error) {
	var names, order []string
	for _, name := range args.Plan {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	switch {
	case len(names) > 0:
	case hasRootPlan:
		names = []string{implement, test, review}
	default:
		names = []string{explore}
	}
	isVision := func(capability string) bool { return strings.EqualFold(capability, vision) }
	sees := len(args.VisionInputs) > 0 || slices.ContainsFunc(args.Capabilities, isVision)
	if sees && !slices.Contains(names, vision) {
		names = slices.Insert(names, 0, vision)
	}
	for _, role := range roles.All() {
		order = append(order, role.Stage)
	}
	mended := slices.DeleteFunc(slices.Clone(order), func(stage string) bool { return !slices.Contains(names, stage) })
	if slices.Equal(names, mended) {
		return names, nil
	}
	if len(mended) == 0 {
		mended = []string{explore}
	}
	return nil, refuse(`"plan":`+render.JSON(mended), "plan %s; the stages are %s, each at most once and in that order",
		flaw(names, order), strings.Join(order, ", "))
}

func flaw(names, order []string) string {
	for i, name := range names {
		if !slices.Contains(order, name) {
			return "has the unknown stage " + render.JSON(name[:min(len(name), 80)])
		}
		if slices.Contains(names[:i], name) {
			return "has the stage " + name + " repeated"
		}
	}
	return "has its stages out of order"
}

func (p *Plan) items(ctx context.Context, setup run.Setup, stage string, args *api.OrchestrateArgs) ([]Item, error) {
	switch stage {
	case implement:
		return p.workItems(ctx, setup, args.WorkTasks)
	case test:
		return p.testItems(setup, args)
	case scribe:
		files, err := exactFiles(ctx, setup, "scribeFiles", args.ScribeFiles)
		if err != nil {
			return nil, refuse(`"plan":["scribe"],"scribeFiles":["docs/usage.md"]`, "%v", err)
		}
		return itemsOf(args.ScribeTasks, Item{Files: files}), nil
	default:
		texts := map[string][]string{
			vision: args.VisionTargets, explore: args.ExploreTargets,
			research: args.ResearchQuestions, review: args.ReviewTasks,
		}
		return itemsOf(texts[stage], Item{}), nil
	}
}

// itemsOf makes one item of each text or, without any, one that stands for the whole task.
func itemsOf(texts []string, each Item) []Item {
	items := slices.Repeat([]Item{each}, max(len(texts), 1))
	for i, text := range texts {
		items[i].Text = text
	}
	return items
}

func (p *Plan) testItems(setup run.Setup, args *api.OrchestrateArgs) ([]Item, error) {
	if len(p.Commands) == 0 {
		example := manifest.Suggest(setup.Workspace.Root)
		if len(example) == 0 {
			example = []string{"go test ./..."}
		}
		return nil, refuse(`"testCommands":`+render.JSON(example),
			"the test stage needs testCommands; give them, or leave test out of plan")
	}
	if len(args.TestCommands) > 0 || len(args.TestTasks) == 0 {
		return itemsOf(args.TestTasks, Item{Commands: p.Commands}), nil
	}
	items := itemsOf(p.Commands, Item{})
	for i, command := range p.Commands {
		items[i].Commands = []string{command}
	}
	return items, nil
}

func (p *Plan) workItems(ctx context.Context, setup run.Setup, tasks []api.WorkTask) ([]Item, error) {
	argument := "workTasks"
	if len(tasks) == 0 {
		if !p.hasRootPlan() {
			return []Item{{}}, nil // the stage will ask for the root's decision, which may bring the files
		}
		var rootPlan api.WorkTask
		_ = json.Unmarshal(p.Prior.RootPlan, &rootPlan) // a string has no files
		tasks, argument = []api.WorkTask{{Files: rootPlan.Files}}, "prior.rootPlan.files"
	}
	var items []Item
	owners := map[string]int{}
	for i, task := range tasks {
		files, err := exactFiles(ctx, setup, argument, task.Files)
		if err != nil {
			return nil, refuse(workExample, "%v", err)
		}
		if len(files) == 0 {
			return nil, refuse(workExample, "the implement stage needs the exact files that each worker may change, "+
				"in workTasks or prior.rootPlan.files")
		}
		for _, file := range files {
			key := strings.ToLower(file) // some disks ignore letter case
			if owner, taken := owners[key]; taken && owner != i {
				return nil, refuse(workExample,
					"workTasks %d and %d share the file %s; give each file to one worker", owner+1, i+1, file)
			}
			owners[key] = i
		}
		items = append(items, Item{Text: task.Objective, Files: files})
	}
	return items, nil
}

// exactFiles takes no folders or globs, since each file must have one owner among the workers.
func exactFiles(ctx context.Context, setup run.Setup, argument string, names []string) ([]string, error) {
	selected, _ := setup.Workspace.Select(names) // change.Files reports any other problem
	if len(selected.Patterns) > 0 {
		return nil, fault.New(fault.Argument,
			"%s: %.200q is a glob or a folder; list each file by its exact path", argument, selected.Patterns[0])
	}
	may, err := change.Files(ctx, setup, argument, names)
	return may.Files, err
}
