package change

import (
	"regexp"
	"strings"
	"sync"

	"triad/engine/internal/text/clip"
)

const (
	usefulBytes = 6000
	// linesAfterFailure are kept with a line that names a failure, since its reason usually follows.
	linesAfterFailure = 6
)

var (
	failureLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(fail(ed|ure|s)?|\w*error|panic(ked)?|assert\w*|expected|traceback|\w*exception|not ok)\b|^E |^\S+:\d+:|[✗✖×]`)
	})
	terminalColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })
)

// usefulPart keeps, of a long output, the first lines that name a failure and the summary at the end.
// The tail alone often holds nothing but passing tests.
func usefulPart(output string) string {
	output = terminalColour().ReplaceAllString(output, "")
	if len(output) <= usefulBytes {
		return output
	}
	tail := clip.Tail(output, usefulBytes/3)
	var failures strings.Builder
	following := 0
	for line := range strings.Lines(output[:len(output)-usefulBytes/3]) {
		if failureLine().MatchString(line) {
			following = linesAfterFailure + 1
		}
		if line = clip.Middle(line, 400); following > 0 && failures.Len()+len(line)+len(tail) <= usefulBytes {
			failures.WriteString(line)
		}
		following--
	}
	return strings.ToValidUTF8(failures.String(), "") + "\n" + tail
}
