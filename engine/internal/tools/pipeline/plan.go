// Package pipeline is tri_run: layers that plan, draft and check, with gates that send work back.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/work/review"
)

// Plan is a call of tri_run, with the layers and files as they were when it started.
type Plan struct {
	Task       string         `json:"task"`
	Files      []review.Piece `json:"files,omitempty"`
	OutputFile string         `json:"outputFile,omitempty"`
	// Layers are in running order. Each gate has its rounds, and names an earlier one of them.
	Layers   []config.Layer `json:"layers"`
	Warnings []string       `json:"warnings,omitempty"`
}

// Title implements run.Plan.
func (p Plan) Title() string { return p.Task }

// ModelIDs implements run.Plan.
func (p Plan) ModelIDs() []string {
	var ids []string
	for _, layer := range p.Layers {
		ids = append(append(ids, layer.ModelIDs()...), layer.FallbackModelID)
		for _, choice := range layer.Choices {
			ids = append(ids, choice.Model)
		}
	}
	return slices.DeleteFunc(distinct(ids), func(id string) bool { return id == "" })
}

func distinct(ids []string) (kept []string) {
	for _, id := range ids {
		if !slices.Contains(kept, id) {
			kept = append(kept, id)
		}
	}
	return kept
}

func routes(l config.Layer) bool { return l.Kind == config.KindRoute && len(l.Choices) > 0 }
func writes(l config.Layer) bool { return !l.Checks() && !routes(l) }

func named(id string) func(config.Layer) bool {
	return func(l config.Layer) bool { return strings.EqualFold(l.ID, strings.TrimSpace(id)) }
}

// Prepare checks a call of tri_run, and reads the files that it names.
func Prepare(ctx context.Context, setup run.Setup, args *api.PipelineArgs) (plan Plan, err error) {
	if err := setup.Config.Ready(); err != nil {
		return plan, err
	}
	if err := setup.Config.CheckDrafts(); err != nil && len(args.Layers) == 0 {
		return plan, err
	}
	plan.Task = args.Task
	plan.Layers, err = chosenLayers(setup.Config.Layers, args.Layers)
	if err != nil {
		return plan, err
	}
	if err := plan.link(setup.Config.Settings.MaxRounds); err != nil {
		return plan, fault.New(blame(args), "layers: %w", err)
	}
	plan.OutputFile = strings.TrimSpace(args.OutputFile)
	if plan.OutputFile != "" {
		if err := setup.Workspace.CheckNew(plan.OutputFile); err != nil {
			return plan, fault.New(fault.KindOf(err), "outputFile: %w", err)
		}
	}
	files, warnings, err := review.ReadContext(ctx, setup, args.Files)
	plan.Files = files
	plan.Warnings = append(plan.Warnings, warnings...)
	return plan, err
}

// blame says whose list of layers it is.
func blame(args *api.PipelineArgs) fault.Kind {
	if len(args.Layers) > 0 {
		return fault.Argument
	}
	return fault.Config
}

func chosenLayers(all []config.Layer, ids []string) (chosen []config.Layer, _ error) {
	var enabled []string
	for _, layer := range all {
		if layer.IsEnabled() {
			enabled = append(enabled, layer.ID)
		}
	}
	if len(ids) == 0 {
		ids = enabled
	}
	for _, id := range ids {
		switch i := slices.IndexFunc(all, named(id)); {
		case i < 0:
			return nil, fault.New(fault.Argument, "layers: unknown layer %.80q; use some of: %s", id,
				strings.Join(enabled, ", "))
		case !all[i].IsEnabled():
			return nil, fault.New(fault.Argument,
				"layers: layer %q is switched off; leave it out, or set its enabled to true", all[i].ID)
		case slices.ContainsFunc(chosen, named(id)):
			return nil, fault.New(fault.Argument,
				"layers: layer %q is named twice; name it once, and use a gate to repeat it", all[i].ID)
		default:
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// link fits the layers to each other, since a call may leave some out or reorder them.
func (p *Plan) link(maxRounds int) error {
	var linked []config.Layer
	for i, layer := range p.Layers {
		later := p.Layers[i+1:]
		switch {
		case layer.Checks() && !slices.ContainsFunc(linked, writes):
			return fmt.Errorf("%q would have nothing to check; put a layer that writes before it, or use tri_review",
				layer.ID)
		case layer.Checks():
			layer.Model, layer.Models = "", distinct(layer.ModelIDs())
			if layer.Gate != nil {
				layer.Gate = &config.Gate{ReworkTo: reworkTarget(linked, layer.Gate.ReworkTo),
					MaxRounds: cmp.Or(layer.Gate.MaxRounds, &maxRounds)}
			}
		case routes(layer) && !slices.ContainsFunc(later, named(layer.Target)):
			p.Warnings = append(p.Warnings, fmt.Sprintf("the route %q was left out, "+
				"because its target %q does not follow it", layer.ID, layer.Target))
			continue
		case len(layer.Models) > 1 && !picksNext(later):
			layer.Models = layer.Models[:1]
			p.Warnings = append(p.Warnings, fmt.Sprintf("only the first model of %q drafted, "+
				"because no judge or review layer follows to pick among them", layer.ID))
		}
		linked = append(linked, layer)
	}
	p.Layers = linked
	if len(linked) == 0 {
		return fmt.Errorf("none of them would write anything; add or enable an execute layer")
	}
	return nil
}

// reworkTarget is the layer that the gate names or, where that one does not run before it, the last
// that drafts, else the last that writes.
func reworkTarget(earlier []config.Layer, id string) string {
	for _, fits := range []func(config.Layer) bool{named(id), config.Layer.Drafts, writes} {
		for _, layer := range slices.Backward(earlier) {
			if fits(layer) {
				return layer.ID
			}
		}
	}
	return id
}

func picksNext(later []config.Layer) bool {
	next := slices.IndexFunc(later, func(l config.Layer) bool { return !routes(l) })
	return next >= 0 && later[next].Checks()
}
