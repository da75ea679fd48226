package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"
)

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left needs no answer
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}})
}

// events writes server-sent events.
type events struct {
	out      io.Writer
	sequence int
}

func (e *events) data(body object) {
	data, _ := json.Marshal(body) // bodies hold only strings, numbers and checked JSON
	fmt.Fprintf(e.out, "data: %s\n\n", data)
}

// typed writes an event that has its type both as its name and in its body.
func (e *events) typed(name string, body object) {
	body["type"] = name
	fmt.Fprintf(e.out, "event: %s\n", name)
	e.data(body)
}

// numbered writes a typed event with its place in the stream.
func (e *events) numbered(name string, body object) {
	body["sequence_number"] = e.sequence
	e.sequence++
	e.typed(name, body)
}

// halves splits a text, so that a client has deltas to join.
func halves(text string) []string {
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	switch {
	case text == "":
		return nil
	case middle == 0:
		return []string{text}
	}
	return []string{text[:middle], text[middle:]}
}

// argumentsValue is for wires that carry arguments as JSON. Malformed ones go as a string.
func argumentsValue(arguments string) any {
	if json.Valid([]byte(arguments)) {
		return json.RawMessage(arguments)
	}
	return arguments
}
