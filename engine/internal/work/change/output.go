package change

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
	"triad/handoff"
)

const (
	usefulBytes = 6000
	tailBytes   = 2000
	// passedTailBytes is room for a runner's summary line or two.
	passedTailBytes = 240
	// maxFailuresShown keeps a complaint about a broken suite to the failures that a model can act on.
	maxFailuresShown = 10
	// linesAfterFailure are kept with a line that names a failure, since its reason usually follows.
	linesAfterFailure = 6
)

var failureLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(fail(ed|ure|s)?|\w*error|panic(ked)?|assert\w*|expected|traceback|\w*exception|not ok)\b|^E |^\S+:\d+:|[✗✖×]`)
})

// describe says how a command ended, and quotes what explains that.
func (t *Trial) describe(result sandbox.Result) handoff.Issue {
	issue := handoff.Issue{Severity: handoff.Blocker, Text: fmt.Sprintf("`%s` exited %d", result.Command, result.Exit)}
	if result.TimedOut {
		issue.Text = fmt.Sprintf("`%s` ran out of time", result.Command)
	}
	switch failures, lost := proof.Failures(result), t.Lost[result.Command]; {
	case len(failures) > 0:
		issue.Text += "; its runner reported as failed: " + proof.NamesOf(failures)
		issue.Quote = cmp.Or(ownOutputs(failures), usefulPart(result.Output))
	case result.Exit != 0:
		issue.Quote = usefulPart(result.Output)
	case lost != "":
		issue.Text += ", but these tests ran before the change and are now skipped or gone: " + lost + ". They must run and pass"
	default:
		issue.Quote = clip.Tail(result.Output, tailBytes/4)
	}
	return issue
}

// eachFailure has an issue for each failed test, and for each command that failed without naming one.
func (t *Trial) eachFailure() (issues []handoff.Issue) {
	for _, result := range t.Results {
		failures := proof.Failures(result)
		if len(failures) == 0 && t.fails(result) {
			issues = append(issues, t.describe(result))
		}
		for _, test := range failures {
			issues = append(issues, handoff.Issue{Text: test.Name, Quote: test.Output})
		}
	}
	return issues
}

// ownOutputs gives the first failed tests an equal share of the room, each under its name.
func ownOutputs(failures []testreport.Test) string {
	failures = slices.DeleteFunc(failures, func(test testreport.Test) bool { return strings.TrimSpace(test.Output) == "" })
	failures = failures[:min(len(failures), maxFailuresShown)]
	var parts []string
	for _, test := range failures {
		parts = append(parts, clip.Middle("--- "+test.Name+"\n"+strings.TrimSpace(test.Output), usefulBytes/len(failures)))
	}
	return strings.Join(parts, "\n\n")
}

// tail is what a result shows of a command's output: the failure, or else the last two lines.
func (t *Trial) tail(result sandbox.Result) string {
	if proof.Fails(result) {
		return clip.Middle(t.describe(result).Quote, tailBytes)
	}
	output := testreport.Plain(result.Output)
	start := len(strings.TrimRight(output, " \r\n"))
	for range 2 {
		start = max(strings.LastIndexByte(output[:start], '\n'), 0)
	}
	return clip.Tail(strings.TrimLeft(output[start:], "\r\n"), passedTailBytes)
}

// usefulPart keeps, of a long output, the first lines that name a failure and the summary at the end.
// The tail alone often holds nothing but passing tests.
func usefulPart(output string) string {
	output = testreport.Plain(output)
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
