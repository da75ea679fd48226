package agent

import "crypto/sha256"

// Turns in a row that bring nothing new, before the model is warned and before it is stopped.
const warnAfterStale, stopAfterStale = 2, 4

// repeats notices a model that goes round in circles, of any length. A call that gives another
// result than before, such as a read after an edit, is news.
type repeats struct {
	seen  map[[sha256.Size]byte]bool
	stale int
}

func (r *repeats) add(events []string) {
	if r.seen == nil {
		r.seen = map[[sha256.Size]byte]bool{}
	}
	r.stale++
	for _, event := range events {
		if sum := sha256.Sum256([]byte(event)); !r.seen[sum] {
			r.seen[sum], r.stale = true, 0
		}
	}
}

// watchRepeats takes what a turn did, once its reply is in the history.
func (c *conversation) watchRepeats(events ...string) {
	c.repeats.add(events)
	switch {
	case c.repeats.stale >= stopAfterStale:
		c.stop(Repeating, nil)
	case c.repeats.stale >= warnAfterStale:
		c.notify(say("repeat_warning", nil))
	}
}
