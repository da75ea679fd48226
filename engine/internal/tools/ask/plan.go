// Package ask is tri_ask: one question to one or several models, side by side, with follow-ups.
package ask

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/git"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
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

// exchange is one earlier run of a chain: a question and its answers, or the review that began it.
type exchange struct {
	explore.Recap
	run      run.Prior
	answered api.AskResult
	// review is nil for a question.
	review *api.ReviewResult
}

func loadExchange(setup run.Setup, id string) (exchange, error) {
	prior, err := setup.Prior(id, "tri_ask", "tri_review")
	if err != nil {
		return exchange{}, err
	}
	x := exchange{run: prior}
	var result any = &x.answered
	if prior.Tool == "tri_review" {
		x.review = &api.ReviewResult{}
		result = x.review
	}
	err = cmp.Or(prior.Step(&x.Recap, explore.RecapPlace), prior.Result(result))
	return x, err
}

// chain is the earlier runs that a question follows, the oldest first. They are done, so they read the same
// at each resume.
type chain []exchange

func loadChain(setup run.Setup, id string) (c chain, _ error) {
	for id != "" {
		x, err := loadExchange(setup, id)
		if err != nil {
			return nil, err
		}
		c = append(c, x)
		id = x.Prior
	}
	slices.Reverse(c)
	return c, nil
}

// thread finds a model's latest conversation, and the part of the chain that came after it.
func (c chain) thread(modelID string) (_ explore.Thread, missed chain, _ error) {
	for i, x := range slices.Backward(c) {
		thread, err := explore.KeptThread(x.run, modelID)
		if thread.Conversation != nil || err != nil {
			return thread, c[i+1:], err
		}
	}
	return explore.Thread{}, c, nil
}

// retold is the chain as text, for a model that cannot go on from its conversation. It holds no other
// model's answer to a question.
func (c chain) retold(modelID string) string {
	var parts []string
	for _, x := range c {
		if x.review != nil {
			parts = append(parts, prompts.FillPart("review", map[string]any{
				"Asked": x.Asked, "Verdict": x.review.Verdict,
				"Findings": wording.Tagged("findings", review.IssuesBlock(x.review.Issues)),
			}))
			continue
		}
		parts = append(parts, wording.Tagged("earlier-question", x.Asked))
		for _, answer := range x.answered.Answers {
			if answer.Model == modelID {
				parts = append(parts, wording.Tagged("your-answer", answer.Text))
			}
		}
	}
	return prompt.Paragraphs(parts...)
}
