package workspace

import (
	"fmt"
	"strings"
	"testing"
)

// edit is the change of one file, with a line for each letter. A dash stands for no file.
func edit(path, old, changed string) Changeset {
	return Changeset{{Path: path, Existed: old != "-", Old: lines(old), New: lines(changed), Deleted: changed == "-"}}
}

func lines(letters string) []byte {
	if letters == "-" || letters == "" {
		return nil
	}
	return []byte(strings.Join(strings.Split(letters, ""), "\n") + "\n")
}

func letters(cs Changeset) (text string) {
	for _, e := range cs {
		text += fmt.Sprintf("%s:%s>%s ", e.Path, e.Old, e.New)
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\n", ""))
}

func TestTwoChangesetsJoinUnlessTheyClash(t *testing.T) {
	for _, c := range []struct {
		first, second Changeset
		want          string
	}{
		{edit("f", "abc", "Abc"), edit("f", "abc", "abC"), "f:abc>AbC []"},
		{edit("f", "abc", "Abc"), edit("f", "Abc", "ABc"), "f:abc>ABc []"},
		{edit("f", "abc", "ABc"), edit("f", "abc", "Abc"), "f:abc>ABc []"},
		{edit("f", "abc", "Abc"), edit("f", "abc", "aBc"), "f:abc>Abc [f]"},
		{edit("f", "abc", "Abc"), edit("f", "abc", "-"), "f:abc>Abc [f]"},
		{edit("f", "abc", "-"), edit("f", "abc", "abC"), "f:abc> [f]"},
		{edit("f", "-", "a"), edit("f", "-", "b"), "f:>a [f]"},
		{edit("f", "-", "a"), edit("g", "-", "b"), "f:>a g:>b []"},
		{edit("f", "-", "a"), edit("F", "-", "b"), "f:>a [F]"},
		{edit("f", "-", "a"), edit("f/g", "-", "b"), "f:>a [f/g]"},
		{edit("f/g", "-", "a"), edit("f", "-", "b"), "f/g:>a [f]"},
	} {
		merged, clashes := c.second.Onto(c.first)
		expectText(t, fmt.Sprint(letters(c.first.With(merged)), " ", clashes.Paths()), c.want)
	}
}

func TestRebaseTakesInTheUsersEdits(t *testing.T) {
	f := newFixture(t, files{"far": "a\nb\nC\n", "near": "a\nB\nc\n", "there": "A\nb\nc\n", "converted": "a\r\n"})
	cs := edit("converted", "a", "-")
	for _, name := range []string{"far", "near", "there", "gone"} {
		cs = cs.With(edit(name, "abc", "Abc"))
	}
	merged, clashes := f.Rebase(cs)
	expectText(t, fmt.Sprint(letters(merged), " ", clashes.Paths()), "converted:a\r> far:abC>AbC [gone near]")
}

func TestAChangesetAndItsReverseCancelOut(t *testing.T) {
	changes := Changeset{
		{Path: "edited", Existed: true, Old: []byte("a\nb\n"), New: []byte("a\nB\nC\n")},
		{Path: "gone", Existed: true, Old: []byte("a\n"), Deleted: true},
		{Path: "new", New: []byte("a\n")},
	}
	if added, removed := changes.LineCounts(); len(changes.With(changes.Reverse())) != 0 || added != 3 || removed != 2 {
		t.Errorf("left %v, with +%d -%d", changes.With(changes.Reverse()).Paths(), added, removed)
	}
}
