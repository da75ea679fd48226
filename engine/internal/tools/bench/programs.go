package bench

import (
	"cmp"
	"os"
	"slices"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/settings/config"
)

// sessionRecords are, by preset, the folders in which a program keeps the edits that it has made for the user.
var sessionRecords = map[string]struct{ variable, usual, folders string }{
	"claude-cli": {"CLAUDE_CONFIG_DIR", ".claude", "projects file-history"},
	"codex-cli":  {"CODEX_HOME", ".codex", "sessions archived_sessions worktrees"},
	"gemini-cli": {"GEMINI_CLI_HOME", ".", ".gemini/tmp .gemini/history"},
}

// hidesSessions holds only for an overlay, which alone can put an empty folder inside one that a program must write.
func hidesSessions(confinement sandbox.Report) bool { return confinement.Backend == "overlay" }

func (found *installed) hideSessions() {
	for _, record := range sessionRecords {
		found.hide(cmp.Or(os.Getenv(record.variable), inHome(record.usual)), record.folders)
	}
}

// whyExposed says why a model could read the answer in an agent program's record of past sessions, or is empty.
// Without a sandbox every model can read the repository itself, of which the bench warns.
func whyExposed(cfg *config.Config, modelID string, confinement sandbox.Report) string {
	const lead = " is an agent program, whose record of past sessions may hold the answer, and "
	target, err := cfg.Target(modelID)
	if err != nil || target.Program == nil || !confinement.KeysHidden {
		return ""
	}
	_, hasFolders := sessionRecords[target.Program.Preset]
	switch {
	case target.Program.Preset == "opencode-cli":
		return modelID + lead + "opencode keeps that in a database which it must write"
	case hasFolders && !hidesSessions(confinement):
		return modelID + lead + "the " + confinement.Backend + " sandbox cannot hide that, as only overlay can"
	case slices.ContainsFunc(target.Program.LoginPaths, isFolder):
		return modelID + lead + "a folder in its loginPaths may hold that, so name only files there"
	}
	return ""
}

func isFolder(path string) bool {
	info, err := os.Stat(policy.ExpandPath(path, ""))
	return err == nil && info.IsDir()
}
