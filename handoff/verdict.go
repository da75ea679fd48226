// Package handoff holds what one model passes to the next: verdicts and reports, and the readers
// that find them in a model's untrusted text.
package handoff

import (
	"cmp"
	"slices"
	"strings"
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
	// Test is the path of a test that the reviewer wrote to show the fault, and TestSource its text.
	Test       string `json:"test,omitempty"`
	TestSource string `json:"testSource,omitempty"`
	// Reproduced is set where there is a Test. It is true only if triad itself saw that test build, run
	// and fail. TestOutput is then what it printed, and otherwise the reason why it does not count.
	Reproduced *bool  `json:"reproduced,omitempty"`
	TestOutput string `json:"testOutput,omitempty"`
	// Earlier is the number, from 1, of the earlier review's finding that this one repeats.
	Earlier int `json:"earlier,omitempty"`
}

// Blocks reports whether the issue stands in the way of a pass.
func (i Issue) Blocks() bool { return i.Severity != Minor && !i.Unverified }

// IsReproduced reports whether a test showed the fault, and no reviewer has refuted it since.
func (i Issue) IsReproduced() bool { return i.Reproduced != nil && *i.Reproduced && i.RefutedBy == "" }

// CompareIssues orders issues for a reader: reproduced ones first, then the gravest, then those that
// more reviewers agree on, and unverified ones last.
func CompareIssues(a, b Issue) int {
	switch {
	case a.IsReproduced() == b.IsReproduced():
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(len(b.Models), len(a.Models)))
	case a.IsReproduced():
		return -1
	}
	return 1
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

// ReadChoice finds which of the options a reply picks, and why. The index is -1 for a reply that
// picks none of them, or more than one.
func ReadChoice(reply string, options []string) (index int, reason string) {
	objects, prose := scan(reply)
	index = optionNamed(prose, options)
	for _, object := range objects {
		fields := fieldsOf(object)
		named := fields.text("choice", "model")
		if named == "" {
			continue
		}
		picked := optionNamed(named, options)
		if picked < 0 || index >= 0 && picked != index {
			return -1, ""
		}
		index, reason = picked, clipped(fields.text("reason"))
	}
	return index, reason
}

func optionNamed(name string, options []string) int {
	name = strings.Trim(name, " \t\r\n\"'`*.")
	if exact := slices.Index(options, name); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, name) })
}
