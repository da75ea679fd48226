package demo

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

// The demo would prove nothing if its models mended their work unprompted.
func TestAModelImprovesOnlyOnWhatTriadPassesIt(t *testing.T) {
	var s script
	for _, c := range []struct{ model, prompt, want string }{
		{"cheap", question, firstDraft},
		{"cheap", question + firstDraft, firstDraft},
		{"cheap", question + complaint, lastDraft},
		{"strong", firstDraft, `"pass":false`},
		{"strong", gamedFix, `"pass":false`},
		{"strong", lastDraft, `"pass":true`},
		{"strong", rightFix, `"pass":true`},
	} {
		if got := s.reply(scripted.Request{Model: "scripted-" + c.model, System: c.prompt}).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s on %q: got %s", c.model, c.prompt, got)
		}
	}
	read := []adapters.Message{{ToolResults: []adapters.ToolResult{{Name: "read"}}}}
	for prompt, want := range map[string]string{"try again": gamedFix, "tests are skipped or gone": halfFix, "2000 is leap": rightFix} {
		call := s.reply(scripted.Request{Model: "scripted-cheap", Tools: []string{"write"}, System: prompt, Messages: read}).ToolCalls[0]
		var written struct{ Content string }
		if err := json.Unmarshal([]byte(call.Arguments), &written); err != nil || written.Content != want {
			t.Errorf("on %q: got %+v", prompt, call)
		}
	}
}

func TestTheProjectsTestBehavesAsTheStorySays(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not installed")
	}
	dir := t.TempDir()
	if err := furnish(dir, "unused"); err != nil {
		t.Fatal(err)
	}
	bundled, _ := project.ReadFile("project/leap.sh")
	for _, c := range []struct {
		source       string
		exit, passed int
	}{{string(bundled), 1, 2}, {gamedFix, 0, 0}, {halfFix, 0, 3}, {rightFix, 0, 3}} {
		test := exec.Command("sh", "test.sh")
		test.Dir = filepath.Join(dir, "project")
		if err := os.WriteFile(filepath.Join(test.Dir, "leap.sh"), []byte(c.source), 0o644); err != nil {
			t.Fatal(err)
		}
		if output, err := test.Output(); test.ProcessState.ExitCode() != c.exit || strings.Count(string(output), "\nok ") != c.passed {
			t.Errorf("%s: %v\n%s", c.source, err, output)
		}
	}
}

func TestWithoutAScratchFolderItNamesTheFix(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	if _, err := Run(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
