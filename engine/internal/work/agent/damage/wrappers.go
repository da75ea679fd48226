package damage

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// quotingEndings are those of files that may well be a patch or a fenced block from their first line on.
var quotingEndings = []string{".md", ".mdx", ".mdc", ".markdown", ".rmd", ".qmd", ".rst", ".patch", ".diff", ".tmpl"}

const fence = "(?:`{3,}|~{3})"

var (
	opensFence  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + fence + "[^`~\n]*\n") })
	closesFence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\n```+$") })
	patched     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(diff --git |--- \S.*\n\+\+\+ |@@( -\d|\r?\n)` +
			`|\*\*\* (Begin Patch|(Add|Update) File:)|(\S+\s+)?[<-]{7} SEARCH\r?\n)`)
	})
	// callTag captures the name in a last line that closes one of the tags in which calls are written out.
	callTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n</(content|new|new_string|parameter|function|invoke|tool_call|arg_value)>$`)
	})
)

var (
	errCDATA    = errors.New("the text stands in CDATA, which would end up in the file: send it bare")
	errFenced   = errors.New("the text stands in a code fence, which would end up in the file: send it bare")
	errStrayTag = errors.New("the text ends in a tag of the call, which would end up in the file: send it without that")
)

func quotes(name string) bool {
	return slices.Contains(quotingEndings, strings.ToLower(path.Ext(name)))
}

func opensCDATA(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "<![CDATA[") }

// wrappedPassage is wrapped for the passage that takes the place of old in a file.
func wrappedPassage(name, file, old, passage string) error {
	old, passage = strings.TrimSpace(old), strings.TrimSpace(passage)
	// In XML, CDATA may well take the place of an element's text.
	isElementText := strings.HasPrefix(strings.TrimLeft(file, "\uFEFF \r\n"), "<") && !strings.Contains(old, "<")
	opens := strings.HasPrefix(passage, "```") || opensFence().MatchString(passage) && strings.HasSuffix(passage, "~~~")
	closes := strings.HasSuffix(passage, "```") && !strings.Contains(file, "```")
	switch {
	case opensCDATA(passage) && !strings.Contains(old, "CDATA[") && !isElementText:
		return errCDATA
	case endsInStrayTag(passage) && !strings.Contains(file, passage[strings.LastIndex(passage, "</"):]):
		return errStrayTag
	case quotes(name):
	case (opens || closes && strings.Count(passage, "```") == 1) && !strings.Contains(old, "```"):
		return errFenced
	case patched().MatchString(passage) && !patched().MatchString(old) && !isData(name):
		return errors.New("`new` is a patch, which would end up in the file: send the new passage itself")
	}
	return nil
}

// wrapped refuses a whole text that is a message about the file: the file in a fence or a call, or a patch to it.
func wrapped(name, old, text string) error {
	if opensCDATA(text) && !opensCDATA(old) {
		return errCDATA
	}
	if isData(name) || quotes(name) {
		return nil
	}
	old, text = strings.TrimSpace(old), strings.TrimSpace(text)
	// A new file of an unknown kind may be prose that ends in a block.
	closes := closesFence().MatchString(text) && old != "" && !strings.Contains(old, "```")
	switch {
	case closes || opensFence().MatchString(text) && !opensFence().MatchString(old):
		return errFenced
	case patched().MatchString(text) && !patched().MatchString(old):
		return errors.New("the text is a patch, which would take the file's place: " +
			"send the whole new text, or use edit")
	case endsInStrayTag(text) && !endsInStrayTag(old):
		return errStrayTag
	}
	return nil
}

func endsInStrayTag(text string) bool {
	found := callTag().FindStringSubmatch(text)
	return found != nil && !strings.Contains(text, "<"+found[1])
}
