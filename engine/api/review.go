package api

import (
	"triad/handoff"
)

// ReviewArgs are the arguments of tri_review.
type ReviewArgs struct {
	Content   string `json:"content,omitempty" validate:"text"`
	Files     List   `json:"files,omitempty" validate:"dive,notblank"`
	Git       string `json:"git,omitempty"`
	Task      string `json:"task,omitempty" validate:"text"`
	Reviewer  string `json:"reviewer,omitempty"`
	Reviewers List   `json:"reviewers,omitempty" validate:"max=8,dive,notblank"`
	// Explore is by default true with Git.
	Explore  *bool  `json:"explore,omitempty"`
	Commands List   `json:"commands,omitempty" validate:"max=32,dive,notblank"`
	Prior    string `json:"prior,omitempty"`
	RunArgs
}

// ReviewResult is the result of tri_review.
type ReviewResult struct {
	RunInfo
	Verdict handoff.Outcome `json:"verdict"`
	Score   *float64        `json:"score"`
	// Summary is the reviewers' own word on the work or, for an inconclusive review, the reason.
	Summary  string          `json:"summary"`
	Segments int             `json:"segments"`
	Issues   []handoff.Issue `json:"issues"`
	// Prior holds the findings of the review that `prior` named.
	Prior []PriorIssue `json:"prior,omitempty"`
	// Checks are the outcomes of `commands` on the reviewed revision, each as its After.
	Checks  []Check   `json:"checks"`
	Skipped []Skipped `json:"skipped"`
	Steps   []Step    `json:"steps"`
}

// PriorIssue is a finding of an earlier review.
type PriorIssue struct {
	handoff.Issue
	// Mended is nil where this review could not tell.
	Mended *bool `json:"mended"`
}

// Skipped is a file that a review left out.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
	// Unread marks source that should have been reviewed and could not be, so that the review cannot pass.
	Unread bool `json:"unread,omitempty"`
}

// AskArgs are the arguments of tri_ask.
type AskArgs struct {
	Question string `json:"question" validate:"notblank,text"`
	Models   List   `json:"models,omitempty" validate:"max=8,dive,notblank"`
	Files    List   `json:"files,omitempty" validate:"dive,notblank"`
	// Explore is by default the prior's, else false.
	Explore *bool  `json:"explore,omitempty"`
	Prior   string `json:"prior,omitempty"`
	RunArgs
}

// AskResult is the result of tri_ask.
type AskResult struct {
	RunInfo
	// Answers are in the order of the models asked.
	Answers []Answer `json:"answers"`
}

// Answer is what one model said. Text stands beside Error when the answer was cut off.
type Answer struct {
	Model string `json:"model"`
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
	Spend
}
