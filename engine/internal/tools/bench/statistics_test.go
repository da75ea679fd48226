package bench

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestWilsonsInterval(t *testing.T) {
	published := map[[2]int][2]float64{{0, 10}: {0, 0.278}, {5, 10}: {0.237, 0.763}, {10, 10}: {0.722, 1}}
	for counts, want := range published {
		if got := wilson(counts[0], counts[1]); got != want {
			t.Errorf("%d of %d: got %v, want %v", counts[0], counts[1], got, want)
		}
	}
}

func TestStudentsBound(t *testing.T) {
	for degrees, want := range map[float64]float64{1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 9: 2.262, 29: 2.045} {
		if got := student(degrees); math.Abs(got/want-1) > 0.01 {
			t.Errorf("%g degrees of freedom: got %g, want %g", degrees, got, want)
		}
	}
}

// The model gets half of ten tasks right, and its costs are log-normal.
func TestIntervalsHoldTheTruthAsOftenAsTheySay(t *testing.T) {
	const samples, spread = 2000, 0.6
	random, trueMean := rand.New(rand.NewPCG(1, 2)), math.Exp(spread*spread/2)
	holds := func(interval *[2]float64, truth float64) int {
		return count(interval[0] <= truth && truth <= interval[1])
	}
	held := map[string]int{}
	for range samples {
		costs, right := make([]float64, 10), 0
		for i := range costs {
			costs[i], right = math.Exp(spread*random.NormFloat64()), right+random.IntN(2)
		}
		held["mean"] += holds(meanInterval(costs), trueMean)
		if right > 0 {
			held["cost per right"] += holds(perSuccessInterval(costs, right), 2*trueMean)
		}
	}
	for name, n := range held {
		if share := float64(n) / samples; share < 0.92 || share > 0.98 {
			t.Errorf("the interval of the %s held the truth in %.3f of the samples, want about 0.95", name, share)
		}
	}
}
