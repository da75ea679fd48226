package prompt

import "testing"

func TestNoTextCanEndItsFence(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "```\n\n```",
		"你好\n":              "```\n你好\n```",
		"a\r\n\n":           "```\na\r\n\n```",
		"`a` ``b`` `` ``":   "```\n`a` ``b`` `` ``\n```",
		"```go\na\n```":     "````\n```go\na\n```\n````",
		"``` and then ````": "`````\n``` and then ````\n`````",
	} {
		if got := Fence(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestFillLeavesItsDataAsItIs(t *testing.T) {
	template := New("{{define \"list\"}}{{join . \", \"}}\n{{end}} Task: {{fence .}}\n\n")
	for got, want := range map[string]string{
		template.Fill("<b> & {{.Key}}"):               " Task: ```\n<b> & {{.Key}}\n```",
		template.FillPart("list", []string{"甲", "乙"}): "甲, 乙",
		template.FillPart("list", []string(nil)):      "",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMistakeInATemplatePanicsAtItsUse(t *testing.T) {
	for _, c := range []struct{ text, part string }{{"{{", ""}, {"{{.Missing}}", ""}, {"text", "missing"}} {
		template := New(c.text)
		t.Run(c.text, func(t *testing.T) {
			defer func() { _ = recover() }()
			t.Errorf("got %q", template.FillPart(c.part, struct{}{}))
		})
	}
}

func TestParagraphsSkipEmptyTextsAndKeepTheCallersList(t *testing.T) {
	texts := []string{"", "a", "", "b"}
	if got := Paragraphs(texts...); got != "a\n\nb" || texts[1] != "a" || Paragraphs("", "") != "" {
		t.Errorf("got %q from %q", got, texts)
	}
}
