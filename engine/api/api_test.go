package api

import (
	"encoding/json"
	"testing"
)

// expectRead decodes each text into a new T, and compares it encoded again. An empty want stands for an error.
func expectRead[T any](t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		var value T
		var got []byte
		err := json.Unmarshal([]byte(text), &value)
		if err == nil {
			got, err = json.Marshal(value)
		}
		if string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAListTakesALoneString(t *testing.T) {
	expectRead[List](t, map[string]string{
		` "甲, 乙"`: `["甲, 乙"]`, `""`: `[""]`, `["a","b"]`: `["a","b"]`, `[]`: `[]`, `null`: `null`, `1`: "", `[1]`: "", `{}`: "",
	})
}

func TestItemsAreAnArrayUnlessThereIsOne(t *testing.T) {
	expectRead[Items[int]](t, map[string]string{`1`: `1`, "\r\n[1]": `1`, `[1,2]`: `[1,2]`, `[]`: `[]`, `null`: `null`, `"a"`: ""})
}

func TestAStageReportTakesALoneStringAndKeepsItsOwnFields(t *testing.T) {
	const whole = `{"status":"done","summary":"s","blocking":["b"],"filesModified":["a.go"],"source":{"path":"p","pointer":"/0"}}`
	expectRead[StageReport](t, map[string]string{`"看过了"`: `{"status":"","summary":"看过了"}`, whole: whole, `1`: ""})
}

func TestAHandoffPassesOverAManagersNotes(t *testing.T) {
	expectRead[Handoff](t, map[string]string{
		`{"notes":1,"rootPlan":{"z":1,"files":["a"]},"constraints":"c","test":["ran"]}`: `{"rootPlan":{"z":1,"files":["a"]},"constraints":["c"],"acceptanceCriteria":null,"test":{"status":"","summary":"ran"}}`,
		`{"runId":1}`: "",
	})
}
