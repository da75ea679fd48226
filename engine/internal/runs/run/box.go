package run

import (
	"encoding/json"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/runs/journal"
)

// The statuses that a box has without its tool's say.
const (
	boxRunning = "running"
	// Stopped is the status of a box that an error, a pause or a cancellation ended.
	Stopped = "stopped"
)

// Label describes a box of the call graph: one real agent, layer or set of commands.
type Label struct {
	// Kind is a layer's kind, a role's name, or "commands".
	Kind, Name, Model string
	// After holds the keys of the boxes whose work this one takes up.
	After []string
	// Rework says that it takes up a complaint.
	Rework bool
}

// Box is a place that shows in the call graph. Model calls made inside it are billed to it.
type Box struct {
	Scope
	node journal.Node
}

// Open starts a box at this place.
func (s Scope) Open(label Label) *Box {
	s.mu.Lock()
	node, seen := s.boxes[s.Key]
	s.mu.Unlock()
	box := &Box{Scope: s, node: node}
	box.box = s.Key
	if seen && node.Status != boxRunning && node.Status != Stopped {
		return box // replayed: it keeps the times of the execution that did the work
	}
	box.node = journal.Node{
		Key: s.Key, Parent: s.box, Kind: label.Kind, Name: label.Name, Model: label.Model,
		After: label.After, Rework: label.Rework, Status: boxRunning, Started: time.Now(),
	}
	box.put()
	return box
}

// Answered names the model that really answered, which may be a fallback.
func (b *Box) Answered(modelID string) {
	if modelID != "" {
		b.node.Model = modelID
	}
}

// Close ends the box with a status or, when err is not nil, as Stopped.
func (b *Box) Close(status string, detail api.BoxDetail, err error) {
	if err != nil {
		status, detail.Error = Stopped, err.Error()
	} else if b.node.Status == status {
		return
	}
	encoded, _ := json.Marshal(detail)
	b.node.Status = status
	b.node.Detail = encoded
	b.node.Ended = time.Now()
	b.put()
}

func (b *Box) put() {
	b.mu.Lock()
	brief := b.node
	brief.Detail = nil
	b.boxes[b.Key] = brief
	b.mu.Unlock()
	if err := b.Owner.PutNode(b.node); err != nil {
		b.Warn("the call graph is incomplete: %v", err)
	}
	name := b.node.Name
	if b.node.Model != "" {
		name += " (" + b.node.Model + ")"
	}
	b.Progress(name + ": " + b.node.Status)
}

// Ledger is what each box of a run has spent, failed attempts included.
type Ledger struct {
	boxes    map[string]journal.Totals
	currency string
}

// Ledger reads the run's spend so far.
func (r *Run) Ledger() (Ledger, error) {
	boxes, err := r.Journal.NodeTotals(r.ID)
	return Ledger{boxes, r.Config.Settings.Currency}, err
}

// Under sums the boxes at and inside the given places.
func (l Ledger) Under(keys ...string) api.Spend {
	sum := journal.Totals{Currency: l.currency}
	for box, totals := range l.boxes {
		for _, key := range keys {
			if box == key || strings.HasPrefix(box, key+"/") {
				sum.Usage = sum.Usage.Plus(totals.Usage)
				sum.Amount = sum.Amount.Add(totals.Amount)
				sum.KnownCalls += totals.KnownCalls
				sum.UnknownCalls += totals.UnknownCalls
				sum.EstimatedCalls += totals.EstimatedCalls
				break
			}
		}
	}
	return SpendOf(sum)
}

// SpendOf shows totals as results do: an amount of which nothing is known is nil, not zero.
func SpendOf(totals journal.Totals) api.Spend {
	cost := api.Cost{Currency: totals.Currency, UnknownCalls: totals.UnknownCalls,
		EstimatedCalls: totals.EstimatedCalls}
	if totals.KnownCalls > 0 || totals.UnknownCalls == 0 {
		cost.Amount = new(json.Number(totals.Amount.String()))
	}
	return api.Spend{Usage: totals.Usage, Cost: cost}
}
