package review

import (
	"cmp"
	"context"
	"math"
	"slices"

	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

const (
	// defaultSegmentChars is about as much as a model reads with care, however large its context.
	defaultSegmentChars = 40_000
	// leastSegmentChars keeps a small context from cutting a text into pieces that mean nothing.
	leastSegmentChars = 1000
	maxSegments       = 2000
)

// Check is one review: a subject, a brief, models and, optionally, files to look at.
type Check struct {
	// Layer gives the models, their prompts and params, and the kind and name of their boxes.
	Layer config.Layer
	Task  string
	// Brief is shown as it is before each segment of the work.
	Brief string
	// Look is nil for reviewers that have no tools.
	Look *Look
	// Plan and IssuesBlock serve the layer's own template.
	Plan, IssuesBlock string
	// Context holds the files that came with the task.
	Context []Piece
	Work    []Piece
	// Earlier are the findings of the last review of this work.
	Earlier []handoff.Issue
	// IsPlan says that the work is a plan for the task.
	IsPlan bool
	After  []string
	Round  int
}

// Run puts each segment of the work before each of the layer's models. Beside an error, the result
// holds what was found so far, and is no pass.
func (c Check) Run(ctx context.Context, scope run.Scope) (Result, error) {
	limit, err := c.limit(scope)
	if err != nil {
		return Result{Verdict: inconclusive(err.Error())}, err
	}
	p := panel{
		Check: c, scope: scope, members: c.Layer.ModelIDs(), segments: segmentsOf(c.Work, limit),
		quotes: newLocator(c.Work),
	}
	err = p.hear(ctx)
	if err == nil {
		err = run.RunQuorum(scope.At("confirmed"), func(quorum *run.Quorum) error { return p.confirm(ctx, quorum) })
	}
	result := p.result()
	if err != nil {
		result.Verdict = Worst(result.Verdict, inconclusive(err.Error()))
	}
	return result, err
}

// Fits reports whether the layer can be shown all of the work at once.
func (c Check) Fits(scope run.Scope) (bool, error) {
	limit, err := c.limit(scope)
	return charsOf(c.Work) <= limit, err
}

// limit is the most characters of work that the layer is shown at once. It is journaled, so that a
// resume under another config finds the segments that were paid for.
func (c Check) limit(scope run.Scope) (int, error) {
	if c.Layer.Kind == config.KindJudge {
		return math.MaxInt32, nil
	}
	return run.Once(scope.At("limit"), func() (int, error) {
		limit := math.MaxInt32
		for _, id := range c.Layer.ModelIDs() {
			target, err := scope.Config.Target(id)
			if err != nil {
				return 0, err
			}
			limit = min(limit, cmp.Or(target.Caps.ChunkChars, c.fitting(target.Caps.ContextTokens)))
		}
		if chars := charsOf(c.Work); chars/limit > maxSegments {
			return 0, fault.New(fault.Limit, "%d characters in segments of %d pass the limit of %d segments; "+
				"raise the reviewer's caps.chunkChars, or review less at once", chars, limit, maxSegments)
		}
		return limit, nil
	})
}

// fitting leaves a quarter of a context for the answer, and counts three bytes to a token, which
// holds for code and for Chinese.
func (c Check) fitting(contextTokens int) int {
	if contextTokens == 0 {
		return defaultSegmentChars
	}
	request := c.call("", nil, "").Request
	room := contextTokens*3/4*3 - len(request.System) - len(request.Messages[0].Text) - len(wording.Text("verdict",
		nil))
	if c.Look != nil {
		room /= 2 // the rest is for what the reviewer reads
	}
	bytes := 0
	for _, piece := range c.Work {
		bytes += len(piece.Text) + len(piece.File)
	}
	chars := int(float64(room) * float64(charsOf(c.Work)) / float64(max(bytes, 1)))
	return min(max(chars, leastSegmentChars), defaultSegmentChars)
}

func charsOf(pieces []Piece) (chars int) {
	for _, piece := range pieces {
		chars += piece.chars()
	}
	return chars
}

// call shows a model the layer's template, and the work and the task too where that leaves them out.
func (c Check) call(modelID string, segment []Piece, closing string) dispatch.Call {
	template, work := c.Layer.Template, Show(segment)
	var task, tagged, nature string
	if !wording.Uses(template, "task") {
		task = wording.Tagged("task", c.Task)
	}
	values := wording.Values{"task": c.Task, "plan": c.Plan, "draft": work, "output": work,
		"issuesblock": c.IssuesBlock}
	if !wording.Uses(template, "draft") && !wording.Uses(template, "output") {
		tagged = wording.Tagged("work", work)
	}
	if c.IsPlan {
		nature = wording.Text("plan-under-review", nil)
	} else if c.Work[0].Diff {
		nature = wording.Text("diff", c.Look.reads())
	}
	files := wording.Tagged("files", Show(c.Context))
	question := prompt.Paragraphs(files, task, c.Brief, wording.Fill(template, values), tagged, nature, closing)
	return dispatch.Call{ModelID: modelID, Request: wording.Request(c.Layer, "review-system", question)}
}

// DefaultLayer is the first enabled review layer, or else one of the main model.
func DefaultLayer(cfg *config.Config) config.Layer {
	for _, layer := range cfg.Layers {
		if layer.Kind == config.KindReview && layer.IsEnabled() {
			return layer
		}
	}
	return config.Layer{ID: config.KindReview, Kind: config.KindReview, Model: cfg.Settings.MainModelID}
}

// ModelIDs returns the models that an argument names, once each and spelt as in the config.
func ModelIDs(cfg *config.Config, argument string, named []string) (ids []string, _ error) {
	for _, name := range named {
		target, err := cfg.Target(name)
		if err != nil {
			return nil, fault.New(fault.KindOf(err), "%s: %w", argument, err)
		}
		if !slices.Contains(ids, target.ID) {
			ids = append(ids, target.ID)
		}
	}
	return ids, nil
}
