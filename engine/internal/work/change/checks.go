package change

import "triad/engine/api"

// Checks sets two trials of the same commands side by side. Either may be nil.
func Checks(before, after *Trial) []api.Check {
	checks := []api.Check{}
	for _, trial := range []*Trial{before, after} {
		if trial == nil {
			continue
		}
		for i, result := range trial.Results {
			if i == len(checks) {
				checks = append(checks, api.Check{Command: result.Command})
			}
			checks[i].Ms, checks[i].Tail = result.Ms, trial.tail(result)
			if trial == before {
				checks[i].Before = &result.Exit
			}
			if trial == after {
				checks[i].After = &result.Exit
			}
		}
	}
	return checks
}
