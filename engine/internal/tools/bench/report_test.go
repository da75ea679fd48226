package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/settings/config"
)

func TestWilsonsInterval(t *testing.T) {
	for counts, want := range map[[2]int][2]float64{{0, 10}: {0, 0.278}, {5, 10}: {0.237, 0.763}, {10, 10}: {0.722, 1}} {
		if got := wilson(counts[0], counts[1]); got != want {
			t.Errorf("%d of %d: got %v, want %v", counts[0], counts[1], got, want)
		}
	}
}

func TestTheChoiceIsTheCheapestThatCannotBeToldFromTheBest(t *testing.T) {
	for cheapRight, want := range map[int]string{10: "cheap", 5: "cheap", 4: "dear", 0: "dear"} {
		var result api.BenchResult
		for task := range 10 {
			result.Trials = append(result.Trials,
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "dear", Right: true, Cost: api.Cost{Amount: new(json.Number("1"))}},
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "cheap", Right: task < cheapRight, Cost: api.Cost{Amount: new(json.Number("0.01"))}},
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "unpriced", Right: task < 9, Cost: api.Cost{UnknownCalls: 1}},
			)
		}
		report(&result, []string{"dear", "cheap", "unpriced"}, &config.Config{})
		if result.Choice.Model != want || result.Models[1].RightNotAccepted != cheapRight || result.Models[2].Cost.Amount != nil {
			t.Errorf("with %d of 10 right for the cheap model: got %+v and %+v, want %s and an unknown cost",
				cheapRight, result.Choice, result.Models[2], want)
		}
	}
}
