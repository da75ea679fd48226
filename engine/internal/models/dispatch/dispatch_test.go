package dispatch

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/settings/config"
)

func TestAStoredAnswerIsReturnedAndNothingIsSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	r := w.start("")
	r.account.Step = "/place"
	first := must(w.Do(t.Context(), r.account, Call{ModelID: "m", Request: adapters.Request{Messages: user("hi")}}))
	w.equal(must(w.Do(t.Context(), r.account, Call{ModelID: "gone"})), first)
	w.equal(r.sent(), "m:8192")
}

func TestAnUnknownProtocolIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	_, err := List(t.Context(), w.Configs, config.Target{EndpointID: "e", Protocol: "smoke", Endpoint: adapters.Endpoint{BaseURL: w.provider.URL}})
	w.holds(err, `protocol "smoke"`)
}

func TestOnlyAnOutageGoesToTheFallback(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	for want, refusal := range map[string]scripted.Reply{"m:9 spare:9": worded(402, "no"), "m:9": worded(401, "no")} {
		w.answers(always(refusal))
		r := w.start("")
		_, _ = r.do(Call{ModelID: "m", FallbackID: "spare", Request: short}) // both fail
		w.equal(r.sent(), want)
	}
}

func TestAModelOfUnknownPriceIsRefusedUnderABudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(plain, "inputPrice: 0", "inputPrice: -1", 1))
	r := w.start("100")
	_, err := r.do(Call{ModelID: "m"})
	w.holds(err, "is unknown")
	w.equal(r.sent(), "")
}

func TestAChangedCapBindsARunUnderWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	r := w.start("100")
	r.ask(Call{ModelID: "m"})
	w.configure(strings.Replace(plain, "runBudget: 0", "runBudget: 8", 1))
	_, err := r.do(Call{ModelID: "m"})
	w.holds(err, "Raise settings.runBudget")
}

func TestAKeyIsRedactedUnlessTheAnswerMayBecomeAFile(t *testing.T) {
	t.Parallel()
	const key = "sk-test-0123456789abcdef"
	w := newWorld(t, plain)
	w.Keys.Remember(key)
	w.answers(says(key))
	r := w.start("")
	w.equal(strings.Contains(r.ask(Call{ModelID: "m"}).Message.Text, key), false)
	w.equal(r.ask(Call{ModelID: "m", Verbatim: true}).Message.Text, key)
}

func TestAnEndpointGetsNoMoreRequestsAtOnceThanItsLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(plain, "baseUrl", "maxConcurrent: 2, baseUrl", 1))
	var inFlight atomic.Int32
	w.answers(func(scripted.Request) scripted.Reply {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > 2 {
			t.Error("three requests were in flight")
		}
		time.Sleep(20 * time.Millisecond)
		return scripted.Reply{Text: "fine"}
	})
	r := w.start("")
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() { r.ask(Call{ModelID: "m"}) })
	}
	callers.Wait()
}

func TestACancelledCallIsChargedItsHoldAndNotRepeated(t *testing.T) {
	t.Parallel()
	w, stopped := newWorld(t, plain), errors.New("stopped")
	r := w.start("")
	ctx, cancel := context.WithCancelCause(t.Context())
	r.ctx = ctx
	w.answers(func(scripted.Request) scripted.Reply { cancel(stopped); return scripted.Reply{Delay: time.Hour} })
	_, err := r.do(Call{ModelID: "m", FallbackID: "spare"})
	w.equal(err, stopped)
	w.equal(r.sent(), "m:8192")
	w.equal(r.totals().Amount, "8.192")
}
