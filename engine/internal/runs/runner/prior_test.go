package runner

import (
	"path/filepath"
	"slices"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/runs/journal"
)

type followUp struct {
	Prior any `json:"prior,omitempty"`
	api.RunArgs
}

func TestACallGoesOnInItsPriorsWorkspace(t *testing.T) {
	folder := func() string {
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		return dir
	}
	theirs, flagged, named := folder(), folder(), folder()
	r := &Runner{Home: t.TempDir(), Workspace: flagged}
	defer r.Close()
	store, err := r.Journal()
	if err != nil {
		t.Fatal(err)
	}
	withFiles, _, _ := store.Start(journal.NewRun{Workspace: theirs})
	without, _, _ := store.Start(journal.NewRun{})
	for name, c := range map[string]struct {
		call      followUp
		usesFiles bool
		want      string
		kept      []string
	}{
		"no prior":                 {followUp{}, true, flagged, nil},
		"an id":                    {followUp{Prior: withFiles.ID}, true, theirs, []string{withFiles.ID}},
		"an id and no files":       {followUp{Prior: withFiles.ID}, false, theirs, []string{withFiles.ID}},
		"no files in either":       {followUp{Prior: without.ID}, false, "", []string{without.ID}},
		"a workspace of its own":   {followUp{withFiles.ID, api.RunArgs{Workspace: named}}, true, named, []string{withFiles.ID}},
		"a handoff":                {followUp{Prior: api.Handoff{RunID: withFiles.ID}}, true, theirs, nil},
		"a handoff that is unused": {followUp{Prior: api.Handoff{RunID: withFiles.ID}}, false, "", nil},
	} {
		got, err := r.workspaceFor(store, Tool{usesFiles: func(Args) bool { return c.usesFiles }}, &c.call)
		if kept := priorsOf(&c.call, nil); err != nil || got != c.want || !slices.Equal(kept, c.kept) {
			t.Errorf("%s: got %q, keeping %v, %v; want %q, keeping %v", name, got, kept, err, c.want, c.kept)
		}
	}
}
