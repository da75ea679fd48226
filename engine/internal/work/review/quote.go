package review

import (
	"cmp"
	"html"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"

	"triad/handoff"
)

// locator checks quotes against the work, whose pieces it holds by file.
type locator map[string][]Piece

// side is a piece, squeezed; of a diff, the text after the change, before it, or both.
type side struct {
	text string
	// starts holds where each line starts in text, and lines its number in the file.
	starts, lines []int
}

func newLocator(pieces []Piece) locator {
	l := locator{}
	for _, piece := range pieces {
		l[piece.File] = append(l[piece.File], piece)
	}
	return l
}

// place gives an issue the file and line where its quote stands, looking first at the named file in
// the segment that its reviewer saw. One that names a file and cannot be placed is unverified.
func (l locator) place(issue handoff.Issue, segment []Piece) handoff.Issue {
	if squeezed(elision().ReplaceAllString(issue.Quote, "")) == "" {
		issue.Quote = ""
	}
	names := spellings(issue.File)
	inNamed := slices.DeleteFunc(slices.Clone(segment), func(p Piece) bool { return !slices.Contains(names, p.File) })
	searched := [][]Piece{inNamed, segment}
	for _, name := range names {
		searched = append(searched, l[name])
	}
	for _, pieces := range searched {
		for _, stretches := range readings(issue.Quote) {
			if file, line := nearest(pieces, stretches[0], issue.Line); line > 0 && l.holdsAll(file, stretches[1:]) {
				issue.File = cmp.Or(file, issue.File)
				issue.Line = line
				issue.Unverified = false
				return issue
			}
		}
	}
	issue.Unverified = issue.File != ""
	return issue
}

func (l locator) holdsAll(file string, stretches []string) bool {
	return !slices.ContainsFunc(stretches, func(stretch string) bool {
		_, line := nearest(l[file], stretch, 0)
		return line == 0
	})
}

// nearest returns the place of the quote that is closest to the claimed line, or line 0.
func nearest(pieces []Piece, quote string, claimed int) (file string, line int) {
	distance := func(line int) int { return max(line-claimed, claimed-line) }
	for _, piece := range pieces {
		for _, found := range linesOf(piece, quote) {
			if line == 0 || distance(found) < distance(line) {
				file, line = piece.File, found
			}
		}
	}
	return file, line
}

func linesOf(piece Piece, quote string) (lines []int) {
	for _, without := range []string{"-", "+", ""} {
		side := sideOf(piece, without)
		for from := 0; ; from += len(quote) {
			at := strings.Index(side.text[from:], quote)
			if at < 0 {
				break
			}
			from += at
			lines = append(lines, side.lines[sort.SearchInts(side.starts, from+1)-1])
		}
		if lines != nil || !piece.Diff {
			break
		}
	}
	return lines
}

// sideOf leaves out a diff's lines of the given mark. A removed line counts as the line that follows it.
func sideOf(piece Piece, without string) side {
	var s side
	var text strings.Builder
	number := piece.Offset + 1
	for line := range strings.Lines(piece.Text) {
		mark := " "
		if piece.Diff {
			mark, line = line[:1], line[1:]
		}
		if mark != without {
			s.starts = append(s.starts, text.Len())
			s.lines = append(s.lines, number)
			text.WriteString(squeezed(line))
		}
		if mark != "-" {
			number++
		}
	}
	s.text = text.String()
	return s
}

var (
	// elision is how a model marks what it left out of a quote, perhaps inside a comment or brackets.
	elision = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(//|#|--|/\*|<!--)[ \t]*(\.\.\.|…).*$` +
			`|(//|#|/\*|[\[(])?[ \t]*(\.\.\.+|…+|⋯)[ \t]*(\*/|[\])])?`)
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
	for _, stretches := range [][]string{
		{quote}, {strings.TrimRight(bare, ".\n ")}, stretchesOf(quote), stretchesOf(bare), stretchesOf(unremarked),
	} {
		for i, stretch := range stretches {
			stretches[i] = squeezed(stretch)
		}
		stretches = slices.DeleteFunc(stretches, func(s string) bool { return s == "" })
		if len(stretches) > 0 {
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
