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

func TestARunsOwnLimitOnAnEndpointHoldsItsRequestsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	r := w.start("")
	r.account.Channels = NewChannels(map[string]int{"e": 1})
	w.equal(r.account.Channels["e"].Acquire(t.Context(), 1), nil)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	r.ctx = ctx
	_, err := r.do(Call{ModelID: "m"})
	w.equal(err, context.DeadlineExceeded)
	w.equal(r.sent(), "")
}

func TestOnlyAReviewerSpendsTheReserve(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(plain, "runBudget: 0", "runBudget: 10, finalReviewReserve: 5", 1))
	r := w.start("")
	_, err := r.do(Call{ModelID: "m"})
	w.holds(err, "finalReviewReserve")
	r.ask(Call{ModelID: "m", Reviewer: true})
}

func TestAChangeOfCurrencyPausesARunUnderWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	r := w.start("")
	w.configure(strings.Replace(plain, "runBudget", "currency: CNY, runBudget", 1))
	_, err := r.do(Call{ModelID: "m"})
	w.holds(err, "currency changed to CNY")
}

func TestTheNextTurnIsHeldAtTheLastCountPlusItsNewBytes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(plain, "inputPrice: 0, outputPrice: 1000", "inputPrice: 1000, outputPrice: 0", 1))
	w.answers(always(scripted.Reply{Text: "fine", Usage: &adapters.Usage{Input: 1000, Output: 1}}))
	turn := func(bytes int) adapters.Request { return adapters.Request{Messages: user(strings.Repeat(".", bytes))} }
	before := w.start("").ask(Call{ModelID: "m", Request: turn(5000)}).Size
	_, err := w.start("1").do(Call{ModelID: "m", Request: turn(5500), Before: before})
	w.holds(err, "may take up to 1.5.")
	before.ModelID = "spare" // another model's count says nothing of this one's
	_, err = w.start("1").do(Call{ModelID: "m", Request: turn(5500), Before: before})
	w.holds(err, "may take up to 5.")
}

func TestAPromptThatTheServerCutDownIsNoticed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	for counted, cut := range map[int64]bool{2048: true, 5000: false} {
		w.answers(always(scripted.Reply{Text: "fine", Usage: &adapters.Usage{Input: counted, Output: 1}}))
		w.equal(w.start("").ask(Call{ModelID: "m", Request: adapters.Request{Messages: user(strings.Repeat("word ", 5000))}}).PartlySeen, cut)
	}
}

func TestARateLimitStillPausesWhenTheFallbackIsDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	w.answers(func(request scripted.Request) scripted.Reply {
		return map[string]scripted.Reply{"m": after("3600", worded(429, "slow down")), "spare": worded(402, "no")}[request.Model]
	})
	if _, err := w.start("").do(Call{ModelID: "m", FallbackID: "spare"}); !errors.As(err, new(*Pause)) {
		t.Errorf("got %v, want a pause", err)
	}
}

func TestARejectedToolCallIsATurnAndARefusalOfToolsIsRemembered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	r, call := w.start(""), Call{ModelID: "m", Request: adapters.Request{Tools: []adapters.Tool{{Name: "read"}}}}
	w.answers(always(coded(400, "tool_use_failed")))
	w.holds(r.ask(call).Rejected, "tool_use_failed")
	w.answers(always(worded(400, "m does not support tools")))
	_, err := r.do(call)
	w.holds(err, "does not support tools")
	w.equal(must(w.CallsTools(must(r.account.Config.Target("m")))), false)
}
