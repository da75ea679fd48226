package orchestrate

import "triad/roles"

// Priors implements run.Follower. A report's source lies in the folder of the run that wrote it.
func (p Plan) Priors() (ids []string) {
	if p.Prior.RunID != "" {
		ids = append(ids, p.Prior.RunID)
	}
	for _, role := range roles.All() {
		for _, report := range *reportsOf(&p.Prior, role.Stage) {
			if report.Source != nil {
				ids = append(ids, runOf(*report.Source))
			}
		}
	}
	return ids
}
