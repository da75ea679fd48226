// Package ask is tri_ask: one question to one or several models, side by side, with follow-ups.
package ask

import (
	"cmp"
	"context"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review"
)

// Plan is a call of tri_ask, with the files that it names.
type Plan struct {
	Question string         `json:"question"`
	Models   []string       `json:"models"`
	Files    []review.Piece `json:"files,omitempty"`
	Explore  bool           `json:"explore,omitempty"`
	MaxSteps int            `json:"maxSteps"`
	// Revision is that of the review which the chain began with, if it had one.
	Revision *git.Revision `json:"revision,omitempty"`
	// Prior is the run that this one follows up, and Before counts the earlier runs of the chain.
	Prior    string   `json:"prior,omitempty"`
	Before   int      `json:"before,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string { return p.Question }

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string { return p.Models }

// UsesFiles reports whether a call needs a workspace.
func UsesFiles(args *api.AskArgs) bool {
	return len(args.Files) > 0 || args.Explore != nil && *args.Explore
}

// Prepare checks a call of tri_ask and reads the files that it names.
func Prepare(ctx context.Context, setup run.Setup, args *api.AskArgs) (Plan, error) {
	if err := setup.Config.Ready(); err != nil {
		return Plan{}, err
	}
	plan := Plan{Question: review.Plain(setup, strings.TrimSpace(args.Question)), MaxSteps: explore.Steps(setup)}
	plan.Models = []string{setup.Config.Settings.MainModelID}
	if strings.TrimSpace(args.Prior) != "" {
		if err := plan.follow(setup, args.Prior); err != nil {
			return plan, err
		}
	}
	plan.Explore = *cmp.Or(args.Explore, &plan.Explore)
	if len(args.Models) > 0 {
		plan.Models = args.Models
	}
	var err error
	plan.Models, err = review.ModelIDs(setup.Config, "models", plan.Models)
	if err != nil {
		return plan, err
	}
	plan.Files, plan.Warnings, err = review.ReadContext(ctx, setup, args.Files)
	return plan, err
}

// follow takes the earlier run's models, and its view of the files.
func (p *Plan) follow(setup run.Setup, id string) error {
	earlier, err := loadExchange(setup, id)
	if err != nil {
		return err
	}
	p.Prior, p.Before, p.Explore = earlier.run.ID, earlier.Length, earlier.Explore
	if len(earlier.Models) > 0 {
		p.Models = earlier.Models
	}
	if earlier.run.CheckWorkspace() == nil {
		p.Revision = earlier.Revision
	}
	return run.CheckChain(p.Before + 1)
}
