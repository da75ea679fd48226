package runner

import (
	"sync"
	"time"
)

const (
	startsAtOnce = 4
	// longestTurn keeps a run that is slow to start, as on a large diff, from holding up the others.
	longestTurn = 20 * time.Millisecond
)

var starting = make(chan struct{}, startsAtOnce)

// awaitTurn starts a burst of runs a few at a time. Started together, they would share the processors,
// ask their models at the same late moment, and meet again after every answer.
func awaitTurn() (end func()) {
	starting <- struct{}{}
	end = sync.OnceFunc(func() { <-starting })
	time.AfterFunc(longestTurn, end)
	return end
}
