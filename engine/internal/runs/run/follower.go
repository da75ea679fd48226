package run

// Follower is a plan that builds on earlier runs. Prune keeps those, and the ones that they build on in
// turn, for as long as it keeps this run. The run whose id is a call's `prior` is kept without this.
type Follower interface {
	// Priors returns the ids of runs that exist.
	Priors() []string
}
