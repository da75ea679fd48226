package show

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSafeSpellsOutWhatDrivesATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"计划\tok 👩‍💻\n":      "计划\tok 👩‍💻\n",
		"a\r\nb":            "a\nb",
		"fail\rpass":        `fail\u000dpass`,
		"\x1b]52;c;aGk\x07": `\u001b]52;c;aGk\u0007`,
		"\u009b2J\x7f":      `\u009b2J\u007f`,
		"\x9b2J":            "\ufffd2J",
		"\u202etxt.exe":     `\u202etxt.exe`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestJSONIsSafeAndKeepsItsMeaning(t *testing.T) {
	const text = "<a>\r\n\x1b\\\u009b\u202e\x7f"
	var out strings.Builder
	if err := JSON(&out, text); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text || strings.ContainsFunc(out.String(), drivesTerminal) {
		t.Errorf("%q reads back as %q (%v)", out.String(), back, err)
	}
}
