package agent

import (
	"regexp"
	"strings"
	"sync"

	"triad/handoff"
)

// blockedLine matches an answer that opens with the word BLOCKED as a label, however it is dressed.
var blockedLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\s*#"]*(?:BLOCKED\b|(?i:blocked)\**[:：])[\s*":：.-]*`)
})

// statuses are those that the job's report may have, the good one first. Without any, it has no report tool.
func (j Job) statuses() []string {
	if j.MayGiveUp && !j.reports() {
		return []string{"done", Blocked}
	}
	return j.Statuses
}

// gaveUp reports whether the job has ended with a report of any status but the good one.
func (a *agent) gaveUp() bool {
	return a.outcome.Report != nil && a.outcome.Report.Status != a.job.statuses()[0]
}

// givesUpIn recognises a model that gives up in text, for want of the report tool or of the skill to call it.
func (j Job) givesUpIn(text string) (handoff.Report, bool) {
	if !j.MayGiveUp {
		return handoff.Report{}, false
	}
	if label := blockedLine().FindString(text); label != "" {
		reason := strings.TrimSpace(text[len(label):])
		if reason == "" {
			reason = "The model gave up without a reason."
		}
		return handoff.Report{Status: Blocked, Summary: reason}, true
	}
	// A report inside prose may be a quotation.
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "```") {
		return handoff.Report{}, false
	}
	report, err := handoff.ParseReport(text, j.statuses())
	return report, err == nil && report.Status == Blocked
}
