package released

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"triad/adapters/scripted"
)

// exchange is a request, as describe writes it, and the provider's reply.
type exchange struct {
	Request string         `json:"request"`
	Reply   scripted.Reply `json:"reply"`
}

// describe writes out what a run fixes about a request: the model, the prompts, the tools and the form of
// the answer, and also the key. Output caps and cache markers are left out, as they follow today's settings.
func (s *site) describe(request scripted.Request) string {
	var text strings.Builder
	fmt.Fprintf(&text, "model %s\nkey %q\n[system]\n%s\n", request.Model, request.Header.Get("Authorization"), request.System)
	for _, message := range request.Messages {
		fmt.Fprintf(&text, "[%s]\n", message.Role)
		for _, result := range message.ToolResults {
			fmt.Fprintf(&text, "result of %s, failed %t:\n%s\n", result.CallID, result.IsError, result.Text)
		}
		fmt.Fprintln(&text, message.Text)
		for _, image := range message.Images {
			fmt.Fprintf(&text, "image %s %s\n", image.MediaType, hashOf(string(image.Data)))
		}
		for _, call := range message.ToolCalls {
			fmt.Fprintf(&text, "call %s: %s %s\n", call.ID, call.Name, call.Arguments)
		}
	}
	var body struct {
		Tools  []object
		Format object `json:"response_format"`
	}
	_ = json.Unmarshal(request.Body, &body) // the provider has already read it as JSON
	for _, tool := range body.Tools {
		delete(tool, "cache_control")
		fmt.Fprintf(&text, "[tool] %s\n", encode(tool))
	}
	fmt.Fprintf(&text, "[format] %s\n", encode(body.Format))
	return s.generalize(text.String())
}

// record answers from a script, and returns a function that takes the exchanges since it was last called.
func (s *site) record(answer script) (take func() []exchange) {
	var mu sync.Mutex
	var seen []exchange
	s.answer(func(request scripted.Request) scripted.Reply {
		reply := answer(request)
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, exchange{s.describe(request), reply})
		return reply
	})
	return func() (taken []exchange) {
		mu.Lock()
		defer mu.Unlock()
		taken, seen = seen, nil
		return taken
	}
}

// expect gives each of the exchanges' requests its recorded reply, and refuses any other.
func (s *site) expect(exchanges []exchange) (take func() []exchange) {
	return s.record(func(request scripted.Request) scripted.Reply {
		if i := indexOf(exchanges, s.describe(request)); i >= 0 {
			return exchanges[i].Reply
		}
		return refusal
	})
}

func indexOf(exchanges []exchange, request string) int {
	return slices.IndexFunc(exchanges, func(e exchange) bool { return e.Request == request })
}

// without takes one exchange out of all for each of some that has the same request.
func without(all, some []exchange) []exchange {
	all = slices.Clone(all)
	for _, e := range some {
		if i := indexOf(all, e.Request); i >= 0 {
			all = slices.Delete(all, i, i+1)
		}
	}
	return all
}

// requestFaults compares the requests that were sent with those that the release sent, in any order.
// Where candidates race, a loser may be cancelled before it sends its request.
func requestFaults(released, sent, finished []exchange, racing bool) (faults []string) {
	unsent := without(released, sent)
	for _, extra := range without(sent, released) {
		switch {
		case indexOf(finished, extra.Request) >= 0:
			faults = append(faults, "a finished call was sent again, so the user pays twice:\n"+extra.Request)
		case indexOf(released, extra.Request) >= 0:
			faults = append(faults, "this request was sent more often than the release sent it:\n"+extra.Request)
		case len(unsent) == 0 && len(finished) == 0:
			faults = append(faults, "the release sent no such request:\n"+extra.Request)
		default:
			faults = append(faults, "the release sent no such request; a run must keep the prompts and tools that it began with. The nearest:\n"+
				nearestDiff(extra, unsent, finished))
		}
	}
	if len(faults) == 0 && len(unsent) > 0 && !racing {
		faults = append(faults, fmt.Sprintf("%d of the release's requests were not sent. The first:\n%s", len(unsent), unsent[0].Request))
	}
	return faults
}

func nearestDiff(sent exchange, unsent, finished []exchange) string {
	var diffs []string
	for _, e := range unsent {
		diffs = append(diffs, udiff.Unified("released", "today", e.Request, sent.Request))
	}
	for _, e := range finished {
		diffs = append(diffs, udiff.Unified("released, and already paid for", "today", e.Request, sent.Request))
	}
	return slices.MinFunc(diffs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}
