package orchestrate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/roles"
)

// SingleUsesFiles reports whether a call of agent_delegate needs a workspace.
func SingleUsesFiles(args *api.AgentArgs) bool {
	onlyLooks := strings.EqualFold(args.Role, "visioner") && len(args.Files) == 0
	return !onlyLooks || slices.ContainsFunc(args.VisionInputs, isImagePath)
}

// PrepareSingle plans agent_delegate: one stage, whose root plan is the task.
func PrepareSingle(ctx context.Context, setup run.Setup, args *api.AgentArgs) (Plan, error) {
	role, known := roles.ByName(strings.TrimSpace(args.Role))
	if !known {
		var names []string
		for _, role := range roles.All() {
			names = append(names, role.Name)
		}
		return Plan{}, refuse(`"role":"explorer"`,
			"unknown role %.80q; the roles are %s, and team_delegate takes your own",
			args.Role, strings.Join(names, ", "))
	}
	rootPlan, _ := json.Marshal(args.Task)
	staged := &api.OrchestrateArgs{
		Task: args.Task, Plan: []string{role.Stage}, Prior: &api.Handoff{RootPlan: rootPlan},
		VisionInputs: args.VisionInputs,
		Constraints:  args.Constraints, AcceptanceCriteria: args.AcceptanceCriteria, Apply: args.Apply,
	}
	if err := assign(ctx, setup, role, args, staged); err != nil {
		return Plan{}, err
	}
	plan, err := Prepare(ctx, setup, staged)
	if err != nil {
		return plan, err
	}
	if role.Stage == implement && len(args.Commands) > 0 {
		plan.Testing, plan.Warnings = change.Testing{Commands: args.Commands}.OrProjects(setup)
	}
	if len(args.Commands) > 0 && role.Stage != test && role.Stage != implement {
		const warning = "commands were not run: agent_delegate runs them for the worker and the tester only"
		plan.Warnings = append(plan.Warnings, warning)
	}
	return plan, err
}

// assign passes files and commands on as what they mean for the role.
func assign(
	ctx context.Context, setup run.Setup, role roles.Role, args *api.AgentArgs, staged *api.OrchestrateArgs,
) error {
	switch role.Stage {
	case implement, scribe:
		_, err := exactFiles(ctx, setup, "files", args.Files)
		if err == nil && len(args.Files) == 0 && role.Stage == implement {
			err = fault.New(fault.Argument, "a worker needs files: the exact paths that it may change")
		}
		if err != nil {
			return refuse(`"role":"`+role.Name+`","files":["src/a.go"]`, "%v", err)
		}
		if role.Stage == implement {
			staged.WorkTasks = []api.WorkTask{{Files: args.Files}}
		} else {
			staged.ScribeFiles = args.Files
		}
	case test:
		staged.TestCommands = args.Commands
		if len(args.Commands)+len(setup.Project.Commands) == 0 {
			return refuse(`"role":"tester","commands":["go test ./..."]`, "a tester needs commands")
		}
	case vision:
		staged.VisionInputs = slices.Concat(args.VisionInputs, args.Files)
	default:
		for _, name := range args.Files { // these are only looked at, so a folder or a pattern will do
			if _, err := setup.Workspace.Clean(name); fault.KindOf(err) == fault.Guard {
				return refuse(`"role":"`+role.Name+`","files":["src/a.go"]`, "files: %v", err)
			}
		}
		if len(args.Files) > 0 {
			focus := map[string][]string{role.Stage: {"Begin with these files: " + strings.Join(args.Files, ", ")}}
			staged.ExploreTargets = focus[explore]
			staged.ResearchQuestions = focus[research]
			staged.ReviewTasks = focus[review]
		}
	}
	return nil
}
