package journal

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/engine/internal/fault"
)

// tester is what testing.TB and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t tester, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func wantFault(t tester, err error, kind fault.Kind, words ...string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind {
		t.Fatalf("got %v (%s), want kind %s", err, fault.KindOf(err), kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("%q lacks %q", err, word)
		}
	}
}

func dec(text string) decimal.Decimal { return decimal.RequireFromString(text) }

func open(t testing.TB, home string) *Store {
	t.Helper()
	s, err := Open(home)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	// No test may straddle midnight.
	began, noon := time.Now(), time.Date(2030, 6, 15, 12, 0, 0, 0, time.Local)
	s.now = func() time.Time { return noon.Add(time.Since(began)) }
	return s
}

func passDays(s *Store, days int) {
	now := s.now
	s.now = func() time.Time { return now().AddDate(0, 0, days) }
}

func start(t tester, s *Store) (string, *Owner) {
	t.Helper()
	run, owner, err := s.Start(NewRun{Tool: "tri_run", Snapshot: []byte("plan")})
	check(t, err)
	return run.ID, owner
}

func get(t tester, s *Store, id string) Run {
	t.Helper()
	run, err := s.Get(id)
	check(t, err)
	return run
}

// dollarHold may cost 0.2 for its input, at the cache-write price, and 0.8 for its output.
func dollarHold() Hold {
	return Hold{
		Node: "draft", ModelID: "cheap", Model: "vendor/small", Endpoint: "local", InputTokens: 1000, OutputTokens: 2000,
		Prices: Prices{Input: dec("100"), CacheWrite: dec("200"), CacheRead: dec("10"), Output: dec("400"), Known: true, Source: "config"},
	}
}

func unpricedHold() Hold {
	hold := dollarHold()
	hold.Prices, hold.Model = Prices{}, "mystery"
	return hold
}

// halfDollar settles a dollarHold at 0.5.
func halfDollar() Settlement { return Settlement{Usage: &adapters.Usage{Input: 1000, Output: 1000}} }

func reserve(t tester, o *Owner, hold Hold, caps Limits) *Held {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	held, err := o.Reserve(ctx, hold, caps)
	check(t, err)
	return held
}

func call(t tester, o *Owner, hold Hold, caps Limits, s Settlement) Totals {
	t.Helper()
	totals, err := reserve(t, o, hold, caps).Settle(s)
	check(t, err)
	return totals
}

func refused(t *testing.T, o *Owner, hold Hold, caps Limits, setting string) *CapError {
	t.Helper()
	_, err := o.Reserve(t.Context(), hold, caps)
	wantFault(t, err, fault.Budget, setting)
	refusal, _ := errors.AsType[*CapError](err)
	equal(t, refusal.Setting, setting)
	return refusal
}
