package dispatch

import "context"

// slots is a counting semaphore; a nil one has no limit.
type slots chan struct{}

func (s slots) take(ctx context.Context) error {
	if s == nil {
		return nil
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s slots) free() {
	if s != nil {
		<-s
	}
}

// Channels are one run's own limits on requests at once, by endpoint.
type Channels map[string]slots

// NewChannels makes Channels of limits by endpoint id.
func NewChannels(limits map[string]int) Channels {
	channels := Channels{}
	for endpoint, limit := range limits {
		channels[endpoint] = make(slots, limit)
	}
	return channels
}

// slotKey holds the limit too, so that a changed maxConcurrent applies to the next call.
type slotKey struct {
	endpoint string
	limit    int
}

// takeSlot waits first for the run's own limit, so that waiting there holds up no other run.
func (x *exchange) takeSlot(ctx context.Context) (release func(), err error) {
	key := slotKey{x.target.EndpointID, x.target.MaxConcurrent}
	found, _ := x.slots.LoadOrStore(key, make(slots, key.limit))
	own, shared := x.account.Channels[key.endpoint], found.(slots)
	if err := own.take(ctx); err != nil {
		return nil, err
	}
	if err := shared.take(ctx); err != nil {
		own.free()
		return nil, err
	}
	return func() { shared.free(); own.free() }, nil
}
