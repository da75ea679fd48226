// Package reviewtest scripts the models of pipeline and review tests.
package reviewtest

import (
	"sync"

	"triad/adapters/scripted"
)

// Replies that stand for a provider's behaviour in InTurn.
const (
	// Down is an empty account: an outage that is not retried.
	Down = "(down)"
	// CutOff is a passing verdict that stopped at the output cap.
	CutOff = "(cut off)"
)

// Lines are each model's replies, in order.
type Lines = map[string][]string

// InTurn is a script in which each model says its lines one by one, and then repeats the last.
func InTurn(lines Lines) func(scripted.Request) scripted.Reply {
	var mu sync.Mutex
	said := map[string]int{}
	return func(request scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		own := lines[request.Model]
		line := own[min(said[request.Model], len(own)-1)]
		said[request.Model]++
		switch line {
		case Down:
			return scripted.Reply{Status: 402, Body: `{"error": {"message": "Insufficient Balance"}}`}
		case CutOff:
			return scripted.Reply{Text: `{"pass": true}`, Truncated: true}
		}
		return scripted.Reply{Text: line}
	}
}
