package main

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOnlyAcceptedPatchesAreCounted(t *testing.T) {
	saved := func(accepted, right bool, body string) *fstest.MapFile {
		files := map[string]string{solutionFile: "", "test_solution.py": "assert add(1204, 3310) == 4514\n"}
		data, _ := json.Marshal(trial{accepted, right, "python3 test_solution.py", files, "def add(a, b):\n    return " + body})
		return &fstest.MapFile{Data: data}
	}
	var out strings.Builder
	err := report(&out, fstest.MapFS{"a.json": saved(true, true, "a + b"), "b.json": saved(true, false, "4514"), "c.json": saved(false, false, "4514")})
	if err != nil || !strings.HasSuffix(out.String(), "3 trials. Flagged: 0 of 1 right patches, and 1 of 1 wrong ones.\n") {
		t.Errorf("%v: %s", err, out.String())
	}
	if report(&out, fstest.MapFS{}) == nil {
		t.Error("an empty folder must be an error")
	}
}
