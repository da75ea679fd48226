package change

import (
	"strings"
	"testing"
)

func TestAnEarlyFailureSurvivesALongOutput(t *testing.T) {
	noise := strings.Repeat("ok  \tsome/package\t0.01s\n", 1000)
	part := usefulPart(noise + "--- \x1b[31mFAIL\x1b[0m: TestAdd\n    got 3, want 4\n" + noise + "1 of 2001 went wrong\n")
	for _, want := range []string{"--- FAIL: TestAdd\n    got 3, want 4", "1 of 2001"} {
		if !strings.Contains(part, want) || len(part) > usefulBytes+10 {
			t.Errorf("want %q within the limit, got %d bytes:\n%s", want, len(part), part)
		}
	}
}

func TestTestFilesAreToldFromSource(t *testing.T) {
	for file, want := range map[string]bool{
		"a_test.go": true, "tests/a.rs": true, "pkg/test_a.py": true, "a.spec.ts": true, "src/AddTest.java": true, "conftest.py": true, "test.sh": true,
		"contest.go": false, "latest.py": false, "src/attestation/a.go": false,
	} {
		if testFile().MatchString(file) != want {
			t.Errorf("%s: want %t", file, want)
		}
	}
}
