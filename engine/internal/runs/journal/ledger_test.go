package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"triad/adapters"
)

func summary(t Totals) string {
	return fmt.Sprintf("%s %s, %d known, %d unknown, %d estimated, %v", t.Amount, t.Currency, t.KnownCalls, t.UnknownCalls, t.EstimatedCalls, t.Usage)
}

func TestSettlement(t *testing.T) {
	s := open(t, t.TempDir())
	all := &adapters.Usage{Input: 1, CacheRead: 2, CacheWrite: 3, Output: 4}
	yuan, rated := Limits{Currency: "cny"}, Limits{Currency: "CNY", USDRate: dec("7.1")}
	for name, c := range map[string]struct {
		hold       Hold
		caps       Limits
		settlement Settlement
		want       string
	}{
		"four prices":     {dollarHold(), Limits{}, Settlement{Usage: all}, "0.00232 USD, 1 known, 0 unknown, 0 estimated, {1 2 3 4}"},
		"no usage":        {dollarHold(), Limits{}, Settlement{}, "1 USD, 1 known, 0 unknown, 1 estimated, {0 0 0 0}"},
		"partial input":   {dollarHold(), Limits{}, Settlement{Usage: &adapters.Usage{Input: 10}, Partial: true}, "0.801 USD, 1 known, 0 unknown, 1 estimated, {10 0 0 0}"},
		"partial output":  {dollarHold(), Limits{}, Settlement{Usage: &adapters.Usage{Output: 10}, Partial: true}, "0.204 USD, 1 known, 0 unknown, 1 estimated, {0 0 0 10}"},
		"provider's cost": {dollarHold(), rated, Settlement{Usage: all, CostUSD: "1e-1"}, "0.71 CNY, 1 known, 0 unknown, 0 estimated, {1 2 3 4}"},
		"no rate":         {dollarHold(), yuan, Settlement{Usage: all, CostUSD: "0.1"}, "0.00232 CNY, 1 known, 0 unknown, 0 estimated, {1 2 3 4}"},
		"unknown":         {unpricedHold(), Limits{}, Settlement{Usage: all}, "0 USD, 0 known, 1 unknown, 0 estimated, {1 2 3 4}"},
		"unknown, costed": {unpricedHold(), Limits{}, Settlement{Usage: all, CostUSD: "0.1"}, "0.1 USD, 1 known, 0 unknown, 0 estimated, {1 2 3 4}"},
		"negative":        {dollarHold(), Limits{}, Settlement{Usage: &adapters.Usage{Input: -5, Output: 1}, CostUSD: "-1"}, "0.0004 USD, 1 known, 0 unknown, 0 estimated, {0 0 0 1}"},
		"absurd cost":     {unpricedHold(), Limits{}, Settlement{Usage: all, CostUSD: "1e999999999"}, "0 USD, 0 known, 1 unknown, 0 estimated, {1 2 3 4}"},
	} {
		t.Run(name, func(t *testing.T) {
			id, owner := start(t, s)
			equal(t, summary(call(t, owner, c.hold, c.caps, c.settlement)), c.want)
			equal(t, summary(get(t, s, id).Totals), c.want)
			nodes, err := s.NodeTotals(id)
			check(t, err)
			equal(t, summary(nodes["draft"]), c.want)
		})
	}
}

func TestRequestsListFailuresAndUnknowns(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	call(t, owner, dollarHold(), Limits{}, halfDollar())
	released := reserve(t, owner, dollarHold(), Limits{})
	check(t, released.Release("429"))
	equal(t, released.Release("again") != nil, true)
	call(t, owner, unpricedHold(), Limits{}, Settlement{Failure: "cut"})
	reserve(t, owner, Hold{Node: "review"}, Limits{})
	requests, err := s.Requests(id, "draft", 2)
	check(t, err)
	equal(t, len(requests), 2)
	for i, want := range []string{"released 429 0 <nil> 0", "settled cut <nil> <nil> 3000"} {
		r := requests[i]
		equal(t, fmt.Sprintf("%s %s %v %v %d", r.State, r.Failure, r.Cost, r.Usage, r.EstimatedTokens), want)
	}
	check(t, owner.Finish(Ending{Status: Cancelled}))
	equal(t, summary(get(t, s, id).Totals), "0.5 USD, 1 known, 2 unknown, 2 estimated, {1000 0 0 1000}")
}

func TestEachCapHasItsOwnScope(t *testing.T) {
	home := t.TempDir()
	s, other := open(t, home), open(t, home)
	_, first := start(t, s)
	_, second := start(t, s)
	_, elsewhere := start(t, other)
	call(t, first, dollarHold(), Limits{}, halfDollar())
	limit := dec("1.49")

	e := refused(t, first, dollarHold(), Limits{Run: limit, Daily: limit}, "runBudget")
	equal(t, fmt.Sprint(e.Limit, e.Spent, e.Needed, e.RetryAt == nil), "1.49 0.5 1 true")
	check(t, reserve(t, first, dollarHold(), Limits{Run: dec("1.5")}).Release(""))
	check(t, reserve(t, second, dollarHold(), Limits{Run: limit}).Release(""))
	_ = refused(t, second, dollarHold(), Limits{Session: limit}, "sessionBudget")
	check(t, reserve(t, elsewhere, dollarHold(), Limits{Session: limit}).Release(""))
	e = refused(t, elsewhere, dollarHold(), Limits{Daily: limit}, "dailyBudget")
	equal(t, e.RetryAt.Format(time.DateTime), "2030-06-16 00:00:00")
	equal(t, refused(t, elsewhere, dollarHold(), Limits{Daily: dec("0.9")}, "dailyBudget").RetryAt, nil)
	passDays(other, 1)
	reserve(t, elsewhere, dollarHold(), Limits{Daily: limit})

	reserve(t, first, Hold{Prices: Prices{Known: true}, InputTokens: 9}, Limits{Run: dec("0.1")})
	reserve(t, first, unpricedHold(), Limits{Run: dec("0.6")})
	_ = refused(t, first, unpricedHold(), Limits{Run: dec("0.5")}, "runBudget")
}

func TestOnlyReviewersSpendTheReserve(t *testing.T) {
	_, owner := start(t, open(t, t.TempDir()))
	caps, hold := Limits{Run: dec("1.2"), Reserve: dec("0.3")}, dollarHold()
	equal(t, refused(t, owner, hold, caps, "runBudget").Error(), "runBudget is 1.2 USD, of which 0 is spent, and the next request may take up to 1; "+
		"it would fit, but finalReviewReserve keeps 0.3 for reviewers")
	hold.Reviewer = true
	call(t, owner, hold, caps, halfDollar())
	equal(t, refused(t, owner, dollarHold(), caps, "runBudget").Reserve.IsZero(), true)
}

func TestTokenCaps(t *testing.T) {
	_, owner := start(t, open(t, t.TempDir()))
	call(t, owner, dollarHold(), Limits{}, Settlement{Usage: &adapters.Usage{Input: 1, CacheRead: 5000, CacheWrite: 2, Output: 4}})
	call(t, owner, unpricedHold(), Limits{DailyTokens: 3000}, Settlement{})
	equal(t, refused(t, owner, dollarHold(), Limits{RunTokens: 6006}, "runTokens").Spent.String(), "3007")
	equal(t, refused(t, owner, unpricedHold(), Limits{DailyTokens: 5999}, "dailyTokens").Spent.String(), "3000")
	reserve(t, owner, dollarHold(), Limits{RunTokens: 6007, DailyTokens: 1})
}

func TestReserveWaitsForLiveHolds(t *testing.T) {
	home := t.TempDir()
	s, caps := open(t, home), Limits{Daily: dec("1.5")}
	for _, waiting := range []*Store{s, open(t, home)} {
		_, first := start(t, s)
		_, second := start(t, waiting)
		held := reserve(t, first, dollarHold(), caps)
		ctx, cancel := context.WithTimeout(t.Context(), 60*time.Millisecond)
		_, err := second.Reserve(ctx, dollarHold(), caps)
		cancel()
		equal(t, errors.Is(err, context.DeadlineExceeded), true)
		released := make(chan error)
		time.AfterFunc(10*time.Millisecond, func() { released <- held.Release("") })
		check(t, reserve(t, second, dollarHold(), caps).Release(""))
		check(t, <-released)
	}
}

func TestManyGoroutinesShareOneRunCap(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	var callers sync.WaitGroup
	for range 40 {
		callers.Go(func() {
			held, err := owner.Reserve(t.Context(), dollarHold(), Limits{Run: dec("10")})
			if err == nil {
				_, err = held.Settle(halfDollar())
			}
			if _, refused := errors.AsType[*CapError](err); err != nil && !refused {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	equal(t, get(t, s, id).Totals.Amount.String(), "9.5")
}

func TestChangeOfCurrencyWithinADay(t *testing.T) {
	s := open(t, t.TempDir())
	id, owner := start(t, s)
	call(t, owner, dollarHold(), Limits{}, halfDollar())
	yuan := Limits{Daily: dec("4.4"), Currency: "CNY"}
	equal(t, refused(t, owner, dollarHold(), yuan, "dailyBudget").Unconverted, "0.5 USD")
	yuan.USDRate = dec("7")
	equal(t, refused(t, owner, dollarHold(), yuan, "dailyBudget").Spent.String(), "3.5")
	yuan.Daily = dec("4.5")
	call(t, owner, dollarHold(), yuan, Settlement{CostUSD: "0.1"})
	equal(t, get(t, s, id).Totals.Amount.String(), "4.2")
	equal(t, refused(t, owner, dollarHold(), Limits{Daily: dec("1")}, "dailyBudget").Spent.String(), "0.6")

	call(t, owner, dollarHold(), Limits{Currency: "EUR"}, halfDollar())
	equal(t, summary(get(t, s, id).Totals), "0.5 EUR, 1 known, 2 unknown, 1 estimated, {2000 0 0 2000}")
}

func TestStatsAreInTheCurrencyOfTheCaps(t *testing.T) {
	s := open(t, t.TempDir())
	_, owner := start(t, s)
	call(t, owner, dollarHold(), Limits{Currency: "CNY", USDRate: dec("7")}, halfDollar())
	stats, err := s.Stats(1, Limits{})
	check(t, err)
	for _, totals := range []Totals{stats.Today, stats.Total, stats.Models[0].Totals} {
		equal(t, totals.Amount.String()+" "+totals.Currency, "0.07142857 USD")
	}
}

func TestStats(t *testing.T) {
	s := open(t, t.TempDir())
	for day := range 3 {
		passDays(s, 1)
		_, owner := start(t, s)
		call(t, owner, dollarHold(), Limits{}, halfDollar())
		call(t, owner, unpricedHold(), Limits{}, Settlement{})
		check(t, owner.Finish(Ending{Status: Done, Passed: day < 2}))
	}
	stats, err := s.Stats(2, Limits{})
	check(t, err)
	equal(t, fmt.Sprint(len(stats.Days), stats.Runs, len(stats.Passed), stats.Passed[0].Totals.Amount, stats.CostPerPass), "2 2 1 0.5 1")
	equal(t, stats.Days[0].Day, "2030-06-18")
	equal(t, summary(stats.Today), "0.5 USD, 1 known, 1 unknown, 1 estimated, {1000 0 0 1000}")
	equal(t, stats.Models[0].Model+" "+summary(stats.Models[0].Totals), "vendor/small 1 USD, 2 known, 0 unknown, 0 estimated, {2000 0 0 2000}")
	equal(t, stats.Models[1].Totals.UnknownCalls, 2)
	stats, err = s.Stats(0, Limits{})
	check(t, err)
	equal(t, fmt.Sprint(stats.Total.Amount, stats.CostPerPass), "1.5 0.75")
}
