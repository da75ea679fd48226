package reviewtool_test

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

func git(k *testkit.Kit, args ...string) {
	k.Helper()
	treetest.Need(k.TB, "git")
	treetest.Git(k, k.Workspace, args...)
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
		expect(k, result, fmt.Sprintf("done fail calls=%d blocker@.env:0[] major@中 文.go:104[cheap]", i+1))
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
