package reviewtool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/explore"
	"triad/engine/internal/work/review"
	"triad/engine/internal/work/review/wording"
	"triad/handoff"
)

// maxRecapBytes is how much of the work a later question shows to a model that did not see it whole.
const maxRecapBytes = 40_000

// recap is what a later review or question needs of this one.
type recap struct {
	explore.Recap
	Task     string   `json:"task,omitempty"`
	Git      string   `json:"git,omitempty"`
	Files    []string `json:"files,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Digest tells whether a later review sees the same work.
	Digest string `json:"digest"`
}

// prior is the review that a call builds on. The zero value is none.
type prior struct {
	recap
	issues []handoff.Issue
}

func loadPrior(setup run.Setup, id string) (p prior, _ error) {
	earlier, err := setup.Prior(id, "tri_review")
	if err != nil {
		return p, err
	}
	var result api.ReviewResult
	err = cmp.Or(earlier.Step(&p.recap, explore.RecapPlace), earlier.Result(&result))
	p.issues = result.Issues
	for _, older := range result.Prior {
		// A finding that the last review could not settle is still open, though it was not listed again.
		listed := repeatOf(older.Issue, result.Issues) >= 0
		if !listed && !older.Unverified && (older.Mended == nil || !*older.Mended) {
			p.issues = append(p.issues, older.Issue)
		}
	}
	return p, cmp.Or(err, run.CheckChain(p.Length+1))
}

// fillIn gives a call the earlier one's arguments where it has none of its own.
func (p prior) fillIn(args api.ReviewArgs) api.ReviewArgs {
	if strings.TrimSpace(args.Content+args.Git) == "" && len(args.Files) == 0 {
		args.Git, args.Files = p.Git, p.Files
	}
	if len(args.Commands) == 0 {
		args.Commands = p.Commands
	}
	if args.Explore == nil && p.Digest != "" && (args.Git == "") == (p.Git == "") {
		args.Explore = &p.Explore
	}
	args.Task = cmp.Or(args.Task, p.Task)
	return args
}

// digest is a hash of all that the reviewers can see of the work. Where they can read the work tree,
// which may have changed anywhere, it differs from one review to the next.
func (p Plan) digest() string {
	seen := []any{p.Work, p.Revision}
	if p.Revision == nil && p.Explore {
		seen = append(seen, p.Before)
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(seen) // the plan is stored as JSON too
	return hex.EncodeToString(hash.Sum(nil))
}

// keep stores what later runs go on from.
func (p Plan) keep(scope run.Scope, threads []explore.Thread) error {
	for _, thread := range threads {
		thread.Explore = p.Explore
		if err := thread.Keep(scope); err != nil {
			return err
		}
	}
	_, err := run.Once(scope.At(explore.RecapPlace), func() (recap, error) {
		work := clip.Head(review.Show(p.Work), maxRecapBytes, "[The rest of the work is left out.]")
		return recap{
			Recap: explore.Recap{
				Length: p.Before + 1, Models: p.Layer.ModelIDs(), Explore: p.Explore, Revision: p.Revision,
				Asked: prompt.Paragraphs(wording.Tagged("task", p.Task), wording.Tagged("work", work)),
			},
			Task: p.Task, Git: p.Git, Files: p.Files, Commands: p.Commands, Digest: p.digest(),
		}, nil
	})
	return err
}

// followUp says of each earlier finding whether it is mended. What triad can see for itself outranks
// the reviewers' word: nothing is mended in work that has not changed, or while its test still fails.
func (p Plan) followUp(ctx context.Context, scope run.Scope, lab *lab, found *review.Result) ([]api.PriorIssue, error) {
	var states []api.PriorIssue
	for i, old := range p.Earlier {
		state := api.PriorIssue{Issue: old, Mended: found.Mended[i]}
		state.Earlier, state.TestSource, state.TestOutput = i+1, "", ""
		if claimed := state.Mended != nil && *state.Mended; claimed && p.Unchanged {
			state.Mended = new(false)
			scope.Warn("the work is the same as in the earlier review, " +
				"so a finding that was not raised again is not mended")
		} else if claimed && !p.covers(old.File) {
			state.Mended = nil
		}
		if lab != nil && old.IsReproduced() && old.TestSource != "" {
			seen, err := lab.stillShows(ctx, scope.At("earlier", i+1), old)
			if err != nil {
				return states, err
			}
			old.Earlier, old.TestOutput = i+1, seen.Excerpt()
			if seen.Shown && uphold(found, old) {
				state.Mended = new(false)
			}
		}
		states = append(states, state)
	}
	return states, nil
}

// recallFacts settles the earlier findings that were triad's own: one is mended unless triad has made it again.
func (p Plan) recallFacts(facts []handoff.Issue, mended []*bool, lab *lab) {
	for i, old := range p.Earlier[:len(mended)] {
		if len(old.Models) > 0 {
			continue
		}
		isSame := func(f handoff.Issue) bool { return f.File == old.File && f.Quote == old.Quote }
		again := slices.IndexFunc(facts, isSame)
		switch {
		case again >= 0:
			facts[again].Earlier, mended[i] = i+1, new(false)
		case old.Quote != "" && !lab.passes(old.Quote), old.File != "" && p.Git == "":
			mended[i] = nil
		default:
			mended[i] = new(true)
		}
	}
}

// covers reports whether the reviewers could see a file. One that has left a whole git change is as it was before it.
func (p Plan) covers(file string) bool {
	inWork := slices.ContainsFunc(p.Work, func(w review.Piece) bool { return w.File == file || w.File == "" })
	skipped := slices.ContainsFunc(p.Skipped, func(s api.Skipped) bool { return s.File == file })
	return file == "" || inWork || !skipped && (p.Explore || p.Git != "" && len(p.Files) == 0)
}

// repeatOf finds the issue that repeats an earlier one, or returns -1.
func repeatOf(old handoff.Issue, issues []handoff.Issue) int {
	return slices.IndexFunc(issues, func(issue handoff.Issue) bool { return issue.Earlier == old.Earlier })
}

// uphold keeps an earlier finding whose test still fails, unless this review has refuted it.
func uphold(found *review.Result, old handoff.Issue) bool {
	switch i := repeatOf(old, found.Issues); {
	case i < 0:
		found.Issues = append(found.Issues, old)
	case found.Issues[i].RefutedBy != "":
		return false
	case !found.Issues[i].IsReproduced():
		found.Issues[i] = old
	}
	if old.Blocks() && found.Outcome != handoff.Fail {
		found.Outcome, found.Summary = handoff.Fail, "The test of an earlier finding still fails."
	}
	return true
}
