package main

import (
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/api"
)

// trial is one strategy on one task, as it is saved. It holds the files that the worker was given,
// so that an accepted patch can be studied without the task file.
type trial struct {
	Version    int    `json:"version"`
	TaskID     string `json:"taskId"`
	TaskDigest string `json:"taskDigest"`
	Round      int    `json:"round"`
	Strategy   string `json:"strategy"`
	Candidates int    `json:"candidates"`
	Worker     worker `json:"worker"`
	outcome
	Task    string            `json:"task"`
	Command string            `json:"command"`
	Files   map[string]string `json:"files"`
}

// outcome is how the work ended, and what it took.
type outcome struct {
	RunID        string          `json:"runId"`
	Accepted     bool            `json:"accepted"`
	Right        bool            `json:"right"`
	StopReason   string          `json:"stopReason,omitempty"`
	Seconds      float64         `json:"seconds"`
	Requests     int             `json:"requests"`
	Tokens       int64           `json:"tokens"`
	Cost         decimal.Decimal `json:"cost"`
	Currency     string          `json:"currency"`
	UnknownCalls int             `json:"unknownCalls"`
	Patch        string          `json:"patch,omitempty"`
	Solution     string          `json:"solution,omitempty"`
}

// spentOn sums the parts of a run that a strategy pays for.
func spentOn(runID string, boxes []api.Box, elapsed time.Duration) outcome {
	o := outcome{RunID: runID, Seconds: elapsed.Round(time.Millisecond).Seconds()}
	for _, box := range boxes {
		o.Requests += box.Calls
		o.Tokens += box.Usage.Prompt() + box.Usage.Output
		o.UnknownCalls += box.Cost.UnknownCalls
		if box.Cost.Amount != nil {
			o.Cost, o.Currency = o.Cost.Add(decimal.RequireFromString(box.Cost.Amount.String())), box.Cost.Currency
		}
	}
	return o
}

func (o outcome) verdict() string {
	switch {
	case o.Right:
		return "right"
	case o.Accepted:
		return "accepted but wrong"
	}
	return "not accepted"
}
