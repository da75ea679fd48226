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
