package roles_test

import (
	"slices"
	"testing"

	"triad/roles"
)

func TestEachRoleHasItsOwnPromptAndReceivesOnlyEarlierStages(t *testing.T) {
	var stages []string
	prompts := map[string]bool{"": true, roles.Custom("mine").Prompt: true}
	for _, role := range roles.All() {
		if prompts[role.Prompt] {
			t.Errorf("%s has no prompt of its own", role.Name)
		}
		prompts[role.Prompt] = true
		for _, stage := range role.Receives {
			if !slices.Contains(stages, stage) {
				t.Errorf("%s receives %s, which does not come before it", role.Name, stage)
			}
		}
		if !slices.Contains(role.Statuses[1:], "blocked") {
			t.Errorf("%s cannot say that it lacks evidence", role.Name)
		}
		stages = append(stages, role.Stage)
	}
	if want := []string{"vision", "explore", "research", "implement", "test", "review", "scribe"}; !slices.Equal(stages, want) {
		t.Errorf("stages = %v, want %v", stages, want)
	}
}

func TestOnlySomeRolesChangeFilesOrFetch(t *testing.T) {
	for tool, want := range map[string][]string{
		"edit": {"worker", "scribe"}, "write": {"worker", "scribe"}, "delete": {"worker"}, "fetch": {"researcher"},
		"replace": {"worker", "scribe"}, "move": {"worker"}, "check": {"worker"},
	} {
		var got []string
		for _, role := range roles.All() {
			if slices.Contains(role.Tools, tool) {
				got = append(got, role.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is given to %v, want %v", tool, got, want)
		}
	}
}

func TestLookUp(t *testing.T) {
	if role, ok := roles.ByName(" Worker "); !ok || role.HandoffKey != "impl" {
		t.Errorf("ByName = %+v, %v", role, ok)
	}
	if role, ok := roles.ByStage("REVIEW"); !ok || role.Name != "reviewer" {
		t.Errorf("ByStage = %+v, %v", role, ok)
	}
	if _, ok := roles.ByName("implement"); ok {
		t.Error("a stage was taken for a role")
	}
	if mine := roles.Custom("mine"); mine.Name != "mine" || mine.Prompt == "" || !slices.Contains(mine.Tools, "edit") {
		t.Errorf("Custom = %+v", mine)
	}
}

func TestNarrowingARoleLeavesTheNextCallersWhole(t *testing.T) {
	first, _ := roles.ByName("worker")
	clear(first.Tools)
	if second, _ := roles.ByName("worker"); second.Tools[0] != "read" {
		t.Errorf("tools = %q", second.Tools)
	}
}
