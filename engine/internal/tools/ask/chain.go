package ask

import (
	"cmp"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
)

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
		c, id = append(c, x), x.Prior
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
