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
var quotingEndings = []string{".md", ".mdx", ".markdown", ".rst", ".patch", ".diff", ".tmpl"}

var (
	fenced  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^```[\\w+#-]*\r?\n(?s:.*)\n```$") })
	patched = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(diff --git |--- \S.*\n\+\+\+ |@@ -\d|\*\*\* Begin Patch|<{7} SEARCH)`)
	})
)

// wrapped refuses a whole text that is a message about the file: the file in a fence, or a patch to it.
func wrapped(name, old, text string) error {
	if isData(name) || slices.Contains(quotingEndings, strings.ToLower(path.Ext(name))) {
		return nil
	}
	switch old, text := strings.TrimSpace(old), strings.TrimSpace(text); {
	case fenced().MatchString(text) && !fenced().MatchString(old):
		return errors.New("the text stands in a code fence, which would end up in the file: send it without the ``` lines")
	case patched().MatchString(text) && !patched().MatchString(old):
		return errors.New("the text is a patch, which would take the file's place: send the whole new text, or use edit")
	}
	return nil
}
