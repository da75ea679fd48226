// Package prompt fills triad's own prompt files.
package prompt

import (
	"slices"
	"strings"
	"sync"
	"text/template"
)

// Template is a prompt in text/template form, parsed at its first use.
type Template func() *template.Template

// New wraps an embedded prompt, in which `fence` quotes a text and `join` joins a list.
func New(text string) Template {
	return sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{"fence": Fence, "join": strings.Join}
		return template.Must(template.New("").Funcs(functions).Parse(text))
	})
}

// Fill panics on a mistake in the template, which no input can cause.
func (t Template) Fill(data any) string { return t.FillPart("", data) }

// FillPart fills one of the parts that the prompt defines.
func (t Template) FillPart(name string, data any) string {
	var out strings.Builder
	if err := t().ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return strings.TrimRight(out.String(), "\n")
}

// Fence quotes a text so that it cannot end the quote.
func Fence(text string) string {
	fence := FenceFor(text)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// FenceFor returns a run of backticks that is longer than any in the text.
func FenceFor(text string) string {
	longest, current := 2, 0
	for _, b := range []byte(text) {
		current++
		if b != '`' {
			current = 0
		}
		longest = max(longest, current)
	}
	return strings.Repeat("`", longest+1)
}

// Paragraphs joins the texts that are not empty.
func Paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
