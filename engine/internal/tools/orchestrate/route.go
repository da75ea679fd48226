package orchestrate

import (
	"cmp"

	"triad/engine/api"
)

const (
	routeRoot     = "root"
	routeDelegate = "delegate"
)

// Route says whether the manager should do a task itself. The first rule that matches decides.
func Route(args *api.RouteArgs) api.Route {
	substantial := args.Effort == "substantial"
	complexity := "simple"
	if substantial || *args.ScopeCount > 1 {
		complexity = "moderate"
	}
	to := func(route, reason string) api.Route {
		return api.Route{
			Route: route, Reason: reason, Complexity: cmp.Or(args.Complexity, complexity), ManagerOwnsDecisions: true,
		}
	}
	switch {
	case args.Complexity == "complex":
		return to(routeRoot, "complex work needs the manager's judgement; split it into bounded parts first")
	case args.TaskKind == "decision":
		return to(routeRoot, "decisions stay with the manager")
	case args.Risk == "high":
		return to(routeRoot, "high-risk work stays with the manager")
	case args.ExplicitRequest:
		return to(routeDelegate, "the user asked for delegation")
	case args.NeedsIndependentCheck:
		return to(routeDelegate, "the work needs an independent check")
	case args.Bounded && substantial && args.TaskKind != "conversation":
		return to(routeDelegate, "the work is bounded, and large enough to repay a handoff")
	case *args.ScopeCount > 1:
		return to(routeDelegate, "the work has several scopes")
	}
	return to(routeRoot, "a handoff would cost more than the work")
}
