package journal

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
)

func roomyCaps() Limits {
	return Limits{Run: dec("1e9"), Daily: dec("1e9"), RunTokens: 1e15, DailyTokens: 1e15}
}

// modelCall is all that the journal does for one call with a reply of 2 KB.
func modelCall(b *testing.B, o *Owner, key string, hold Hold, caps Limits) {
	_, _, err := o.Step(key)
	check(b, err)
	check(b, o.PutNode(Node{Key: key, Status: "running", Started: time.Now()}))
	call(b, o, hold, caps, Settlement{Usage: halfDollar().Usage, StepKey: key, StepValue: make([]byte, 2048)})
	check(b, o.PutNode(Node{Key: key, Status: "done", Started: time.Now(), Ended: time.Now()}))
}

func median(b *testing.B, operation func(i int)) {
	var times []time.Duration
	for b.Loop() {
		began := time.Now()
		operation(len(times))
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}

func BenchmarkCall(b *testing.B) {
	_, owner := start(b, open(b, b.TempDir()))
	hold, caps := dollarHold(), roomyCaps()
	median(b, func(i int) { modelCall(b, owner, strconv.Itoa(i), hold, caps) })
}

// BenchmarkCallsOf200Runs times one call in each of 200 runs, all begun at once.
func BenchmarkCallsOf200Runs(b *testing.B) {
	for _, room := range []int64{200, 10} {
		b.Run(fmt.Sprint("RoomFor", room), func(b *testing.B) {
			s, hold, caps := open(b, b.TempDir()), dollarHold(), roomyCaps()
			var owners [200]*Owner
			for i := range owners {
				_, owners[i] = start(b, s)
			}
			// Only the held input counts against the cap, since what is settled is free.
			hold.Prices.Input, hold.Prices.Output, caps.Daily = decimal.Zero, decimal.Zero, dec("0.2").Mul(decimal.NewFromInt(room))
			median(b, func(i int) {
				var calls sync.WaitGroup
				for _, owner := range owners {
					calls.Go(func() { modelCall(b, owner, strconv.Itoa(i), hold, caps) })
				}
				calls.Wait()
			})
		})
	}
}

// fill stores requests through the public calls, ten to a run.
func fill(b *testing.B, s *Store, requests int) {
	hold, caps := dollarHold(), roomyCaps()
	var workers sync.WaitGroup
	for range 100 {
		workers.Go(func() {
			for range requests / 1000 {
				_, owner := start(b, s)
				for range 10 {
					call(b, owner, hold, caps, halfDollar())
				}
				check(b, owner.Finish(Ending{Status: Done}))
			}
		})
	}
	workers.Wait()
}

func BenchmarkHistory(b *testing.B) {
	for _, requests := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(requests), func(b *testing.B) {
			home := b.TempDir()
			s := open(b, home)
			fill(b, s, requests)
			check(b, s.Close())
			b.Run("OpenAndClose", func(b *testing.B) {
				median(b, func(int) {
					s, err := Open(home)
					check(b, err)
					check(b, s.Close())
				})
			})
			s = open(b, home)
			b.Run("List50", func(b *testing.B) {
				median(b, func(int) {
					_, err := s.List(50, "")
					check(b, err)
				})
			})
			b.Run("Call", func(b *testing.B) {
				_, owner := start(b, s)
				hold, caps := dollarHold(), roomyCaps()
				median(b, func(i int) { modelCall(b, owner, strconv.Itoa(i), hold, caps) })
			})
			b.Run("StartAndFinish", func(b *testing.B) {
				median(b, func(int) {
					_, owner := start(b, s)
					check(b, owner.Finish(Ending{Status: Done}))
				})
			})
		})
	}
}
