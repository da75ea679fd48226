package review

import (
	"html"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	// elision is how a model marks what it left out of a quote, perhaps inside a comment or brackets.
	elision = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(//|#|--|/\*|<!--)[ \t]*(\.\.\.|…).*$|(//|#|/\*|[\[(])?[ \t]*(\.\.\.+|…+|⋯)[ \t]*(\*/|[\])])?`)
	})
	lineNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ ]*L?\d+(\t|: | \| )`) })
	lineMark   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^[ \t]*([-+>]+|```\\w*$)") })
	// remark is what a model adds at the end of a quoted line to point at it.
	remark     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)[ \t](//|#|<-|←).*$`) })
	lineSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:\d+([-:]\d+)?)$`) })
)

func withoutLineNumbers(text string) string { return lineNumber().ReplaceAllString(text, "") }

// readings are the ways to take a quote, the most literal first. Each is a list of stretches that must
// all stand in one file: the whole; the whole without a diff's marks and line numbers; its lines
// and the parts between its elisions; or those without HTML's escapes and the model's own remarks.
func readings(quote string) [][]string {
	bare := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(quote)
	if strings.Contains(quote, "\n") {
		bare = quote // its line breaks are real, so the escapes belong to the code
	}
	bare = lineMark().ReplaceAllString(withoutLineNumbers(bare), "")
	unremarked := remark().ReplaceAllString(html.UnescapeString(bare), "")
	var found [][]string
	for _, stretches := range [][]string{{quote}, {strings.TrimRight(bare, ".\n ")}, stretchesOf(quote), stretchesOf(bare), stretchesOf(unremarked)} {
		for i, stretch := range stretches {
			stretches[i] = squeezed(stretch)
		}
		if stretches = slices.DeleteFunc(stretches, func(s string) bool { return s == "" }); len(stretches) > 0 {
			found = append(found, stretches)
		}
	}
	return slices.CompactFunc(found, slices.Equal)
}

func stretchesOf(quote string) []string {
	return strings.Split(elision().ReplaceAllString(quote, "\n"), "\n")
}

// squeezed drops or evens out what models seldom copy exactly: white space, quotation marks and their
// escapes, dashes, and the full-width punctuation of Chinese text.
func squeezed(text string) string {
	const fullWidthOffset = '！' - '!'
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			r -= fullWidthOffset
		}
		switch {
		case unicode.IsSpace(r) || r == '`' || r == '\\' || r == '"' || r == '\'' || r == unicode.ReplacementChar:
			return -1
		case r <= unicode.MaxASCII:
			return r
		case unicode.In(r, unicode.Quotation_Mark, unicode.Cf):
			return -1
		case unicode.Is(unicode.Dash, r):
			return '-'
		}
		return r
	}, text)
}

// spellings are the paths that a model may mean by a file's name: as it is, and without a diff's
// prefix or a line number.
func spellings(name string) []string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	bare := lineSuffix().ReplaceAllString(name, "")
	return slices.Compact([]string{name, bare, strings.TrimPrefix(strings.TrimPrefix(bare, "a/"), "b/")})
}
