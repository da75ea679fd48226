package api

import "triad/handoff"

// PipelineArgs are the arguments of tri_run.
type PipelineArgs struct {
	Task       string `json:"task" validate:"notblank,text"`
	Layers     List   `json:"layers,omitempty" validate:"dive,notblank"`
	Files      List   `json:"files,omitempty" validate:"dive,notblank"`
	OutputFile string `json:"outputFile,omitempty"`
	RunArgs
}

// PipelineResult is the result of tri_run.
type PipelineResult struct {
	RunInfo
	Verdict     handoff.Outcome `json:"verdict"`
	Score       *float64        `json:"score"`
	Rounds      int             `json:"rounds"`
	ProductFile string          `json:"productFile,omitempty"`
	Product     string          `json:"product"`
	Issues      []handoff.Issue `json:"issues"`
	Steps       []Step          `json:"steps"`
}

// Step is one model's turn at one layer.
type Step struct {
	Layer string `json:"layer"`
	Kind  string `json:"kind"`
	// Model is the id of the model that answered; FallbackFrom names the one that it stood in for.
	Model        string `json:"model"`
	FallbackFrom string `json:"fallbackFrom,omitempty"`
	Round        int    `json:"round"`
	Status       string `json:"status"`
	Ms           int64  `json:"ms"`
	Spend
	// Choice and Reason are what a route layer, or the judge of several drafts, picked and why.
	Choice string `json:"choice,omitempty"`
	Reason string `json:"reason,omitempty"`
}
