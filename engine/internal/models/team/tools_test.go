package team_test

import (
	"strings"
	"testing"

	"triad/engine/internal/models/team"
	"triad/engine/internal/settings/config"
)

func TestToolAllowNarrowsTheWorkersTools(t *testing.T) {
	for allowed, want := range map[string]string{
		"":             "read glob grep edit write delete move replace check shell",
		"read check":   "read check",
		"edit":         "edit replace",
		"write":        "write",
		"delete write": "write delete move",
		"move replace": "move replace",
	} {
		role, err := team.Named(&config.Config{Roles: []config.Role{{Name: "worker", ToolAllow: strings.Fields(allowed)}}}, "worker")
		if got := strings.Join(role.Tools, " "); err != nil || got != want || role.Edits() != (allowed != "read check") {
			t.Errorf("toolAllow %q gave %q, %v; want %q", allowed, got, err, want)
		}
	}
}
