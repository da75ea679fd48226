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
		return regexp.MustCompile(`^(diff --git |--- \S.*\n\+\+\+ |@@( -\d|\r?\n)|\*\*\* (Begin Patch|(Add|Update) File:)|(\S+\s+)?[<-]{7} SEARCH\r?\n)`)
	})
	// callTag captures the name in a last line that closes one of the tags in which calls are written out.
	callTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n</(content|parameter|function|invoke|tool_call|arg_value)>$`)
	})
)

// wrapped refuses a whole text that is a message about the file: the file in a fence or a call, or a patch to it.
func wrapped(name, old, text string) error {
	if isData(name) || slices.Contains(quotingEndings, strings.ToLower(path.Ext(name))) {
		return nil
	}
	old, text = strings.TrimSpace(old), strings.TrimSpace(text)
	// A new file of an unknown kind may be prose that ends in a block.
	closes := closesFence().MatchString(text) && old != "" && !strings.Contains(old, "```")
	switch {
	case closes || opensFence().MatchString(text) && !opensFence().MatchString(old):
		return errors.New("the text stands in a code fence, which would end up in the file: send it without the ``` lines")
	case patched().MatchString(text) && !patched().MatchString(old):
		return errors.New("the text is a patch, which would take the file's place: send the whole new text, or use edit")
	case endsInStrayTag(text) && !endsInStrayTag(old):
		return errors.New("the text ends in a tag of the call, which would end up in the file: send it without that")
	}
	return nil
}

func endsInStrayTag(text string) bool {
	found := callTag().FindStringSubmatch(text)
	return found != nil && !strings.Contains(text, "<"+found[1])
}
