package workspace

import "testing"

func TestEditsMergeUnlessTheyShareALine(t *testing.T) {
	const base = "a\nb\nc\n"
	for _, c := range []struct{ one, other, want string }{
		{"A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		{"a\nc\n", "top\na\nb\nc\nend\n", "top\na\nc\nend\n"},
		{"a\nB\nc\n", "a\nX\nc\n", "conflict"},
		{"a\nB\nc\n", "a\nB\nc\n", "conflict"},
		{"c\n", "a\nX\nc\n", "conflict"},
	} {
		got, ok := mergeEdits(base, c.one, c.other)
		if !ok {
			got = "conflict"
		}
		if got != c.want {
			t.Errorf("%q with %q: got %q, want %q", c.one, c.other, got, c.want)
		}
	}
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
