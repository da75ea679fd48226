package run

// FirstVersion is that of the first release.
const FirstVersion Version = 0

// Legacy is false: every run executes under today's rules.
func (r *Run) Legacy() bool { return false }
