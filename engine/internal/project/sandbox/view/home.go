package view

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox/policy"
)

// Furnish makes the folder that stands in for the home folder beside a copy, with links to
// the toolchains and caches, which tools look for under $HOME.
func Furnish(plan *policy.Plan, home string) error {
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	targets := maps.Clone(plan.Links)
	for _, rule := range plan.Rules {
		if rule.Access == policy.Shown || rule.Access == policy.Writable {
			targets[rule.Path] = rule.Path
		}
	}
	if plan.AccessTo(plan.Home) == policy.Shown {
		for _, path := range glob(plan.Home, "*") {
			targets[path] = path
		}
	}
	for path := range plan.Covers {
		targets[path] = path
	}
	var linked []string
	for _, path := range slices.Sorted(maps.Keys(targets)) {
		belowLink := slices.ContainsFunc(linked, func(link string) bool { return policy.Within(link, path) })
		if belowLink || path == plan.Home || !policy.Within(plan.Home, path) || plan.AccessTo(path) == policy.View {
			continue
		}
		place := home + strings.TrimPrefix(path, plan.Home)
		err := os.MkdirAll(filepath.Dir(place), 0o755)
		if cover, covered := plan.Covers[targets[path]]; covered {
			err = errors.Join(err, os.WriteFile(place, cover, 0o600))
		} else {
			err = errors.Join(err, os.Symlink(targets[path], place))
			linked = append(linked, path)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
