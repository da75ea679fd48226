package proof

import (
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

func TestOneTasksTestMayNotShadowAnothers(t *testing.T) {
	const first, second = "def test_new():\n    assert f()\n", "def test_new():\n    assert g()\n"
	holding := func(text string) workspace.Changeset {
		return workspace.Changeset{{Path: "test_m.py", Existed: true, New: []byte(text)}}
	}
	ran := reported(testreport.Report{Tests: []testreport.Test{ended("test_m.py", "test_new", testreport.Passed)}})
	clash := func(one, other, combined string) string {
		e := Experiments{Changes: holding(combined), Before: []Run{reported(testreport.Report{})}, After: ran}
		return e.Clash([]Part{{Changes: holding(one), Alone: ran}, {Changes: holding(other), Alone: ran}})
	}
	if got := clash(first, second, first+second); !strings.Contains(got, "only one of two") {
		t.Errorf("want a clash, got %q", got)
	}
	if got := clash(first, first, first); got != "" {
		t.Errorf("want the same test from both to join, got %q", got)
	}
}
