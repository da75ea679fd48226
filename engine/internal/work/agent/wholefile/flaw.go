package wholefile

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// The words with which a model stands in for what it did not copy.
const (
	dots   = `(?:\.\.\.|…)`
	things = `(?:code|file|contents?|lines|functions?|methods?|class(?:es)?|imports|tests|implementation|logic|module|script|document|sections?)`
	others = `(?:the |your |all |keep )*(?:rest|remainder|remaining|existing|previous|original|other|unchanged|same|omitted)\b`
	asWas  = `(?:unchanged|the same|as before|as is|omitted|not shown|(?:goes |go )?here)`
	// remark opens a comment anywhere in a line, or an aside at its start.
	remark = `(?:(?:^|\s|\{)(?://+|#+|/\*+|<!--|--|;+)|^[(\[<*_]+)[\s(\[]*`
)

var elision = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join([]string{
		`(?:^|` + remark + `)` + dots + `\s+[(\[]?` + others,                        // ... rest unchanged
		`^(?://+|#+)\s*` + dots + others,                                            // // ...existing code
		`(?:^` + dots + `|` + remark + `)` + others + `[\w ]{0,40}` + dots + `\W*$`, // // other methods ...
		remark + `(?:the )?(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?` + things + `(?:\W*$|.{0,30}` + asWas + `)`,
		remark + others + `(?: \w+){0,3} ` + asWas + `\W*$`, // // existing code here
		remark + `(?:everything else|` + things + `)(?: \w+){0,2} (?:unchanged|omitted)\W*$`,
		remark + `(?:unchanged|same as before)\W*$`,
		`(?:omitted|truncated|removed) for brevity`,
		`(?:^` + dots + `|` + remark + `|^（)` + dots + `*\s*(?:(?:其余|其他|其它|剩余|原有).{0,12}(?:不变|省略|同上)|(?:此处|以下)?省略)`,
	}, "|"))
})

// bareDots is an ellipsis alone on a line, which is also valid Python and YAML.
var bareDots = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + remark + `)?` + dots + `+\s*(?:\*/|-->|[)\]])?$`)
})

// flaw says why text is not a whole file, or returns "". A line that the old file has is never a flaw.
func flaw(text string, old File, oldLines map[string]bool) string {
	if strings.TrimSpace(text) == "" {
		return "came back empty"
	}
	isPatch := language(old.Path) == "diff" || language(old.Path) == "patch"
	lostLines := countShared(text, oldLines) < len(oldLines)
	first := true
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case line == "":
			continue
		case oldLines[line]:
		case !isPatch && (line == "<<<<<<< SEARCH" || first && startsPatch(line)):
			return "came as a diff, not whole"
		case len(line) <= maxLabelBytes && elision().MatchString(line), lostLines && bareDots().MatchString(line):
			return fmt.Sprintf("leaves a part out, at %.80q", line)
		}
		first = false
	}
	return ""
}

func startsPatch(line string) bool {
	return strings.HasPrefix(line, "diff --git ") || strings.HasPrefix(line, "@@ ") ||
		strings.HasPrefix(line, "--- ") && strings.ContainsAny(line, "./") && len(strings.Fields(line)) == 2
}
