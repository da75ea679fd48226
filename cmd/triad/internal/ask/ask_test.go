package ask

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestItAsksUntilItHasAnAnswer(t *testing.T) {
	options := []string{"Alpha", "通义", "1"}
	line := func(p *Person) (string, error) { return p.Line("Which", "") }
	name := func(p *Person) (string, error) { return p.Name("Which", options, "Alpha") }
	choose := func(p *Person) (string, error) { return p.Choose("Which", options, "") }
	for _, c := range []struct {
		question    func(*Person) (string, error)
		typed, want string
		asked       int
	}{
		{line, "\n \r\n\u3000你好 \r\n", "你好", 3},
		{line, "no newline", "no newline", 1},
		{name, "\r\n", "Alpha", 1},
		{name, "unlisted\n", "unlisted", 1},
		{name, "0\n-1\n4\n2\n", "通义", 4},
		{name, "1\n", "1", 1}, // A name counts before a number.
		{choose, "unlisted\nALPHA\n", "Alpha", 2},
		{name, "", "", 1}, // The end of input does not take the suggestion.
		{choose, "unlisted\n", "", 2},
	} {
		var out strings.Builder
		got, err := c.question(New(strings.NewReader(c.typed), &out))
		if got != c.want || errors.Is(err, ErrStopped) != (c.want == "") || strings.Count(out.String(), "Which") != c.asked {
			t.Errorf("%q: got %q, %v after %q", c.typed, got, err, out.String())
		}
	}
}

func TestOnlyAYesOrEnterConfirms(t *testing.T) {
	for typed, want := range map[string]bool{"\n": true, "Y\r\n": true, "NO\n": false, "yikes\nn\n": false, "yikes\n": false, "": false} {
		if got, _ := New(strings.NewReader(typed), io.Discard).Confirm("Store it?"); got != want {
			t.Errorf("%q: got %t", typed, got)
		}
	}
}

func TestAListKeepsToOneScreen(t *testing.T) {
	var options []string
	for i := range mostListed + 2 {
		options = append(options, fmt.Sprint("model-", i+1))
	}
	var out strings.Builder
	New(nil, &out).List("Models:", options)
	if text := out.String(); !strings.Contains(text, " 48 model-48") || strings.Contains(text, "model-49") || !strings.Contains(text, "and 2 more") {
		t.Errorf("got\n%s", text)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > lineWidth {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestAVendorsNamesCannotDriveTheTerminal(t *testing.T) {
	name := "\x1b[2J\r" + strings.Repeat("wide", lineWidth)
	var out strings.Builder
	p := New(strings.NewReader("\n"), &out)
	p.List("Models:", []string{name})
	if got, err := p.Line("Model", name); got != name || err != nil || strings.ContainsAny(out.String(), "\x1b\r") {
		t.Errorf("got %q, %v after %q", got, err, out.String())
	}
}
