package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/settings/config"
)

func TestTheChoiceIsTheCheapestThatCannotBeToldFromTheBest(t *testing.T) {
	for cheapRight, want := range map[int]string{10: "cheap", 5: "cheap", 4: "dear", 0: "dear"} {
		var result api.BenchResult
		for task := range 10 {
			result.Trials = append(result.Trials,
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "dear", Right: true, Cost: api.Cost{Amount: new(json.Number("1"))}},
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "cheap", Right: task < cheapRight,
					Cost: api.Cost{Amount: new(json.Number("0.01"))}},
				api.BenchTrial{Commit: fmt.Sprint(task), Model: "unpriced", Right: task < 9, Cost: api.Cost{UnknownCalls: 1}},
			)
		}
		report(&result, []string{"dear", "cheap", "unpriced"}, &config.Config{})
		if result.Choice.Model != want || result.Models[1].RightNotAccepted != cheapRight ||
			result.Models[2].Cost.Amount != nil {
			t.Errorf("with %d of 10 right for the cheap model: got %+v and %+v, want %s and an unknown cost",
				cheapRight, result.Choice, result.Models[2], want)
		}
	}
}
