// Package reviewtool is tri_review: it gathers a text, files or a git change, and puts it before the reviewers.
package reviewtool

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// Plan is a call of tri_review, with all that it is to read.
type Plan struct {
	Task string `json:"task,omitempty"`
	// Subject names the files or the git change.
	Subject string         `json:"subject,omitempty"`
	Layer   config.Layer   `json:"layer"`
	Work    []review.Piece `json:"work"`
	Skipped []api.Skipped  `json:"skipped,omitempty"`
	// Leaks are the secret files that the git change adds or edits.
	Leaks []string `json:"leaks,omitempty"`
	// Uncommitted says that the workspace has edits which the git change leaves out.
	Uncommitted bool     `json:"uncommitted,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`

	// Git and Files are the call's own, which a later review takes as its defaults.
	Git   string   `json:"git,omitempty"`
	Files []string `json:"files,omitempty"`
	// Background is what reviewers are told of a git change besides its diff.
	Background string `json:"background,omitempty"`
	// Revision is set when tools or commands are to see a git change's files.
	Revision *git.Revision `json:"revision,omitempty"`
	// Base is the commit before a git change, if there is one.
	Base     string   `json:"base,omitempty"`
	Explore  bool     `json:"explore,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// ByUser says that the user made the call, and so may run commands in any sandbox.
	ByUser bool `json:"byUser,omitempty"`

	// Earlier are the findings of `prior`, and Unchanged says that it reviewed the very same work.
	Earlier   []handoff.Issue `json:"earlier,omitempty"`
	Unchanged bool            `json:"unchanged,omitempty"`
	// Before counts the earlier runs of the chain.
	Before int `json:"before,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string {
	if title := cmp.Or(p.Task, p.Subject); title != "" {
		return title
	}
	return p.Work[0].Text
}

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string {
	if p.Layer.FallbackModelID == "" {
		return p.Layer.ModelIDs()
	}
	return append(slices.Clone(p.Layer.ModelIDs()), p.Layer.FallbackModelID)
}

// UsesFiles reports whether a call needs a workspace.
func UsesFiles(args *api.ReviewArgs) bool {
	return len(args.Files) > 0 || args.Git != "" || len(args.Commands) > 0 || args.Explore != nil && *args.Explore
}

// Prepare checks a call of tri_review and reads what it names.
func Prepare(ctx context.Context, setup run.Setup, given *api.ReviewArgs) (Plan, error) {
	earlier, err := loadPrior(setup, given.Prior)
	if err != nil {
		return Plan{}, err
	}
	args := earlier.fillIn(*given)
	plan := Plan{
		Task: strings.TrimSpace(args.Task), Git: strings.TrimSpace(args.Git), Files: args.Files,
		Commands: args.Commands,
		ByUser:   run.IsUser(ctx), Earlier: earlier.issues, Before: earlier.Length,
	}
	plan.Explore = *cmp.Or(args.Explore, new(plan.Git != ""))
	if err := plan.checkSandbox(ctx, setup); err != nil {
		return plan, err
	}
	// A mistake in the subject is reported first, since it needs no config to mend.
	layer, layerErr := layerFor(setup.Config, given, earlier.Models)
	plan.Layer = layer
	if err := cmp.Or(plan.readSubject(ctx, setup, args.Content), layerErr); err != nil {
		return plan, err
	}
	plan.Unchanged = earlier.Digest != "" && earlier.Digest == plan.digest()
	return plan, nil
}

// room is the most bytes of a prompt that one part of the background may take: as many as it asks
// for, unless a reviewer's context is small.
func (p Plan) room(setup run.Setup, bytes int) int {
	const ampleTokens = 64_000
	room := bytes
	for _, id := range p.Layer.ModelIDs() {
		target, _ := setup.Config.Target(id) // an unknown model is refused elsewhere
		if target.Caps.ContextTokens > 0 {
			room = min(room, bytes*min(target.Caps.ContextTokens, ampleTokens)/ampleTokens)
		}
	}
	return room
}

// layerFor is the first review layer, with the call's own reviewers if it names any, or else those of its prior.
func layerFor(cfg *config.Config, args *api.ReviewArgs, earlier []string) (config.Layer, error) {
	if err := cfg.Ready(); err != nil {
		return config.Layer{}, err
	}
	layer := review.DefaultLayer(cfg)
	field, named := "reviewers", args.Reviewers
	if strings.TrimSpace(args.Reviewer) != "" {
		if len(named) > 0 {
			return layer, fault.New(fault.Argument, "give reviewer or reviewers, not both")
		}
		field, named = "reviewer", []string{args.Reviewer}
	}
	if len(named) == 0 && !slices.Equal(earlier, layer.ModelIDs()) {
		named = earlier
	}
	if len(named) == 0 {
		named = layer.ModelIDs()
	} else {
		layer.FallbackModelID = "" // whoever names a reviewer wants that model's word
	}
	var err error
	layer.Model = ""
	layer.Models, err = review.ModelIDs(cfg, field, named)
	return layer, err
}
