package linediff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// scattered returns n lines of the given variety, and a copy in which one line in ten is replaced.
func scattered(random *rand.Rand, n, variety int) (a, b []string) {
	for i := range n {
		a = append(a, fmt.Sprint(random.IntN(variety)))
		if b = append(b, a[i]); i%10 == 5 {
			b[i] = "changed"
		}
	}
	return a, b
}

func TestHunksRebuildTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		variety := []int{2, 10, 100, 1 << 30}[round%4]
		a, b := scattered(random, random.IntN(400), variety)
		other, _ := scattered(random, random.IntN(200), variety)
		from := random.IntN(len(b) + 1)
		b = slices.Concat(b[from+random.IntN(len(b)-from+1):], other, b[:from])
		var rebuilt []string
		at := 0
		for _, h := range Hunks(a, b, 2) {
			before, after := h.Counts()
			start := h.OldStart - min(before, 1)
			if rebuilt, at = append(rebuilt, a[at:start]...), start+before; len(rebuilt) != h.NewStart-min(after, 1) {
				t.Fatalf("round %d: a hunk starts at %d, after %d lines", round, h.NewStart, len(rebuilt))
			}
			for _, line := range h.Lines {
				if line.Op != '-' {
					rebuilt = append(rebuilt, line.Text)
				}
			}
		}
		if !slices.Equal(append(rebuilt, a[at:]...), b) {
			t.Fatalf("round %d: the hunks give another text", round)
		}
	}
}

func TestManyScatteredEditsStaySmall(t *testing.T) {
	for _, variety := range []int{20, 1 << 30} {
		changed := 0
		for _, c := range Changes(scattered(rand.New(rand.NewPCG(1, 1)), 5000, variety)) {
			changed += size(c)
		}
		if changed > 1100 {
			t.Errorf("500 replaced lines of variety %d became %d changed ones", variety, changed)
		}
	}
}

func BenchmarkChanges(b *testing.B) {
	for _, variety := range []int{2, 20, 1 << 30} {
		for _, n := range []int{20_000, 200_000} {
			before, after := scattered(rand.New(rand.NewPCG(1, 1)), n, variety)
			b.Run(fmt.Sprintf("variety %d/%d lines", variety, n), func(b *testing.B) {
				for b.Loop() {
					Changes(before, after)
				}
			})
		}
	}
}
