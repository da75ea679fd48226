package reviewtool_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

func git(k *testkit.Kit, args ...string) {
	k.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		k.Skip("git is not installed")
	}
	command := exec.Command("git", append([]string{"-C", k.Workspace, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if output, err := command.CombinedOutput(); err != nil {
		k.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func TestGitChanges(t *testing.T) {
	k := testkit.New(t, testkit.Models, reviewtest.InTurn(lines{"cheap": {finds("bad", "major", "b/中 文.go", "+\treturn 2 / 0\n }")}}))
	git(k, "init", "-b", "main")
	padding := strings.Repeat("// filler\r\n", 100)
	k.Write("中 文.go", padding+code)
	k.Write("old.txt", "moves\n")
	k.Write("gone.txt", "goes\n")
	git(k, "add", ".")
	git(k, "commit", "-m", "first")
	git(k, "switch", "-c", "topic")
	git(k, "mv", "old.txt", "new.txt")
	git(k, "rm", "gone.txt")
	k.Write("中 文.go", padding+strings.Replace(code, "1 / 0", "2 / 0", 1))
	k.Write("package-lock.json", "{}")
	k.Write(".env", "TOKEN=hidden")
	for i, spec := range []string{"working", "staged", "main"} {
		result := review(k, testkit.Args{"git": spec, "reviewer": "cheap"})
		expect(k, result, fmt.Sprintf("done fail calls=%d major@中 文.go:104[cheap]", i+1))
		k.Contains(fmt.Sprint(result.Skipped), ".env", "package-lock.json")
		shown := k.Asked("cheap")[i].Last()
		if k.Contains(shown, "renamed from old.txt", "-goes\n", "+\treturn 2 / 0\n"); strings.Contains(shown, "hidden") {
			t.Error("a secret file was sent")
		}
		if git(k, "add", "."); spec == "staged" {
			git(k, "commit", "-m", "second")
		}
	}
	k.Refused("tri_review", testkit.Args{"git": "working"}, "no changes")
	k.Refused("tri_review", testkit.Args{"git": "nope"}, "unknown ref")
	k.Refused("tri_review", testkit.Args{"git": "--output=x"}, "looks like an option")
}

func TestEveryFileSkippedBeforeTheFirstCommit(t *testing.T) {
	k := testkit.New(t, testkit.Models, nil)
	git(k, "init")
	k.Write("logo.png", "\x00\x01")
	expect(k, review(k, testkit.Args{"git": "working"}), "done inconclusive calls=0")
}
