package api

import (
	"encoding/json"
	"time"

	"triad/adapters"
	"triad/handoff"
)

// Graph is a run with one box for each real agent, layer or set of commands.
type Graph struct {
	RunSummary
	Workspace string         `json:"workspace,omitempty"`
	Usage     adapters.Usage `json:"usage"`
	Error     *Error         `json:"error,omitempty"`
	// OwnCap is the budget that the call gave, where that has paused the run and a higher one is allowed.
	OwnCap *json.Number `json:"ownCap,omitempty"`
	// Actions are those of cancel, resume, apply and undo that the run allows now.
	Actions []string `json:"actions"`
	// AppliesAccepted says that the run allows an apply, and that it would write only accepted work.
	AppliesAccepted bool  `json:"appliesAccepted,omitempty"`
	Boxes           []Box `json:"boxes"`
}

// Box is one node of a Graph. Its spend is its own, without that of the boxes inside it.
type Box struct {
	Key string `json:"key"`
	// Parent is the box that called this one, and After those whose work it takes up.
	Parent string   `json:"parent,omitempty"`
	After  []string `json:"after,omitempty"`
	Rework bool     `json:"rework,omitempty"`
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Model  string   `json:"model,omitempty"`
	Status string   `json:"status"`
	Ms     int64    `json:"ms"`
	Calls  int      `json:"calls"`
	// RunID is the child run that the box stands for, if it does.
	RunID string `json:"runId,omitempty"`
	Spend
}

// BoxDetail is what a box produced.
type BoxDetail struct {
	Text   string          `json:"text,omitempty"`
	Issues []handoff.Issue `json:"issues,omitempty"`
	Checks []Check         `json:"checks,omitempty"`
	Diff   string          `json:"diff,omitempty"`
	Error  string          `json:"error,omitempty"`
	// Requests are the newest historyLimit lines of the ledger.
	Requests []Request `json:"requests,omitempty"`
}

// Request is one HTTP request to a model. Usage and Cost are nil while they are unknown.
type Request struct {
	ModelID    string          `json:"modelId"`
	Model      string          `json:"model"`
	Endpoint   string          `json:"endpoint"`
	State      string          `json:"state"`
	Started    time.Time       `json:"started"`
	Ms         int64           `json:"ms"`
	Usage      *adapters.Usage `json:"usage"`
	Cost       *json.Number    `json:"cost"`
	Currency   string          `json:"currency"`
	CostSource string          `json:"costSource,omitempty"`
	PriceDate  string          `json:"priceDate,omitempty"`
	Estimated  bool            `json:"estimated,omitempty"`
	Failure    string          `json:"failure,omitempty"`
}

// Stats is the spend of the last days, against the caps. A cap of zero is off.
type Stats struct {
	// Day is today's date in TimeZone, the zone in which the home's days end.
	Day         string       `json:"day"`
	TimeZone    string       `json:"timeZone"`
	Total       Spend        `json:"total"`
	Today       Spend        `json:"today"`
	DailyBudget float64      `json:"dailyBudget"`
	RunBudget   float64      `json:"runBudget"`
	Days        []NamedSpend `json:"days"`
	Models      []NamedSpend `json:"models"`
	Runs        int          `json:"runs"`
	Passed      []RunSummary `json:"passed"`
	// CostPerPass is all spend, failed runs included, over the passed runs.
	CostPerPass *json.Number `json:"costPerPass"`
	Changes     ChangeStats  `json:"changes"`
}

// NamedSpend is the spend of one day or one model.
type NamedSpend struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
	Spend
}

// Pruned is what a prune removed.
type Pruned struct {
	Runs  int   `json:"runs"`
	Bytes int64 `json:"bytes"`
}
