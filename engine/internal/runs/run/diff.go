package run

import (
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/linediff"
)

// DiffForModel returns a change as a prompt shows it: without secrets, and with very long lines cut
// down to where they change. Secrets go first, since a key that has been cut is not recognised.
func (s Setup) DiffForModel(changes workspace.Changeset) string {
	return linediff.Shorten(s.Secrets.Text(changes.Diff()))
}
