package admin

import (
	"context"
	"fmt"
	"time"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// noticeBefore is how long ahead the doctor tells of a model's retirement.
const noticeBefore = 30 * 24 * time.Hour

// warnOfSetUp tells of what a model's answer does not show. None of it is paid for, so none is journaled.
func warnOfSetUp(ctx context.Context, scope run.Scope, ids []string) {
	if onNetwork(scope.Home) {
		scope.Warn("%s is on a network file system, where SQLite cannot keep the ledger safe; set TRIAD_HOME to a folder on a local disk", scope.Home)
	}
	var targets, endpoints []config.Target
	listOf := map[string]int{}
	for _, id := range ids {
		target, err := scope.Config.Target(id)
		if err != nil {
			continue // its probe says so
		}
		if _, seen := listOf[target.EndpointID]; !seen {
			listOf[target.EndpointID], endpoints = len(endpoints), append(endpoints, target)
		}
		targets = append(targets, target)
	}
	// Many servers have no list, so a failure to get one is no finding.
	lists, _ := run.Each(len(endpoints), func(i int) ([]adapters.Listed, error) { return dispatch.List(ctx, scope.Configs, endpoints[i]) })
	for _, target := range targets {
		if listed := lists[listOf[target.EndpointID]]; len(listed) > 0 && !dispatch.IsListed(listed, target.Name) {
			scope.Warn("model %q: %s is missing from the list of endpoint %q; `triad models %[3]s` shows what it has", target.ID, target.Name, target.EndpointID)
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
		return fmt.Sprintf("model %q: %s will be retired on %s; choose another before then", target.ID, target.Name, day)
	}
	return fmt.Sprintf("model %q: %s is past its retirement date, %s, so it may stop or be served by another model at another price; choose another", target.ID, target.Name, day)
}
