package journal

// putPriors records the runs that a new run builds on. One of them may have been pruned since the plan
// was made from it, and the new run is then refused.
func putPriors(tx *statements, runID string, priors []string) error {
	for _, id := range priors {
		prior, err := unprunedRun(tx, id)
		if err != nil {
			return err
		}
		if err := tx.exec(`INSERT OR IGNORE INTO priors VALUES (?, ?)`, prior.ID, runID); err != nil {
			return err
		}
	}
	return nil
}
