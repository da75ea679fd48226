package inspect

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/internal/project/workspace"
)

func TestInlineTestsArePartedFromTheirSource(t *testing.T) {
	files := tree{"src/lib.rs": rustModule}
	halve := func(changes ...workspace.Entry) map[string]Halves {
		return Halve(changes, project(files).Kinds(changes))
	}
	expect := func(half workspace.Changeset, want string) {
		t.Helper()
		got := ""
		for _, e := range half {
			got += strings.Join(strings.Fields(string(e.New)), " ")
		}
		if got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
	const (
		heading = "/// ``` /// assert_eq!(c::add(1, 1), 2); /// ``` pub fn add(a: i32, b: i32) -> i32 "
		adds    = "#[cfg(test)] mod tests { #[test] fn adds() { assert_eq!(super::add(1204, 3310), 4514); } }"
	)
	sums := strings.Replace(adds, "adds", "sums", 1)
	repaired := strings.Replace(rustModule, "a - b", "a + b", 1)
	if halves := halve(entry(files, "src/lib.rs", repaired)); len(halves) > 0 {
		t.Errorf("no test changed, but got %v", halves)
	}

	halves := halve(entry(files, "src/lib.rs", strings.Replace(rustModule, "adds", "sums", 1)))
	expect(halves["src/lib.rs"].Source, "")
	expect(halves["src/lib.rs"].Tests, heading+"{ a - b } "+sums)

	halves = halve(
		entry(files, "src/half.rs", "pub fn half() {}\n\n/// Why.\n#[test]\nfn halves() {\n\n    half()\n}\n"),
		entry(files, "src/lib.rs", "pub mod half;\n"+strings.Replace(repaired, "adds", "sums", 1)),
	)
	expect(halves["src/half.rs"].Source, "pub fn half() {}")
	expect(halves["src/half.rs"].Tests, "/// Why. #[test] fn halves() { half() }")
	expect(halves["src/lib.rs"].Source, "pub mod half; "+heading+"{ a + b } "+adds)
	expect(halves["src/lib.rs"].Tests, heading+"{ a - b } pub mod half; "+sums)
}

func TestOnlyTestsThatCannotBePartedAreInDoubt(t *testing.T) {
	files := tree{"src/lib.rs": rustModule}
	for _, c := range []struct {
		from, to string
		want     int
	}{
		{"    #[test]", "    #[test]\n    fn more() {}\n    #[test]", 0},
		{"4514", "-2106", 0},
		{"#[cfg(test)]", "/// ```\n/// c::more();\n/// ```\npub fn more() {}\n#[cfg(test)]", 0},
		{"1), 2", "1), 0", 1},
		{"    a - b", "    #[cfg(test)]\n    return a + b;\n    a - b", 1},
		{"/// ```", "#![cfg(any())]\n/// ```", 1},
	} {
		changed := entry(files, "src/lib.rs", strings.Replace(rustModule, c.from, c.to, 1))
		if got := project(files).Doubts(workspace.Changeset{changed}, nil); len(got) != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestANewDoctestIsLeftOutOfTheSource(t *testing.T) {
	const half = "\n\ndef half(n):\n    \"\"\"Halves.\n\n%s    \"\"\"\n    return n // 2\n"
	files := tree{"calc.py": doctested}
	p := project(files, "pytest --doctest-modules")
	changes := workspace.Changeset{entry(files, "calc.py", doctested+fmt.Sprintf(half, "    >>> half(4)\n    2\n"))}
	if doubts := p.Doubts(changes, nil); len(doubts) > 0 {
		t.Errorf("want no doubt, got %+v", doubts)
	}
	source := Halve(changes, p.Kinds(changes))["calc.py"].Source
	if want := doctested + fmt.Sprintf(half, ""); len(source) != 1 || string(source[0].New) != want {
		t.Errorf("want the source %q, got %+v", want, source)
	}
}
