// Package sse reads server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Event is one frame. Data is valid until the next call of Next.
type Event struct {
	Name string
	Data []byte
}

// Reader reads events of any length, so the caller must bound its source.
type Reader struct {
	source *bufio.Reader
	data   []byte
}

// NewReader reads events whose lines end in LF or CRLF.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: bufio.NewReader(source)}
}

// Next returns the next event that has data, or io.EOF. The last event counts even without its
// closing blank line, which some servers leave out.
func (r *Reader) Next() (Event, error) {
	name := ""
	r.data = r.data[:0]
	for {
		line, err := r.source.ReadBytes('\n')
		line = bytes.TrimRight(line, "\r\n")
		if err != nil && !errors.Is(err, io.EOF) {
			return Event{}, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "data":
			r.data = append(append(r.data, value...), '\n')
		}
		switch {
		case len(line) > 0 && err == nil:
		case len(r.data) > 0:
			return Event{Name: name, Data: r.data[:len(r.data)-1]}, nil
		case err != nil:
			return Event{}, err
		default:
			name = ""
		}
	}
}
