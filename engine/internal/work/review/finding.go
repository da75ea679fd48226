package review

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"triad/handoff"
)

// finding is one problem in one segment, however many members reported it.
type finding struct {
	handoff.Issue
	// member is the seat of the panel that raised it at its gravest.
	member int
	// blockers are the models that hold it to block. Two seats that fell back on one model count once.
	blockers []string
	words    map[string]bool
}

// withIssue adds what a model reported, to another model's finding of the same problem if there is one.
func withIssue(findings []*finding, issue handoff.Issue, member int, modelID string) []*finding {
	fresh := &finding{Issue: issue, member: member, words: wordsOf(issue.Text)}
	fresh.Models = []string{modelID}
	if issue.Blocks() {
		fresh.blockers = []string{modelID}
	}
	for _, same := range []func(*finding, *finding) bool{repeatsTheSame, saysTheSame, faultsTheSameLine} {
		for _, known := range findings {
			if !slices.Contains(known.Models, modelID) && same(known, fresh) {
				known.absorb(fresh)
				return findings
			}
		}
	}
	return append(findings, fresh)
}

func repeatsTheSame(a, b *finding) bool { return a.Earlier > 0 && a.Earlier == b.Earlier }

func saysTheSame(a, b *finding) bool {
	elsewhere := a.File != "" && b.File != "" && a.File != b.File || a.isPlaced() && b.isPlaced() && a.Line != b.Line
	return !elsewhere && alike(a.words, b.words)
}

// faultsTheSameLine does not take a remark on a line for agreement that the line is broken.
func faultsTheSameLine(a, b *finding) bool {
	return a.isPlaced() && b.isPlaced() && a.File == b.File && a.Line == b.Line && a.Blocks() == b.Blocks()
}

func (f *finding) isPlaced() bool { return f.Quote != "" && f.Line > 0 && !f.Unverified }

// absorb keeps the graver report, and the other's words too where they may be about something else.
func (f *finding) absorb(other *finding) {
	models := append(f.Models, other.Models...)
	blockers := append(f.blockers, other.blockers...)
	graver, lesser := *f, *other
	gravity := func(f finding) handoff.Issue { return handoff.Issue{Severity: f.Severity, Unverified: f.Unverified} }
	if handoff.CompareIssues(gravity(lesser), gravity(graver)) < 0 {
		graver, lesser = lesser, graver
	}
	if graver.Test == "" || lesser.IsReproduced() && !graver.IsReproduced() {
		takeTest(&graver.Issue, lesser.Issue)
	}
	graver.Earlier = cmp.Or(graver.Earlier, lesser.Earlier)
	if !alike(graver.words, lesser.words) {
		graver.Text += " | " + lesser.Text
	}
	if !graver.isPlaced() && lesser.isPlaced() {
		graver.File, graver.Line, graver.Quote = lesser.File, lesser.Line, lesser.Quote
	}
	*f = graver
	f.Models, f.blockers = models, blockers
}

// wordsOf returns a text's words; in a script without spaces, its pairs of characters.
func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifiers(strings.ToLower(text)) {
		letters := []rune(word)
		if len(letters) < 2 || !slices.ContainsFunc(letters, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			words[word] = true
			continue
		}
		for i := range len(letters) - 1 {
			words[string(letters[i:i+2])] = true
		}
	}
	return words
}

// alike reports whether two texts share more than two thirds of all their words.
func alike(a, b map[string]bool) bool {
	shared := 0
	for word := range a {
		if b[word] {
			shared++
		}
	}
	return 3*shared > 2*(len(a)+len(b)-shared)
}

// Ranked lists issues once each, the gravest first.
func Ranked(issues []handoff.Issue) []handoff.Issue {
	type identity struct {
		text, file string
		line       int
	}
	issues = append([]handoff.Issue{}, issues...)
	slices.SortStableFunc(issues, handoff.CompareIssues)
	seen := map[identity]bool{}
	return slices.DeleteFunc(issues, func(issue handoff.Issue) bool {
		key := identity{issue.Text, issue.File, issue.Line}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Worst combines verdicts that must all hold: the worst outcome, the lowest score, and every issue.
// Of none, it is Unreviewed.
func Worst(verdicts ...handoff.Verdict) handoff.Verdict {
	order := []handoff.Outcome{handoff.Unreviewed, handoff.Pass, handoff.Inconclusive, handoff.Fail}
	worst := handoff.Verdict{Outcome: handoff.Unreviewed}
	for _, verdict := range verdicts {
		if slices.Index(order, verdict.Outcome) > slices.Index(order, worst.Outcome) {
			worst.Outcome = verdict.Outcome
		}
		if worst.Score == nil || verdict.Score != nil && *verdict.Score < *worst.Score {
			worst.Score = verdict.Score
		}
		worst.Issues = append(worst.Issues, verdict.Issues...)
		worst.Reason = cmp.Or(worst.Reason, verdict.Reason)
	}
	worst.Issues = Ranked(worst.Issues)
	return worst
}
