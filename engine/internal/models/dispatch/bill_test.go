package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/settings/catalog"
)

func TestACountThatCannotBeTrueGivesWayToAnEstimate(t *testing.T) {
	t.Parallel()
	w, essay := wireWorld(t, "m"), strings.Repeat("words ", 800)
	for _, c := range []struct {
		prompt, text     string
		usage            adapters.Usage
		dollars, warning string
	}{
		{"hi", essay, adapters.Usage{Input: 9, Output: 900}, "0.9", ""},
		{"hi", essay, adapters.Usage{Input: 9}, "1.601", "few output"},
		{"hi", essay, adapters.Usage{Input: 9, Output: 1}, "1.601", "few output"},
		{"hi", "ok", adapters.Usage{Input: 9, Output: 9_000_000}, "4", "many output"},
		{"hi", "ok", adapters.Usage{Input: 9, Output: 5000}, "5", "more output than its cap"},
		{"hi", "ok", adapters.Usage{Input: 9_000_000, Output: 1}, "0.001", "many input"},
		{"hi", "ok", adapters.Usage{Input: 20_000, Output: 1}, "0.001", ""},
		{"hi", "ok", adapters.Usage{Output: 1}, "0.001", "few input"},
		{essay + essay + essay, "ok", adapters.Usage{Input: 3, Output: 1}, "0.001", "few input"},
	} {
		w.answers(always(scripted.Reply{Text: c.text, Usage: &c.usage}))
		for _, protocol := range everyWire {
			r := w.start("")
			answer := r.ask(Call{ModelID: "m@" + string(protocol), Request: adapters.Request{Messages: user(c.prompt)}})
			line, warnings := must(w.Journal.Requests(r.id, "", 0))[0], strings.Join(answer.Warnings, "\n")
			struck := strings.HasPrefix(c.warning, "few") || strings.HasPrefix(c.warning, "many")
			if line.Cost.String() != c.dollars || line.Estimated != struck || (line.EstimatedTokens > 0) != struck ||
				!strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") || answer.Size.Tokens > 20_000 {
				t.Errorf("%+v on %s: charged %+v, and warned %q", c.usage, protocol, line, warnings)
			}
		}
	}
}

// relayed reaches OpenAI's preset, and so its listed prices, at the test's provider.
func relayed(t *testing.T, file string) *world {
	w := newWorld(t, file)
	t.Setenv("OPENAI_API_KEY", "sk-relay-0123456789abcdef")
	t.Setenv("OPENAI_BASE_URL", w.provider.URL)
	return w
}

func TestARunWarnsOfARelaysPricesAndOfOldOnes(t *testing.T) {
	w := relayed(t, "")
	r := w.start("")
	fresh := r.ask(Call{ModelID: "gpt-6-luna"}).Warnings
	w.equal(len(fresh), 1)
	w.holds(fresh, "OPENAI_BASE_URL", "a guess")
	w.equal(w.provider.Requests()[0].Header.Get("Authorization"), "Bearer sk-relay-0123456789abcdef")
	w.equal(must(w.Journal.Requests(r.id, "", 0))[0].Prices.Date, w.time.Now().Format(time.DateOnly))
	w.time.After(61 * 24 * time.Hour)
	w.holds(r.ask(Call{ModelID: "gpt-6-luna"}).Warnings, "triad prices update")
}

// honestVendor bills by its own reading of a tariff, in whole dollars a million tokens, so that its sums are in millionths.
type honestVendor struct {
	input, output, longFactor, peakFactor, longFrom int64
	peakStart, peakEnd                              int

	mu sync.Mutex
	// billed has each run's sum by the moment at which its requests began or ended, as the seed chose.
	billed map[string]int64
}

func (v *honestVendor) feed() string {
	prices := func(factor int64) string {
		tiered := func(price int64) string {
			return fmt.Sprintf(`{"base": %d, "tiers": [{"start": %d, "price": %d}]}`, price*factor, v.longFrom, price*factor*v.longFactor)
		}
		return `"prices": {"input_mtok": ` + tiered(v.input) + `, "output_mtok": ` + tiered(v.output) + `}`
	}
	return fmt.Sprintf(`[{"id": "openai", "models": [{"id": "gpt-6-luna", "prices": [{%s}, {"constraint": {"start_time": "%02d:00:00Z", "end_time": "%02d:00:00Z"}, %s}]}]}]`,
		prices(1), v.peakStart, v.peakEnd, prices(v.peakFactor))
}

func (v *honestVendor) cost(at time.Time, usage adapters.Usage) int64 {
	cost := usage.Input*v.input + usage.Output*v.output
	if usage.Input > v.longFrom {
		cost *= v.longFactor
	}
	if (at.UTC().Hour()-v.peakStart+24)%24 < (v.peakEnd-v.peakStart+24)%24 {
		cost *= v.peakFactor
	}
	return cost
}

// serve takes some minutes over each request, and often uses all that the request allows.
func (v *honestVendor) serve(clock *fakeClock) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		hash := fnv.New64()
		hash.Write([]byte(request.Last()))
		random := rand.New(rand.NewPCG(hash.Sum64(), 0))
		usage := adapters.Usage{Input: int64(len(request.Body) / (1 + random.IntN(3))), Output: int64(request.MaxTokens / (1 + random.IntN(2)))}
		moments := [2]time.Time{clock.Now()}
		clock.After(time.Duration(random.IntN(20)) * time.Minute)
		moments[1] = clock.Now()
		v.mu.Lock()
		defer v.mu.Unlock()
		v.billed[request.System] += v.cost(moments[random.IntN(2)], usage)
		return scripted.Reply{Text: "fine", Usage: &usage, NoUsage: random.IntN(8) == 0}
	}
}

func TestWhatAnHonestVendorBillsNeverPassesACap(t *testing.T) {
	var spent, allowed int64
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			billed, limit := raceUnderCaps(t, rand.New(rand.NewPCG(seed, 16)))
			spent, allowed = spent+billed, allowed+limit
		})
	}
	// Refusing everything would keep every cap too.
	if spent < allowed/3 {
		t.Errorf("only %d of %d was spent", spent, allowed)
	}
}

// raceUnderCaps has three runs, of two callers each, ask until a cap stops them. It returns the day's bill and its cap.
func raceUnderCaps(t *testing.T, random *rand.Rand) (billed, dayCap int64) {
	v := &honestVendor{
		input: 1 + random.Int64N(50), output: 1 + random.Int64N(20), longFactor: 1 + random.Int64N(5), peakFactor: 1 + random.Int64N(4),
		longFrom: 1000 + random.Int64N(4000), peakStart: random.IntN(3), peakEnd: random.IntN(24), billed: map[string]int64{},
	}
	runCap := (v.input*6000 + v.output*20000) * v.longFactor * v.peakFactor * (1 + random.Int64N(2))
	dayCap = runCap * (3 + random.Int64N(4)) / 2
	dollars := func(millionths int64) decimal.Decimal { return decimal.New(millionths, -6) }
	w := relayed(t, fmt.Sprintf("settings: {runBudget: %s, dailyBudget: %s, runTokens: 0}", dollars(runCap), dollars(dayCap)))
	w.write("prices.json", string(must(json.Marshal(must(catalog.ReadFeed([]byte(v.feed()), w.time.Now()))))))
	w.answers(v.serve(w.time))
	// The vendor's minutes add up to less than this, as they would in a run.
	ctx, cancel := context.WithTimeout(t.Context(), 72*time.Hour)
	defer cancel()

	var callers sync.WaitGroup
	runs := []*trial{w.start(""), w.start(""), w.start("")}
	for _, r := range runs {
		r.ctx = ctx
	}
	for i := range 2 * len(runs) {
		r, own := runs[i/2], rand.New(rand.NewPCG(random.Uint64(), 0))
		callers.Go(func() {
			for turn := 0; turn < 30; turn++ {
				request := adapters.Request{System: r.id, Messages: user(fmt.Sprint(own.Int(), strings.Repeat(".", own.IntN(6000)))), MaxTokens: 4000 * own.IntN(2)}
				if _, err := r.do(Call{ModelID: "gpt-6-luna", Request: request}); err != nil {
					if !errors.As(err, new(*Pause)) {
						t.Error(err)
					}
					return
				}
			}
		})
	}
	callers.Wait()
	for _, r := range runs {
		billed += v.billed[r.id]
		if charged := r.totals().Amount; v.billed[r.id] > runCap || charged.LessThan(dollars(v.billed[r.id])) || charged.GreaterThan(dollars(runCap)) {
			t.Errorf("a run was billed %s and charged %s under a cap of %s", dollars(v.billed[r.id]), charged, dollars(runCap))
		}
	}
	if billed > dayCap {
		t.Errorf("the day was billed %d under a cap of %d", billed, dayCap)
	}
	return billed, dayCap
}

func TestTheHoldIsAtTheDearestPriceAndTheChargeAtTheOneThatApplied(t *testing.T) {
	w := relayed(t, "settings: {runBudget: 0, dailyBudget: 0}")
	v := &honestVendor{output: 1000, longFactor: 3, peakFactor: 2, longFrom: 1000, peakStart: 1, peakEnd: 4}
	w.write("prices.json", string(must(json.Marshal(must(catalog.ReadFeed([]byte(v.feed()), w.time.Now()))))))
	long := Call{ModelID: "gpt-6-luna", Request: adapters.Request{MaxTokens: 1000, Messages: user(strings.Repeat(".", 2000))}}
	_, err := w.start("5").do(long)
	w.holds(err, "may take up to 6")
	soon, cancel := context.WithTimeout(t.Context(), 50*time.Minute)
	defer cancel()
	r := w.start("2")
	r.ctx = soon
	_, err = r.do(long)
	w.holds(err, "may take up to 3")

	for _, c := range []struct {
		prompt  int64
		takes   time.Duration
		dollars string
	}{{1000, 0, "1"}, {1001, 0, "3"}, {1000, 2 * time.Hour, "2"}, {1001, 3 * time.Hour, "6"}, {1000, 0, "1"}} {
		w.answers(func(scripted.Request) scripted.Reply {
			w.time.After(c.takes)
			return scripted.Reply{Text: "fine", Usage: &adapters.Usage{Input: 1, CacheRead: c.prompt - 1, Output: 1000}}
		})
		r := w.start("7")
		r.ask(long)
		w.equal(r.totals().Amount, c.dollars)
		// Only a hold that was taken off whole leaves room for another.
		if c.dollars == "1" {
			r.ask(long)
		}
	}
}
