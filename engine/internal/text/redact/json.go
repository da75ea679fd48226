package redact

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxNameBytes is the length of the longest path, test name or command that RestoreJSON expects.
const maxNameBytes = 4096

// JSON redacts the strings of a JSON text. The bytes of a changeset or an image, which are in base64,
// stay exact.
func (r *Redactor) JSON(data []byte) []byte {
	if r == nil {
		return data
	}
	return mapStrings(data, func(key, text string) string {
		isBytes := key == "old" || key == "new" || key == "put" || key == "data"
		if isBytes && base64Run(text, 0) == len(text) {
			return text
		}
		return r.Text(text)
	})
}

// RestoreJSON makes the commands, paths and names in a stored text work again. Longer texts stay
// redacted, since they may be clipped, and half a secret would not be recognised.
func (r *Redactor) RestoreJSON(data []byte) []byte {
	if r == nil || !bytes.Contains(data, []byte(markerStart)) {
		return data
	}
	return mapStrings(data, func(key, text string) string {
		isName := len(text) <= maxNameBytes && !strings.Contains(text, "\n") && key != "text" && key != "output"
		if isName || strings.Contains(strings.ToLower(key), "command") {
			return r.Restore(text)
		}
		return text
	})
}

// mapStrings changes the string values of valid JSON, and keeps all else byte for byte. change is also
// given the latest key.
func mapStrings(data []byte, change func(key, text string) string) []byte {
	var out []byte
	key, done := "", 0
	for end := 0; ; {
		at := bytes.IndexByte(data[end:], '"')
		if at < 0 {
			break
		}
		start := end + at
		end = stringEnd(data, start)
		text := unquote(data[start:end])
		if end < len(data) && data[end] == ':' {
			key = text
			continue
		}
		if changed := change(key, text); changed != text {
			quoted, _ := json.Marshal(changed) // a string always encodes
			out = append(append(out, data[done:start]...), quoted...)
			done = end
		}
	}
	if out == nil {
		return data
	}
	return append(out, data[done:]...)
}

func stringEnd(data []byte, start int) int {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(data)
}

func unquote(quoted []byte) (text string) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(bytes.Trim(quoted, `"`))
	}
	_ = json.Unmarshal(quoted, &text) // what is no JSON string reads as empty
	return text
}
