package run

import "triad/engine/internal/fault"

// Version numbers the rules under which a run was planned: its places, prompts, tools, ways of
// judging, and the form of its steps. It is stored with the plan, and holds for every step of the run.
type Version int

const (
	// FirstVersion is that of the first release, which stored no version.
	FirstVersion Version = 0
	// CurrentVersion is that of every new run. Raise it when a release changes what Execute does with a stored plan.
	CurrentVersion Version = 1
)

// Check refuses what a later release has stored, since reading it by today's rules could pay twice or write the wrong files.
func (v Version) Check(what string) error {
	if v <= CurrentVersion {
		return nil
	}
	return fault.New(fault.Storage, "%s was stored by a newer triad (version %d, and this one reads up to %d); upgrade triad", what, v, CurrentVersion)
}

// Legacy reports whether the first release began the run, so that it must go on under that release's rules.
func (r *Run) Legacy() bool { return r.Version == FirstVersion }
