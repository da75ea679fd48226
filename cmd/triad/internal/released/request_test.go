package released

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"triad/adapters/scripted"
)

// asked counts, for each model, the requests that it answered.
type asked map[string]int

func (a asked) total() (sum int) {
	for _, count := range a {
		sum += count
	}
	return sum
}

// record answers from a script, and returns a function that takes the counts since it was last called.
func (s *site) record(answer script) (take func() asked) {
	var mu sync.Mutex
	seen := asked{}
	s.answer(func(request scripted.Request) scripted.Reply {
		if key := request.Header.Get("Authorization"); endpointOf[request.Model] == "" && key != "Bearer "+dummyKey {
			return refusal // the stored key was not found
		}
		reply := answer(request)
		mu.Lock()
		defer mu.Unlock()
		if reply.Usage != nil && checksAChange(request) {
			seen["judge"]++
		} else if reply.Usage != nil {
			seen[request.Model]++
		}
		return reply
	})
	return func() (taken asked) {
		mu.Lock()
		defer mu.Unlock()
		taken, seen = seen, asked{}
		return taken
	}
}

// repeatFaults names each model that was asked more often than the release had left to ask it.
func repeatFaults(left, today asked) (faults []string) {
	for _, model := range slices.Sorted(maps.Keys(today)) {
		if today[model] > left[model] {
			faults = append(faults, fmt.Sprintf("%s was asked %d times, and only %d calls were left, so the user pays twice",
				model, today[model], left[model]))
		}
	}
	return faults
}
