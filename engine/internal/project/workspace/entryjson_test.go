package workspace

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnEntryComesBackFromItsEdits(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		// The filler takes the file past the size that is stored whole.
		filler := strings.Repeat(rapid.SampledFrom([]string{"a line\n", "no line end"}).Draw(t, "filler"), 1000)
		text := func() []byte { return []byte(someText.Draw(t, "head") + filler + someText.Draw(t, "tail")) }
		e := Entry{Path: "a", Existed: true, Old: text(), New: text()}
		data, err := json.Marshal(e)
		must(t, err)
		var back Entry
		must(t, json.Unmarshal(data, &back))
		expectText(t, Changeset{back}.Hash(), Changeset{e}.Hash())
	})
}

func TestAnEntryStoresTheEditAndNotTheNewFile(t *testing.T) {
	for _, separator := range []string{"\n", ""} {
		var old strings.Builder
		for i := range 10_000 {
			fmt.Fprint(&old, "line ", i, separator)
		}
		data, err := json.Marshal(Entry{Old: []byte(old.String()), New: []byte(strings.Replace(old.String(), "line 5000", "changed", 1))})
		must(t, err)
		if extra := len(data) - old.Len()*4/3; extra > 100 {
			t.Errorf("the edit takes %d bytes", extra)
		}
	}
}

func TestEditsThatDoNotFitAreAnError(t *testing.T) {
	for _, edits := range []string{`{"at":4}`, `{"at":-1}`, `{"at":1,"cut":3}`, `{"at":1,"cut":-1}`, `{"at":2},{"at":1}`} {
		if json.Unmarshal([]byte(`{"old":"b2xk","edits":[`+edits+`]}`), new(Entry)) == nil {
			t.Errorf("%s was taken", edits)
		}
	}
}
