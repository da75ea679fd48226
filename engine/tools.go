package engine

import (
	"context"

	"triad/engine/api"
	"triad/engine/internal/args"
	"triad/engine/internal/runs/runner"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/tools/admin"
	"triad/engine/internal/tools/ask"
	"triad/engine/internal/tools/bench"
	"triad/engine/internal/tools/delegate"
	"triad/engine/internal/tools/orchestrate"
	"triad/engine/internal/tools/pipeline"
	"triad/engine/internal/tools/reviewtool"
)

// runTools are the tools that start a run. The first function of each says whether a call involves files.
func runTools() map[string]runner.Tool {
	pipelineUsesFiles := func(a *api.PipelineArgs) bool { return len(a.Files) > 0 || a.OutputFile != "" }
	return map[string]runner.Tool{
		"tri_run":       runner.Define(pipelineUsesFiles, pipeline.Prepare, pipeline.Execute),
		"tri_review":    runner.Define(reviewtool.UsesFiles, reviewtool.Prepare, reviewtool.Execute),
		"tri_ask":       runner.Define(ask.UsesFiles, ask.Prepare, ask.Execute),
		"tri_doctor":    runner.Define(never[api.DoctorArgs], admin.PrepareDoctor, admin.Doctor),
		"team_delegate": runner.Define(always[api.DelegateArgs], delegate.Prepare, delegate.Execute).AsAgent(),
		"agent_delegate": runner.Define(
			orchestrate.SingleUsesFiles, orchestrate.PrepareSingle, orchestrate.Execute).AsAgent(),
		"agent_orchestrate": runner.Define(orchestrate.UsesFiles, orchestrate.Prepare, orchestrate.Execute).AsAgent(),
		api.BenchTool:       runner.Define(always[api.BenchArgs], bench.Prepare, bench.Execute).AsAgent().AsUntimed(),
	}
}

func always[A any](*A) bool { return true }

func never[A any](*A) bool { return false }

// directTool answers without starting a run.
type directTool func(context.Context, *call) (any, error)

func directTools() map[string]directTool {
	return map[string]directTool{
		"tri_job": direct(job),
		"tri_config": direct(func(ctx context.Context, c *call, a *api.ConfigArgs) (any, error) {
			return admin.Configure(ctx, c.runner.Configs, a, c.AsUser)
		}),
		"team_roles": direct(func(_ context.Context, c *call, _ *struct{}) (any, error) {
			cfg, err := c.agentConfig()
			if err != nil {
				return nil, err
			}
			return delegate.Roles(cfg)
		}),
		"agent_role_models": direct(func(ctx context.Context, c *call, _ *struct{}) (any, error) {
			cfg, err := c.agentConfig()
			if err != nil {
				return nil, err
			}
			return admin.RoleModels(ctx, c.runner.Configs, cfg)
		}),
		"agent_delegation_route": direct(func(_ context.Context, c *call, a *api.RouteArgs) (any, error) {
			_, err := c.agentConfig()
			return orchestrate.Route(a), err
		}),
	}
}

func direct[A any](handle func(context.Context, *call, *A) (any, error)) directTool {
	return func(ctx context.Context, c *call) (any, error) {
		arguments, err := args.Decode[A](c.Arguments)
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, arguments)
	}
}

// agentConfig returns the config unless the agent tools are off. The user may look at them even then.
func (c *call) agentConfig() (*config.Config, error) {
	cfg, err := c.runner.Configs.Load()
	if err == nil && !cfg.Settings.Agents && !c.AsUser {
		return nil, c.runner.AgentsOff()
	}
	return cfg, err
}
