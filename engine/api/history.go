package api

import (
	"encoding/json"
	"time"
)

// RunQuery chooses runs. Each field that is set narrows the choice.
type RunQuery struct {
	// Text holds words, each of which must be in the run's task or id, in any letter case.
	Text string
	Tool string
	// Outcome is passed, failed, unproven, running, stopped, applied or attention. The last is a patch
	// that met a conflict, or is only partly in the workspace.
	Outcome   string
	Workspace string
	// Since is the earliest start, and Until the first that is too late.
	Since, Until time.Time
	// Before is the last run of the page before this one.
	Before string
	Limit  int
}

// FoundRuns is a page of the runs that a query chose, newest first.
type FoundRuns struct {
	RunList
	More bool `json:"more"`
	// Tools and Workspaces are those of all runs, for the next query.
	Tools      []string `json:"tools"`
	Workspaces []string `json:"workspaces"`
}

// Brief is what a run was asked to do.
type Brief struct {
	Task       string `json:"task"`
	Acceptance string `json:"acceptance,omitempty"`
	// Reviewed is the text that a review read.
	Reviewed []Excerpt `json:"reviewed,omitempty"`
	// Priors are the runs that it builds on, and FollowUps those that build on it.
	Priors    []RunSummary `json:"priors"`
	FollowUps []RunSummary `json:"followUps"`
}

// Excerpt is a file, or one hunk of its diff.
type Excerpt struct {
	File string `json:"file,omitempty"`
	// Note says what a change did to the file as a whole.
	Note string `json:"note,omitempty"`
	Text string `json:"text"`
	// Offset is the number of lines before it; in a diff, on the new side.
	Offset int `json:"offset,omitempty"`
	// Diff says that each line starts with a plus, a minus or a space.
	Diff bool `json:"diff,omitempty"`
}

// Turn is one answer of a model, with what its tool calls returned.
type Turn struct {
	ModelID string     `json:"modelId"`
	Text    string     `json:"text,omitempty"`
	Calls   []TurnCall `json:"calls,omitempty"`
	Ms      int64      `json:"ms"`
	// CutOff says that the answer reached the output cap, and Rejected why the provider refused its tool call.
	CutOff   bool   `json:"cutOff,omitempty"`
	Rejected string `json:"rejected,omitempty"`
}

// TurnCall is a call of one of an agent's tools. Name is empty where the model wrote the call in its text.
type TurnCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
	Failed    bool   `json:"failed,omitempty"`
}

// CommandOutput is all that was kept of one run of a command, without terminal codes.
type CommandOutput struct {
	Command  string `json:"command"`
	Exit     int    `json:"exit"`
	Ms       int64  `json:"ms"`
	TimedOut bool   `json:"timedOut,omitempty"`
	Output   string `json:"output"`
}

// ChangeStats sums the finished runs in which a worker tried to make a change.
type ChangeStats struct {
	ByModel   []ChangeSpend `json:"byModel"`
	ByProject []ChangeSpend `json:"byProject"`
	// Workers is what the workers' own requests took, and Verifying what verifiers, reviewers and test authors did.
	Workers   Spend `json:"workers"`
	Verifying Spend `json:"verifying"`
	// AtMainPrices is what the workers' tokens would have cost at the main model's prices.
	AtMainPrices *Estimate `json:"atMainPrices"`
}

// Estimate is a cost that was never paid.
type Estimate struct {
	ModelID         string      `json:"modelId"`
	EstimatedAmount json.Number `json:"estimatedAmount"`
	Currency        string      `json:"currency"`
}

// ChangeSpend sums the attempts of one model, or in one project. A change counts for the model that made
// it, and not as accepted while its patch has a conflict. Cost includes the verifying of those attempts.
type ChangeSpend struct {
	Name     string `json:"name"`
	Attempts int    `json:"attempts"`
	Accepted int    `json:"accepted"`
	// Undone counts the accepted changes that were taken back later.
	Undone int  `json:"undone"`
	Cost   Cost `json:"cost"`
	// CostPerAccepted is nil without an accepted change or a known cost.
	CostPerAccepted *json.Number `json:"costPerAccepted"`
}
