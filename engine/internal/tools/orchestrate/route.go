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
	rules := []struct {
		matches       bool
		route, reason string
	}{
		{args.Complexity == "complex", routeRoot, "complex work needs the manager's judgement; split it into bounded parts first"},
		{args.TaskKind == "decision", routeRoot, "decisions stay with the manager"},
		{args.Risk == "high", routeRoot, "high-risk work stays with the manager"},
		{args.ExplicitRequest, routeDelegate, "the user asked for delegation"},
		{args.NeedsIndependentCheck, routeDelegate, "the work needs an independent check"},
		{args.Bounded && substantial && args.TaskKind != "conversation", routeDelegate, "the work is bounded, and large enough to repay a handoff"},
		{*args.ScopeCount > 1, routeDelegate, "the work has several scopes"},
		{true, routeRoot, "a handoff would cost more than the work"},
	}
	complexity := "simple"
	if substantial || *args.ScopeCount > 1 {
		complexity = "moderate"
	}
	first := 0
	for !rules[first].matches {
		first++
	}
	return api.Route{Route: rules[first].route, Reason: rules[first].reason, Complexity: cmp.Or(args.Complexity, complexity), ManagerOwnsDecisions: true}
}
