package runner

import (
	"testing"
	"time"
)

func TestARunThatIsSlowToStartLosesItsTurn(t *testing.T) {
	began := time.Now()
	var ends []func()
	for range startsAtOnce + 1 {
		ends = append(ends, awaitTurn())
	}
	if time.Since(began) < longestTurn {
		t.Error("more runs started at once than may")
	}
	// Ending a turn that has lapsed must not wait for another's to end.
	for _, end := range ends {
		end()
	}
}
