package inspect

import (
	"strings"
	"testing"

	"triad/engine/internal/project/workspace"
)

func TestInlineTestsAreLaidOverTheOldSource(t *testing.T) {
	files := tree{"src/lib.rs": rustModule}
	repaired := strings.Replace(rustModule, "a - b", "a + b", 1)
	split := func(changes ...workspace.Entry) workspace.Changeset {
		return InlineTests(changes, project(files).Kinds(changes))
	}
	if tests := split(entry(files, "src/lib.rs", repaired)); tests != nil {
		t.Errorf("no test changed, but got %v", tests.Paths())
	}
	tests := split(
		entry(files, "src/half.rs", "pub fn half() {}\n\n#[test]\nfn halves() {\n\n    half()\n}\n"),
		entry(files, "src/lib.rs", "pub mod half;\n"+strings.Replace(repaired, "adds", "sums", 1)),
	)
	for i, want := range []string{
		"#[test] fn halves() { half() }",
		"/// ``` /// assert_eq!(c::add(1, 1), 2); /// ``` pub fn add(a: i32, b: i32) -> i32 { a - b } pub mod half; " +
			"#[cfg(test)] mod tests { #[test] fn sums() { assert_eq!(super::add(1204, 3310), 4514); } }",
	} {
		if got := strings.Join(strings.Fields(string(tests[i].New)), " "); got != want {
			t.Errorf("%s: %s", tests[i].Path, got)
		}
	}
}
