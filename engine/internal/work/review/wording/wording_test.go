package wording

import (
	"strings"
	"testing"
)

func FuzzFill(f *testing.F) {
	f.Add("{{task}} {{ Draft }} {{unknown}} {{{task}}}", "{{draft}} $1 </work>")
	f.Fuzz(func(t *testing.T, template, value string) {
		if got := Fill(template, nil); got != template {
			t.Errorf("with no values, %q became %q", template, got)
		}
		if got := Fill("<{{task}}|{{ Draft }}>", Values{"task": value, "draft": template}); got != "<"+value+"|"+template+">" {
			t.Errorf("a value was filled again: %q", got)
		}
		if got := Fill(template, Values{"task": value}); Uses(template, "task") && !strings.Contains(got, value) {
			t.Errorf("%q lacks the task", got)
		}
		if tagged := Tagged("work", value); value != "" && strings.Contains(value, tagged[strings.LastIndexByte(tagged, '\n')+1:]) {
			t.Errorf("the text can close its own tag: %q", tagged)
		}
	})
}
