// Package handoff holds what one model passes to the next: verdicts and reports, and the readers
// that find them in a model's untrusted text.
package handoff

import (
	"cmp"
	"slices"
)

// Outcome is what a check concluded.
type Outcome string

// Only Pass is a pass. Inconclusive is a check that was tried and showed nothing; Unreviewed is work
// that no check has seen.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive"
	Unreviewed   Outcome = "unreviewed"
)

// Severity ranks an issue.
type Severity string

// Blocker and Major block a pass; Minor never does.
const (
	Blocker Severity = "blocker"
	Major   Severity = "major"
	Minor   Severity = "minor"
)

// Issue is one finding of a check.
type Issue struct {
	Text     string   `json:"text"`
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Quote    string   `json:"quote,omitempty"`
	// Models are the reviewers that agree on it.
	Models []string `json:"models,omitempty"`
	// Unverified marks a finding whose quote is not in the text. It is listed, and does not block.
	Unverified bool `json:"unverified,omitempty"`
	// RefutedBy is the reviewer that examined a lone blocker and did not uphold it, which made it minor.
	RefutedBy string `json:"refutedBy,omitempty"`
}

// Blocks reports whether the issue stands in the way of a pass.
func (i Issue) Blocks() bool { return i.Severity != Minor && !i.Unverified }

// CompareIssues orders issues for a reader: the gravest first, then those that more reviewers agree
// on, and unverified ones last.
func CompareIssues(a, b Issue) int {
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(len(b.Models), len(a.Models)))
}

func (i Issue) rank() int {
	order := []Severity{Blocker, Major, Minor}
	if i.Unverified {
		return len(order)
	}
	return slices.Index(order, i.Severity)
}

// Verdict is a check's conclusion about one piece of work.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Score runs from 0 to 10, and is nil when the checker gave none.
	Score  *float64 `json:"score,omitempty"`
	Issues []Issue  `json:"issues,omitempty"`
	// Reason says why an inconclusive check showed nothing.
	Reason string `json:"reason,omitempty"`
	// Summary is the checker's own sentence on the work. Results show it in a field of their own.
	Summary string `json:"-"`
}

// Blocking returns the issues that stand in the way of a pass.
func (v Verdict) Blocking() []Issue {
	return slices.DeleteFunc(slices.Clone(v.Issues), func(i Issue) bool { return !i.Blocks() })
}
