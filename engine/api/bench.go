package api

import "encoding/json"

// BenchTool is the name of the run behind `triad bench`. Only the user can start one, so MCP does not offer it.
const BenchTool = "bench"

// BenchArgs are the arguments of a bench.
type BenchArgs struct {
	Models   List `json:"models,omitempty" validate:"max=16,dive,notblank"`
	Tasks    int  `json:"tasks,omitempty" validate:"gte=0,lte=200"`
	Commands List `json:"commands,omitempty" validate:"max=32,dive,notblank"`
	// DryRun finds the tasks, and calls no model.
	DryRun bool `json:"dryRun,omitempty"`
	// Prior is a dry run whose tasks are taken as they are.
	Prior string `json:"prior,omitempty"`
	RunArgs
}

// BenchResult is the result of a bench.
type BenchResult struct {
	RunInfo
	Commands []string      `json:"commands"`
	Tasks    []BenchTask   `json:"tasks"`
	Skipped  []BenchSkip   `json:"skipped"`
	Models   []BenchModel  `json:"models"`
	Trials   []BenchTrial  `json:"trials,omitempty"`
	Choice   *BenchChoice  `json:"choice,omitempty"`
	Planned  *BenchPlanned `json:"planned,omitempty"`
	// Notes say what the figures can and cannot show.
	Notes []string `json:"notes,omitempty"`
}

// BenchTask is a commit whose tests fail on its parent's source.
type BenchTask struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
}

// BenchSkip is a commit that makes no task.
type BenchSkip struct {
	Commit string `json:"commit"`
	Reason string `json:"reason"`
}

// BenchTrial is one model's delegation of one task.
type BenchTrial struct {
	Commit   string `json:"commit"`
	Model    string `json:"model"`
	RunID    string `json:"runId"`
	Accepted bool   `json:"accepted"`
	Right    bool   `json:"right"`
	// Wrong names a few of the tests that the change does not pass.
	Wrong   []string `json:"wrong,omitempty"`
	Cost    Cost     `json:"cost"`
	Seconds float64  `json:"seconds"`
}

// BenchModel sums one model's trials. Cost and Seconds are totals, and include verifying.
type BenchModel struct {
	Model            string `json:"model"`
	Tried            int    `json:"tried"`
	Right            int    `json:"right"`
	Accepted         int    `json:"accepted"`
	AcceptedWrong    int    `json:"acceptedWrong"`
	RightNotAccepted int    `json:"rightNotAccepted"`
	Cost             Cost   `json:"cost"`
	// CostPerRight is nil without a right result, or if a price is unknown.
	CostPerRight *json.Number   `json:"costPerRight"`
	Seconds      float64        `json:"seconds"`
	Intervals    BenchIntervals `json:"intervals"`
}

// BenchIntervals are 95% intervals. The first three are shares: of the tasks tried, of the accepted changes, and
// of the right ones. The others are nil for fewer than two tasks, and for a figure that is zero or unknown.
type BenchIntervals struct {
	Right            [2]float64  `json:"right"`
	AcceptedWrong    [2]float64  `json:"acceptedWrong"`
	RightNotAccepted [2]float64  `json:"rightNotAccepted"`
	CostPerRight     *[2]float64 `json:"costPerRight,omitempty"`
	SecondsPerTask   *[2]float64 `json:"secondsPerTask,omitempty"`
}

// BenchChoice is the cheapest model that the sample cannot tell from the best.
type BenchChoice struct {
	Model string `json:"model"`
	Best  string `json:"best"`
	// Config holds the lines of config.yaml that make it the worker.
	Config string `json:"config"`
}

// BenchPlanned is what a dry run would have gone on to do. A Budget of zero is no cap.
type BenchPlanned struct {
	Models   []string `json:"models"`
	Budget   float64  `json:"budget"`
	Currency string   `json:"currency"`
	// Unpriced are the models whose spend no cap in money covers.
	Unpriced []string `json:"unpriced,omitempty"`
}
