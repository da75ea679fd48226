package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/handoff"
)

// Plan is a call of tri_review, with all that it is to read.
type Plan struct {
	Task string `json:"task,omitempty"`
	// Subject names the files or the git change.
	Subject string        `json:"subject,omitempty"`
	Layer   config.Layer  `json:"layer"`
	Work    []Piece       `json:"work"`
	Skipped []api.Skipped `json:"skipped,omitempty"`
	// Uncommitted says that the workspace has edits which the git change leaves out.
	Uncommitted bool `json:"uncommitted,omitempty"`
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

// Prepare checks a call of tri_review and reads what it names.
func Prepare(ctx context.Context, setup run.Setup, args *api.ReviewArgs) (plan Plan, err error) {
	plan.Task = strings.TrimSpace(args.Task)
	ref := strings.TrimSpace(args.Git)
	hasContent, hasFiles, hasGit := strings.TrimSpace(args.Content) != "", len(args.Files) > 0, ref != ""
	switch {
	case hasContent && !hasFiles && !hasGit:
		plan.Work = []Piece{{Text: plain(setup, args.Content)}}
	case hasFiles && !hasContent && !hasGit:
		err = plan.readFiles(setup, args.Files)
	case hasGit && !hasContent && !hasFiles:
		err = plan.readChange(ctx, setup, ref)
	default:
		err = fault.New(fault.Argument, "give exactly one of content (a text), files (paths in the workspace) "+
			"and git (working, staged, a branch or a range)")
	}
	if err == nil {
		plan.Layer, err = layerFor(setup.Config, args)
	}
	return plan, err
}

func (p *Plan) readFiles(setup run.Setup, names []string) error {
	pieces, err := ReadFiles(setup, names)
	for _, piece := range pieces {
		if strings.TrimSpace(piece.Text) == "" {
			p.Skipped = append(p.Skipped, api.Skipped{File: piece.File, Reason: "empty"})
		} else {
			p.Work = append(p.Work, piece)
		}
	}
	p.Subject = strings.Join(names, ", ")
	return err
}

// layerFor is the first review layer, with the call's own reviewers if it names any.
func layerFor(cfg *config.Config, args *api.ReviewArgs) (config.Layer, error) {
	if err := cfg.Ready(); err != nil {
		return config.Layer{}, err
	}
	layer := config.Layer{ID: config.KindReview, Kind: config.KindReview, Model: cfg.Settings.MainModelID}
	if i := slices.IndexFunc(cfg.Layers, func(l config.Layer) bool { return l.Kind == config.KindReview && l.IsEnabled() }); i >= 0 {
		layer = cfg.Layers[i]
	}
	field, named := "reviewers", args.Reviewers
	if strings.TrimSpace(args.Reviewer) != "" {
		if len(named) > 0 {
			return layer, fault.New(fault.Argument, "give reviewer or reviewers, not both")
		}
		field, named = "reviewer", []string{args.Reviewer}
	}
	if len(named) == 0 {
		named = layer.ModelIDs()
	} else {
		layer.FallbackModelID = "" // whoever names a reviewer wants that model's word
	}
	layer.Model, layer.Models = "", nil
	for _, id := range named {
		target, err := cfg.Target(id)
		if err != nil {
			return layer, fault.New(fault.KindOf(err), "%s: %w", field, err)
		}
		if !slices.Contains(layer.Models, target.ID) {
			layer.Models = append(layer.Models, target.ID)
		}
	}
	return layer, nil
}

// Execute runs a review, or resumes it. Beside an error, the result holds what was found so far.
func Execute(ctx context.Context, scope run.Scope, plan Plan) (*api.ReviewResult, error) {
	result := &api.ReviewResult{
		Verdict: handoff.Inconclusive, Issues: []handoff.Issue{}, Skipped: append([]api.Skipped{}, plan.Skipped...), Steps: []api.Step{},
	}
	if plan.Uncommitted {
		scope.Warn("uncommitted edits were not reviewed; git `working` reviews those")
	}
	if len(plan.Work) == 0 {
		scope.Warn("nothing was reviewed, because every file was skipped")
		return result, nil
	}
	found, err := Check{Layer: plan.Layer, Task: plan.Task, Work: plan.Work}.Run(ctx, scope.At("review"))
	steps, ledgerErr := run.Steps(scope, found.Turns)
	if err = cmp.Or(err, ledgerErr); err == nil || found.Outcome == handoff.Fail {
		result.Verdict = found.Outcome
	}
	result.Score, result.Segments, result.Issues, result.Steps = found.Score, found.Segments, Ranked(found.Issues), steps
	return result, err
}
