package inspect

import (
	"path"

	"triad/engine/internal/project/workspace"
)

// Kinds tells what each changed file is, reading the project's files once for all of them.
func (p Project) Kinds(changes workspace.Changeset) map[string]Kind {
	s, kinds := newSurvey(p), make(map[string]Kind, len(changes))
	for _, entry := range changes {
		kinds[entry.Path] = s.kindOf(entry)
	}
	return kinds
}

// IsJudge reports whether a file's path alone makes it a judge.
func IsJudge(name string) bool { return judgeByName(name) }

// IsSettings reports whether a file sets up a runner or a linter, or could stand in for one.
func IsSettings(name string) bool {
	return settingsName.in(path.Base(name)) || settingsPath.in(name) || shadowsRunner.in(name)
}
