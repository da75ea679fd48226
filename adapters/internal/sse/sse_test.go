package sse_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"triad/adapters/internal/sse"
)

func readAll(t *testing.T, source io.Reader) [][2]string {
	var all [][2]string
	for reader := sse.NewReader(source); ; {
		event, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, [2]string{event.Name, string(event.Data)})
	}
}

func TestEventsAreFramedByBlankLines(t *testing.T) {
	long := strings.Repeat("x", 16<<20)
	got := readAll(t, strings.NewReader(": note\n\nevent: ping\n\ndata:a\r\ndata:  b\r\nid: 1\r\n\r\nevent: big\ndata: "+long+"\n\ndata: unclosed"))
	if !slices.Equal(got, [][2]string{{"", "a\n b"}, {"big", long}, {"", "unclosed"}}) {
		t.Errorf("got %.20q", got)
	}
}

// FuzzReader checks that events do not depend on how the bytes arrive, and survive being written again.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{"data: {}\n\n", "event: e\r\ndata: a\r\ndata\r\n\r\n: c", "data:\n\n\ndata: [DONE]", "\r\r\n:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		events := readAll(t, strings.NewReader(stream))
		if slow := readAll(t, iotest.OneByteReader(strings.NewReader(stream))); !slices.Equal(slow, events) {
			t.Fatalf("byte by byte %q, at once %q", slow, events)
		}
		var written strings.Builder
		for _, event := range events {
			written.WriteString("event: " + event[0] + "\ndata: " + strings.ReplaceAll(event[1], "\n", "\ndata: ") + "\n\n")
		}
		if again := readAll(t, strings.NewReader(written.String())); !slices.Equal(again, events) {
			t.Fatalf("written again %q, at first %q", again, events)
		}
	})
}
