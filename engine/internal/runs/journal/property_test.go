package journal

import (
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"triad/adapters"
)

// The model counts in integers: a price is in hundredths, so a cost is in units of 1e-8.
type modelRequest struct {
	run                              int
	held                             *Held
	input, output, inPrice, outPrice int64
	known                            bool
	cost, tokens                     int64
}

type ledgerModel struct {
	store    *Store
	owners   [2]*Owner
	requests []*modelRequest
}

const modelRunCap, modelDayCap, modelReserve, modelRunTokens, modelDayTokens = 150_000, 250_000, 30_000, 2500, 1200

// fits restates the caps, counting the requests in flight or not.
func (m *ledgerModel) fits(r *modelRequest, reviewer, withHolds bool) bool {
	var run, day, runTokens, unpriced int64
	for _, other := range m.requests {
		if other.held != nil && !withHolds {
			continue
		}
		day += other.cost
		if other.run == r.run {
			run, runTokens = run+other.cost, runTokens+other.tokens
		}
		if !other.known {
			unpriced += other.tokens
		}
	}
	room := min(modelRunCap-run, modelDayCap-day)
	if !reviewer {
		room -= modelReserve
	}
	if runTokens+r.tokens > modelRunTokens {
		return false
	}
	if r.known {
		return r.cost == 0 || r.cost <= room
	}
	return room > 0 && unpriced+r.tokens <= modelDayTokens
}

func (m *ledgerModel) reserve(t *rapid.T) {
	r := &modelRequest{
		run: rapid.IntRange(0, 1).Draw(t, "run"), known: rapid.IntRange(0, 3).Draw(t, "priced") < 3,
		input: rapid.Int64Range(1, 400).Draw(t, "input"), output: rapid.Int64Range(1, 400).Draw(t, "output"),
	}
	if r.known {
		r.inPrice, r.outPrice = rapid.SampledFrom([]int64{77, 0, 131}).Draw(t, "inPrice"), rapid.SampledFrom([]int64{303, 0, 19}).Draw(t, "outPrice")
	}
	r.cost, r.tokens = r.input*r.inPrice+r.output*r.outPrice, r.input+r.output
	hold := Hold{
		InputTokens: r.input, OutputTokens: r.output, Reviewer: rapid.Bool().Draw(t, "reviewer"),
		Prices: Prices{Input: decimal.New(r.inPrice, -2), Output: decimal.New(r.outPrice, -2), Known: r.known},
	}
	held, err := m.owners[r.run].tryReserve(hold, Limits{
		Run: decimal.New(modelRunCap, -8), Daily: decimal.New(modelDayCap, -8), Reserve: decimal.New(modelReserve, -8),
		RunTokens: modelRunTokens, DailyTokens: modelDayTokens,
	})
	_, isRefusal := errors.AsType[*CapError](err)
	equal(t, isRefusal, !m.fits(r, hold.Reviewer, false))
	equal(t, held != nil, m.fits(r, hold.Reviewer, true))
	if r.held = held; held != nil {
		m.requests = append(m.requests, r)
	}
}

func (m *ledgerModel) settle(t *rapid.T) {
	open := slices.DeleteFunc(slices.Clone(m.requests), func(r *modelRequest) bool { return r.held == nil })
	if len(open) == 0 {
		t.Skip("nothing is in flight")
	}
	r := open[rapid.IntRange(0, len(open)-1).Draw(t, "request")]
	var err error
	switch rapid.SampledFrom([]string{"usage", "silence", "unbilled"}).Draw(t, "end") {
	case "usage":
		usage := adapters.Usage{Input: rapid.Int64Range(0, r.input).Draw(t, "input"), Output: rapid.Int64Range(0, r.output).Draw(t, "output"), CacheRead: 7}
		r.cost, r.tokens = usage.Input*r.inPrice+usage.Output*r.outPrice, usage.Input+usage.Output
		_, err = r.held.Settle(Settlement{Usage: &usage})
	case "silence":
		_, err = r.held.Settle(Settlement{})
	case "unbilled":
		r.cost, r.tokens, err = 0, 0, r.held.Release("refused")
	}
	check(t, err)
	r.held = nil
}

func (m *ledgerModel) dieAndResume(t *rapid.T) {
	run := rapid.IntRange(0, 1).Draw(t, "run")
	m.owners[run].unlock()
	var err error
	_, m.owners[run], err = m.store.Claim(m.owners[run].runID, nil)
	check(t, err)
	for _, r := range m.requests {
		if r.run == run {
			r.held = nil
		}
	}
}

func (m *ledgerModel) verify(t *rapid.T) {
	var spent [2]int64
	for _, r := range m.requests {
		if r.held == nil {
			spent[r.run] += r.cost
		}
	}
	for run, owner := range m.owners {
		equal(t, get(t, m.store, owner.runID).Totals.Amount.String(), decimal.New(spent[run], -8).String())
	}
	equal(t, max(spent[0], spent[1]) <= modelRunCap && spent[0]+spent[1] <= modelDayCap, true)
}

func TestLedgerAgreesWithAPlainModel(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "4", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			check(t, flag.Set(name, value))
		}
	}
	s := open(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		passDays(s, 1)
		m := &ledgerModel{store: s}
		for i := range m.owners {
			_, m.owners[i] = start(t, s)
		}
		t.Repeat(map[string]func(*rapid.T){"ask": m.reserve, "ask again": m.reserve, "settle": m.settle, "stop": m.dieAndResume, "": m.verify})

		var lines, runs decimal.Decimal
		for _, owner := range m.owners {
			check(t, owner.Finish(Ending{Status: Done}))
			runs = runs.Add(get(t, s, owner.runID).Totals.Amount)
			requests, err := s.Requests(owner.runID, "", 0)
			check(t, err)
			for _, r := range requests {
				if r.Cost != nil {
					lines = lines.Add(*r.Cost)
				}
			}
		}
		stats, err := s.Stats(1, Limits{})
		check(t, err)
		equal(t, stats.Today.Amount.String(), lines.String())
		equal(t, runs.String(), lines.String())
	})
}
