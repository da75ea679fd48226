package workspace

import (
	"encoding/json"
	"errors"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

// byteEdit replaces Cut bytes, starting At an offset of the original text, with Put.
type byteEdit struct {
	At  int    `json:"at"`
	Cut int    `json:"cut,omitempty"`
	Put []byte `json:"put,omitempty"`
}

// editsBetween lists, in order, what turns one text into another. The list is never nil.
func editsBetween(from, to []byte) []byteEdit {
	a, b := linediff.Split(string(from)), linediff.Split(string(to))
	edits, line, offset := []byteEdit{}, 0, 0
	for _, c := range linediff.Changes(a, b) {
		for ; line < c.Start; line++ {
			offset += len(a[line])
		}
		at := offset
		cut := strings.Join(a[c.Start:c.End], "")
		put := strings.Join(b[c.ReplStart:c.ReplEnd], "")
		// A line can be as long as the file, so its unchanged ends are left out too.
		for cut != "" && put != "" && cut[0] == put[0] {
			at, cut, put = at+1, cut[1:], put[1:]
		}
		for cut != "" && put != "" && cut[len(cut)-1] == put[len(put)-1] {
			cut, put = cut[:len(cut)-1], put[:len(put)-1]
		}
		edits = append(edits, byteEdit{at, len(cut), []byte(put)})
	}
	return edits
}

func withEdits(from []byte, edits []byteEdit) ([]byte, error) {
	to, done := make([]byte, 0, len(from)), 0
	for _, e := range edits {
		if e.At < done || e.Cut < 0 || e.Cut > len(from)-e.At {
			return nil, errors.New("a stored edit does not fit its file")
		}
		to = append(append(to, from[done:e.At]...), e.Put...)
		done = e.At + e.Cut
	}
	return append(to, from[done:]...), nil
}

const (
	// storedWhole is the size below which a file's new bytes are stored as they are.
	storedWhole = 4 << 10
	// editOverhead is about what the keys and numbers of one stored edit take.
	editOverhead = 32
)

type entryFields Entry

// storedEntry has either New or, where that is shorter, the edits that make it from Old.
type storedEntry struct {
	entryFields
	Edits []byteEdit `json:"edits,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (e Entry) MarshalJSON() ([]byte, error) {
	stored := storedEntry{entryFields: entryFields(e)}
	if min(len(e.Old), len(e.New)) >= storedWhole {
		edits, size := editsBetween(e.Old, e.New), 0
		for _, edit := range edits {
			size += editOverhead + len(edit.Put)
		}
		if size < len(e.New) {
			stored.New, stored.Edits = nil, edits
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var stored storedEntry
	err := json.Unmarshal(data, &stored)
	if err == nil && stored.Edits != nil {
		stored.New, err = withEdits(stored.Old, stored.Edits)
	}
	*e = Entry(stored.entryFields)
	return err
}
