// Package api holds each tool's arguments and result. MCP, the command line and the local page all
// speak these types, so their JSON names are part of triad's contract with its users.
package api

import (
	"encoding/json"
	"time"

	"triad/adapters"
)

// RunArgs are the arguments of every tool that starts a run.
type RunArgs struct {
	Workspace   string   `json:"workspace,omitempty"`
	Budget      *float64 `json:"budget,omitempty" validate:"omitnil,gt=0"`
	OperationID string   `json:"operationId,omitempty" validate:"max=256"`
}

// Common gives access to the RunArgs that a tool's arguments embed.
func (a *RunArgs) Common() *RunArgs { return a }

// The states of a run.
const (
	StatusRunning     = "running"
	StatusDone        = "done"
	StatusPaused      = "paused"
	StatusInterrupted = "interrupted"
	StatusCancelled   = "cancelled"
	StatusError       = "error"
)

// RunInfo leads the result of every tool that starts a run, because some hosts cut the tail. It is
// the whole result while the run has nothing else to show.
type RunInfo struct {
	Status     string     `json:"status"`
	RunID      string     `json:"runId"`
	Next       *Next      `json:"next,omitempty"`
	Error      *Error     `json:"error,omitempty"`
	RetryAt    *time.Time `json:"retryAt,omitempty"`
	Progress   string     `json:"progress,omitempty"`
	Workspace  string     `json:"workspace,omitempty"`
	Truncated  bool       `json:"truncated,omitempty"`
	ResultFile string     `json:"resultFile,omitempty"`
	Spend
	Warnings []string        `json:"warnings"`
	Unsaved  []UnsavedAnswer `json:"unsaved,omitempty"`
}

// Info gives access to the RunInfo that a result embeds.
func (r *RunInfo) Info() *RunInfo { return r }

// Result is the result of any tool that starts a run.
type Result interface{ Info() *RunInfo }

// Spend is the tokens and money of a run, or of a part of one.
type Spend struct {
	Usage adapters.Usage `json:"usage"`
	Cost  Cost           `json:"cost"`
}

// Cost is money spent. Amount is what is known, and nil when nothing is.
type Cost struct {
	Amount       *json.Number `json:"amount"`
	Currency     string       `json:"currency"`
	UnknownCalls int          `json:"unknownCalls"`
	// EstimatedCalls had no complete token counts. Their hold, or an estimate from their text, is counted.
	EstimatedCalls int `json:"estimatedCalls,omitempty"`
}

// Error says why a call was refused, or why a run stopped.
type Error struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Refusal is the result of a call that was not carried out.
type Refusal struct {
	Status string `json:"status"`
	Error  Error  `json:"error"`
	// Next is set for an apply that met a conflict.
	Next *Next `json:"next,omitempty"`
}

// Next is the exact call to make to wait, to resume, to apply a patch, or to have one redone.
type Next struct {
	Tool string
	// Arguments are those of tri_job, and FollowUp those of any other tool.
	Arguments JobArgs
	FollowUp  json.RawMessage
}

// FollowUpCall returns the call of a tool that starts a run.
func FollowUpCall(tool string, arguments map[string]any) *Next {
	encoded, _ := json.Marshal(arguments) // they are strings and lists of them
	return &Next{Tool: tool, FollowUp: encoded}
}

// Input returns the call's arguments, whichever tool it is of.
func (n Next) Input() any {
	if n.FollowUp != nil {
		return n.FollowUp
	}
	return n.Arguments
}

type storedNext[T any] struct {
	Tool      string `json:"tool"`
	Arguments T      `json:"arguments"`
}

// MarshalJSON implements json.Marshaler.
func (n Next) MarshalJSON() ([]byte, error) { return json.Marshal(storedNext[any]{n.Tool, n.Input()}) }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Next) UnmarshalJSON(data []byte) error {
	var stored storedNext[json.RawMessage]
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*n = Next{Tool: stored.Tool}
	if n.Tool == "tri_job" {
		return json.Unmarshal(stored.Arguments, &n.Arguments)
	}
	n.FollowUp = stored.Arguments
	return nil
}

// List is a list of strings for which a lone string is accepted too, as models often send one.
type List []string

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = List{""}
	return json.Unmarshal(data, &(*l)[0])
}

// Adviser is a result whose advice depends on what has happened since it was stored.
type Adviser interface {
	// Replayed notes that a repeated call was given the stored result.
	Replayed()
	// PatchChanged makes the advice agree with the state of the patch.
	PatchChanged()
}
