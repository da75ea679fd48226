// Package dispatch is the one path of every model call: journal, fallback, retry and degrade, a
// concurrency slot, a hold on the budget, and then a wire.
package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/text/redact"
)

// Dispatcher holds what all runs of a process share.
type Dispatcher struct {
	Configs *config.Store
	Keys    *secret.Keys
	Journal *journal.Store

	// learning keeps answers that arrive together from overwriting each other's overruns.
	learning sync.Mutex
	slots    sync.Map // slotKey → *semaphore.Weighted
	// clock is nil outside tests.
	clock interface {
		Now() time.Time
		After(time.Duration) <-chan time.Time
	}
}

func (d *Dispatcher) now() time.Time {
	if d.clock == nil {
		return time.Now()
	}
	return d.clock.Now()
}

func (d *Dispatcher) after(wait time.Duration) <-chan time.Time {
	if d.clock == nil {
		return time.After(wait)
	}
	return d.clock.After(wait)
}

// Account says who pays for a call, and where its answer is kept.
type Account struct {
	Owner  *journal.Owner
	Config *config.Config
	// Budget is the run's own cap, if its caller gave one.
	Budget *decimal.Decimal
	// Step is the call's place in the run, and Box the part of the call graph that it is billed to.
	Step, Box string
	Channels  Channels
	Progress  func(string)
	Secrets   *redact.Redactor
}

// Call is one question to a model.
type Call struct {
	ModelID string
	// FallbackID answers instead on an outage or an empty account.
	FallbackID string
	// Request needs no model name. What it leaves at zero comes from the model's config.
	Request adapters.Request
	// Room is the MoreRoom of an answer that was cut off, when this call asks again.
	Room int
	// Reviewer lets the call spend finalReviewReserve.
	Reviewer bool
	// Before is the size of this conversation's last request, which sharpens the estimate of the next.
	Before Size
	// Verbatim keeps keys in the answer, because it may become a changeset.
	Verbatim bool
	// Probe makes no retry and forgets what was learnt about the model, to show how it behaves now.
	Probe bool
	// Assign, if set, is what an agent program gets in the place of Request. Otherwise it gets Request's
	// text, and no files.
	Assign func(context.Context) (Assignment, error)
}

// Size is a request's length in bytes and, as the provider counted it, in tokens.
type Size struct {
	ModelID string `json:"modelId"`
	Bytes   int64  `json:"bytes"`
	Tokens  int64  `json:"tokens"`
}

// Answer is a finished call, as the journal keeps it.
type Answer struct {
	Message adapters.Message `json:"message"`
	// ModelID is the model that answered, which may be the successor of a default one. FallbackFrom is
	// the call's own model, if its fallback answered.
	ModelID      string `json:"modelId"`
	FallbackFrom string `json:"fallbackFrom,omitempty"`
	Truncated    bool   `json:"truncated,omitempty"`
	// CutAt is the output cap at which a Truncated answer stopped.
	CutAt int `json:"cutAt,omitempty"`
	// MoreRoom is a larger output cap that the model would take, or zero.
	MoreRoom int `json:"moreRoom,omitempty"`
	// PartlySeen says that the server cut the prompt down before the model read it.
	PartlySeen bool `json:"partlySeen,omitempty"`
	// Rejected is the provider's complaint about a malformed tool call. There is then no message.
	Rejected string   `json:"rejected,omitempty"`
	Degraded []string `json:"degraded,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Size     Size     `json:"size"`
	Ms       int64    `json:"ms"`
	// Launch is set when an agent program answered.
	Launch *Launch `json:"launch,omitempty"`
	// CutText is what a first try said before it was cut off, where a second was made.
	CutText string `json:"-"`
}

// Do returns the journal's answer for this place in the run, or else asks and stores it.
func (d *Dispatcher) Do(ctx context.Context, account Account, call Call) (Answer, error) {
	stored, ok, err := account.Owner.Step(account.Step)
	if err != nil {
		return Answer{}, err
	}
	if !ok {
		stored, err = d.withFallback(ctx, account, call)
		if err != nil {
			return Answer{}, err
		}
	}
	// A fresh answer is read back like a stored one, so that a resumed run sees the very same thing.
	var answer Answer
	if err := json.Unmarshal(stored, &answer); err != nil {
		return Answer{}, fault.New(fault.Storage, "the stored step %q is damaged; start a new run: %w",
			account.Step, err)
	}
	return answer, nil
}

func (d *Dispatcher) withFallback(ctx context.Context, account Account, call Call) ([]byte, error) {
	started := time.Now()
	call.Request = withoutSecrets(call.Request, account.Secrets)
	first := exchange{Dispatcher: d, account: account, call: call, started: started}
	stored, err := first.run(ctx, call.ModelID)
	if !IsOutage(err) || !first.hasFallback() {
		return stored, err
	}
	account.Progress(fmt.Sprintf("%s is unavailable; asking %s", call.ModelID, call.FallbackID))
	second := exchange{Dispatcher: d, account: account, call: call, started: started, outage: err}
	stored, fallbackErr := second.run(ctx, call.FallbackID)
	if _, waits := errors.AsType[*Pause](err); waits && IsOutage(fallbackErr) {
		// Waiting mends the first model, which is more use to know than the fallback's failure.
		return nil, fmt.Errorf("%w; its fallback failed too: %s", err, fallbackErr.Error())
	}
	if fallbackErr != nil {
		return nil, fmt.Errorf("%w; it was the fallback for %s", fallbackErr, err.Error())
	}
	return stored, nil
}

// withoutSecrets leaves a model's own turns as they are: they hold nothing that it was not shown, and may be signed.
func withoutSecrets(request adapters.Request, secrets *redact.Redactor) adapters.Request {
	request.System = secrets.Text(request.System)
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		message := &request.Messages[i]
		if message.Role == adapters.Assistant {
			continue
		}
		message.Text = secrets.Text(message.Text)
		message.ToolResults = slices.Clone(message.ToolResults)
		for j, result := range message.ToolResults {
			message.ToolResults[j].Text = secrets.Text(result.Text)
		}
	}
	return request
}
