package damage

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/workspace/linediff"
)

// maxRemarkBytes is the length of the longest line that is taken for a remark.
const maxRemarkBytes = 500

// The words with which a model stands in for what it did not copy.
const (
	dots   = `(?:\.\.\.|…)`
	things = `(?:code|file|contents?|lines|functions?|methods?|class(?:es)?|imports|tests` +
		`|implementation|logic|module|script|document|sections?)`
	others = `(?:the |your |all |keep )*(?:rest|remainder|remaining|existing|previous` +
		`|original|other|unchanged|same|omitted)\b`
	asWas = `(?:unchanged|the same|as before|as is|omitted|not shown|(?:goes |go )?here)`
	// remark opens a comment anywhere in a line, or an aside at its start.
	remark = `(?:(?:^|\s|\{)(?://+|#+|/\*+|<!--|--|;+)|^[(\[<*_]+)[\s(\[]*`
)

var elision = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`(?:^|` + remark + `)` + dots + `\s+[(\[]?` + others,                        // ... rest unchanged
		`^(?://+|#+)\s*` + dots + others,                                            // // ...existing code
		`(?:^` + dots + `|` + remark + `)` + others + `[\w ]{0,40}` + dots + `\W*$`, // // other methods ...
		remark + `(?:the )?(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?` + things +
			`(?:\W*$|.{0,30}` + asWas + `)`,
		remark + others + `(?: \w+){0,3} ` + asWas + `\W*$`, // // existing code here
		remark + `(?:everything else|` + things + `)(?: \w+){0,2} (?:unchanged|omitted)\W*$`,
		remark + `(?:unchanged|same as before)\W*$`,
		remark + `(?:[\w ,]{0,40} )?` + things + `(?: \w+){0,2} (?:stays?|remains?) (?:unchanged|the same)\W*$`,
		`(?:omitted|truncated|removed) for brevity`,
		`(?:^` + dots + `|` + remark + `|^（)` + dots + `*\s*(?:(?:其余|其他|其它|剩余|原有).{0,12}(?:不变|省略|同上)|(?:此处|以下)?省略)`,
	}, "|"))
})

// bareDots is an ellipsis alone on a line, which is also valid Python and YAML.
var bareDots = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + remark + `)?` + dots + `+\s*(?:\*/|-->|[)\]])?$`)
})

// hint matches a comment with a word that may excuse a gap. Honest comments have such words
// too, so it counts only in a gap.
var hint = sync.OnceValue(func() *regexp.Regexp {
	const words = `\b(?:un(?:changed|modified|touched)|no (?:other |further )?changes?|` +
		`as (?:is|it is|it was|they are|they were|before)|` +
		`(?:identical to|same as) the original|omitted|truncated|snip|file continues` +
		`|more lines|and so on)\b|不变|省略|保持原|同上`
	return regexp.MustCompile(`(?i)^(?://|#[\s.]|\{?/\*|<!--|-- |; |"""|` + dots + `).*(?:` + words + `)`)
})

// IsElision reports whether a line, without its outer space, says in words that something is left out.
func IsElision(line string) bool { return len(line) <= maxRemarkBytes && elision().MatchString(line) }

// IsEllipsis reports whether such a line is only dots, bare or in a comment.
func IsEllipsis(line string) bool { return bareDots().MatchString(line) }

// elided refuses a new remark that stands where lines of the old file have gone.
func elided(name, before, after string) error {
	old, now := LineCounts(before), LineCounts(after)
	lost, added := surplus(old, now), surplus(now, old)
	if lost == 0 || lost == 1 && added > 1 { // that is a changed line, and no gap
		return nil
	}
	for raw := range strings.Lines(after) {
		line := strings.TrimSpace(raw)
		isStubBody := line == "..." && raw[0] != '.' && strings.HasPrefix(path.Ext(name), ".py")
		if old[line] == 0 && (IsElision(line) || lost >= added && !isStubBody && IsEllipsis(line)) {
			return standsIn(line)
		}
	}
	return excusedGap(before, after, func(line string) bool {
		return old[line] == 0 && len(line) <= maxRemarkBytes && hint().MatchString(line)
	})
}

// excusedGap refuses an excuse that stands, with little else, in the very place of lines that have gone. One
// that new code follows is about that code.
func excusedGap(before, after string, isExcuse func(line string) bool) error {
	old, lines := FilledLines(before), FilledLines(after)
	if !slices.ContainsFunc(lines, isExcuse) {
		return nil
	}
	for _, c := range linediff.Changes(old, lines) {
		put := lines[c.ReplStart:c.ReplEnd]
		gone := slices.DeleteFunc(slices.Clone(old[c.Start:c.End]), isComment)
		if last := len(put) - 1; last >= 0 && len(gone) >= 2*len(put) && isExcuse(put[last]) {
			return standsIn(put[last])
		}
	}
	return nil
}

func isComment(line string) bool { return strings.ContainsAny(line[:1], "#/*;") }

// FilledLines returns the lines that are not blank, without their outer space.
func FilledLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func standsIn(line string) error {
	return fmt.Errorf("%.80q stands in for lines that would be lost: "+
		"write them out, or edit only the passage that changes. "+
		"To remove them, leave that line out", line)
}
