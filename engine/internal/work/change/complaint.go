package change

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/api"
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
	return regexp.MustCompile(`(?i)\b(fail(ed|ure|s)?|\w*error|panic(ked)?|assert\w*|expected|traceback|\w*exception` +
		`|not ok)\b|^E |^\S+:\d+:|[✗✖×]`)
})

// describe says how a command ended, and quotes what explains that.
func (r *CommandRun) describe(result sandbox.Result) handoff.Issue {
	issue := handoff.Issue{Severity: handoff.Blocker, Text: fmt.Sprintf("`%s` exited %d", result.Command, result.Exit)}
	if result.TimedOut {
		issue.Text = fmt.Sprintf("`%s` ran out of time", result.Command)
	}
	failures := proof.Failures(result)
	remark := r.Remarks[result.Command]
	switch {
	case remark.Complaint != "":
		issue.Text += ", but " + remark.Complaint
	case remark.Excused:
		issue.Text += ", which counts as a pass, since the caller has excused these old failures: " +
			proof.NamesOf(failures)
	case len(failures) > 0:
		isOld := func(test testreport.Test) bool { return slices.Contains(remark.Old, test.Name) }
		old := slices.DeleteFunc(slices.Clone(failures), func(test testreport.Test) bool { return !isOld(test) })
		failures = append(slices.DeleteFunc(failures, isOld), old...) // what is new must not be crowded out
		issue.Text += "; its runner reported as failed: " + proof.NamesOf(failures)
		if len(old) > 0 {
			issue.Text += ". These failed before the change too: " + proof.NamesOf(old)
		}
		issue.Quote = cmp.Or(ownOutputs(failures), usefulPart(result.Output))
	case result.Exit != 0:
		issue.Quote = usefulPart(result.Output)
	default:
		issue.Quote = clip.Tail(result.Output, tailBytes/4)
	}
	if more := r.leftOut[result.Command]; more > 0 {
		issue.Text += fmt.Sprintf(". Old failures that are not shown: %d", more)
	}
	if hint := cmp.Or(result.Hindrance, result.Hint); hint != "" {
		issue.Text += ". The sandbox may be the cause: " + hint
	}
	return issue
}

// eachFailure has an issue for each failed test, and for each command that failed without naming one.
func (r *CommandRun) eachFailure() (issues []handoff.Issue) {
	for _, result := range r.Results {
		failures := proof.Failures(result)
		if len(failures) == 0 && r.fails(result) {
			issues = append(issues, r.describe(result))
		}
		for _, test := range failures {
			issues = append(issues, handoff.Issue{Text: test.Name, Quote: test.Output})
		}
	}
	return issues
}

// ownOutputs gives the first failed tests an equal share of the room, each under its name.
func ownOutputs(failures []testreport.Test) string {
	isSilent := func(test testreport.Test) bool { return strings.TrimSpace(test.Output) == "" }
	failures = slices.DeleteFunc(slices.Clone(failures), isSilent)
	failures = failures[:min(len(failures), maxFailuresShown)]
	var parts []string
	for _, test := range failures {
		text := "--- " + test.Name + "\n" + strings.TrimSpace(test.Output)
		parts = append(parts, clip.Middle(text, usefulBytes/len(failures)))
	}
	return strings.Join(parts, "\n\n")
}

// tail is what a result shows of a command's output: the failure, or else the last two lines.
func (r *CommandRun) tail(result sandbox.Result) string {
	if proof.Fails(result) && !r.Remarks[result.Command].Excused {
		return clip.Middle(r.describe(result).Quote, tailBytes)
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
		line = clip.Middle(line, 400)
		if following > 0 && failures.Len()+len(line)+len(tail) <= usefulBytes {
			failures.WriteString(line)
		}
		following--
	}
	return strings.ToValidUTF8(failures.String(), "") + "\n" + tail
}

// Complaint is what stood in the way of a pass, as a text.
func Complaint(verdict handoff.Verdict) string {
	if verdict.Outcome == handoff.Pass {
		return ""
	}
	issues := verdict.Blocking()
	if len(issues) == 0 {
		issues = verdict.Issues
	}
	parts := []string{verdict.Reason}
	for _, issue := range issues {
		parts = append(parts, issueText(issue))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func issueText(issue handoff.Issue) string {
	if issue.File != "" {
		issue.Text = fmt.Sprintf("%s: %s", issue.File, issue.Text)
	}
	return strings.TrimSpace(issue.Text + "\n" + issue.Quote)
}

// Checks sets two runs of the commands side by side. Either may be nil, and after may lack some commands.
func Checks(before, after *CommandRun) []api.Check {
	checks := []api.Check{}
	if before != nil {
		for _, result := range before.Results {
			check := api.Check{Command: result.Command, Before: &result.Exit, Ms: result.Ms, Tail: before.tail(result)}
			checks = append(checks, check)
		}
	}
	if after == nil {
		return checks
	}
	for _, result := range after.Results {
		i := slices.IndexFunc(checks, func(c api.Check) bool { return c.Command == result.Command && c.After == nil })
		if i < 0 {
			i = len(checks)
			checks = append(checks, api.Check{Command: result.Command})
		}
		checks[i].After, checks[i].Ms, checks[i].Tail = &result.Exit, result.Ms, after.tail(result)
	}
	return checks
}
