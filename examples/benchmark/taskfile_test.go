package main

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const addLine = `{"id": "Set/1", "signature": "add(a: int, b) -> int", "task": "求和", "seen": {"add(1, 2)": "3"}, "hidden": {"add(0, 0)": "0"}}`

func addLineWith(old, replacement string) string {
	return strings.Replace(addLine, old, replacement, 1)
}

func TestATaskFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []task{{
		ID: "Set/1", Signature: "add(a: int, b) -> int", Task: "求和",
		Seen: map[string]string{"add(1, 2)": "3"}, Hidden: map[string]string{"add(0, 0)": "0"},
	}}
	for name, text := range map[string]string{
		"clean":               addLine + "\n",
		"no last newline":     addLine,
		"mark, CRLF and gaps": "\ufeff\r\n  " + addLine + " \r\n\t\r\n",
		"UTF-16":              must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(addLine + "\r\n")),
		"other letter case":   addLineWith(`"signature": "`, `"Signature": " `),
	} {
		if got, err := readTasks(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestABadTaskIsNamedByItsLine(t *testing.T) {
	for want, line := range map[string]string{
		"one JSON object":    addLine[:40],
		"values are strings": addLineWith(`"3"`, "3"),
		"a Python value":     addLineWith(`"3"`, "null"),
		`"signature"`:        addLineWith("add(a", "def add(a"),
		`"task"`:             addLineWith("求和", " "),
		`"hidden"`:           addLineWith("hidden", "hiden"),
		`"id" of at most`:    addLineWith("Set/1", strings.Repeat("x", maxIDBytes+1)),
		"the task of line 1": addLineWith("Set/1", "set 1"),
		"not UTF-8":          addLineWith("求和", "\xc7\xf3"),
		"longer than 1 MiB":  strings.Repeat("x", maxLineBytes+1),
	} {
		_, err := readTasks(strings.NewReader(addLine + "\n\n" + line))
		if err == nil || !strings.HasPrefix(err.Error(), "line 3") || !strings.Contains(err.Error(), want) {
			t.Errorf("want line 3 and %q, got %v", want, err)
		}
	}
	if _, err := readTasks(strings.NewReader("\n")); err == nil {
		t.Error("a file without tasks was taken")
	}
}
