package reviewtool

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
	"triad/handoff"
)

// maxNamesBytes is how much of a list of failing tests a finding holds.
const maxNamesBytes = 1000

// facts is the verdict on what triad sees for itself, which no reviewer can overrule.
func (p Plan) facts(scope run.Scope, lab *lab) handoff.Verdict {
	var verdicts []handoff.Verdict
	for _, file := range p.Leaks {
		verdicts = append(verdicts, blocks(handoff.Issue{
			File: file,
			Text: "the change puts a secret file into the repository; have git ignore it, " +
				"and replace any key that was pushed",
		}))
	}
	if lab != nil {
		verdicts = append(verdicts, lab.verdicts(scope)...)
	}
	if unread := review.Unread(p.Skipped); unread != "" {
		verdicts = append(verdicts, cannotPass("nobody read %s", unread))
	}
	return review.Worst(verdicts...)
}

func blocks(issue handoff.Issue) handoff.Verdict {
	issue.Severity = handoff.Blocker
	return handoff.Verdict{Outcome: handoff.Fail, Issues: []handoff.Issue{issue}}
}

func cannotPass(format string, args ...any) handoff.Verdict {
	return handoff.Verdict{Outcome: handoff.Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

// verdicts holds one for each command that fails on the reviewed files, unless it fails just so on the base.
func (l *lab) verdicts(scope run.Scope) (verdicts []handoff.Verdict) {
	for i, after := range l.reviewed.Results {
		if !proof.Fails(after) {
			continue
		}
		scope.Warn("the command %q fails on the reviewed files (exit %d)", after.Command, after.Exit)
		if after.Hindrance != "" {
			scope.Warn("the sandbox stops the command %q: %s", after.Command, after.Hindrance)
		}
		if l.base == nil {
			verdicts = append(verdicts, cannotPass("%q fails, and there is no base to try it on", after.Command))
		} else {
			verdicts = append(verdicts, blame(l.base.Results[i], after))
		}
	}
	return verdicts
}

// blame says whether a change made a command fail. It is Unreviewed if the same failed before.
func blame(before, after sandbox.Result) handoff.Verdict {
	changed := proof.Compare(before, after)
	var names []string
	for _, test := range slices.Concat(changed.Broken, changed.Added, changed.Unbuilt) {
		names = append(names, test.Name)
	}
	sameTests := len(changed.StillFailing) > 0 && len(names) == 0
	switch {
	case len(names) > 0:
		failing := clip.Head(strings.Join(names, ", "), maxNamesBytes, "…")
		return blocks(handoff.Issue{Text: "these fail with the change, and did not before: " + failing,
			Quote: after.Command})
	case !proof.Fails(before):
		return blocks(handoff.Issue{Text: "this command fails with the change, and passed before",
			Quote: after.Command})
	case started(after) && !after.TimedOut && before.Exit == after.Exit && (sameTests || before.Output == after.Output):
		return handoff.Verdict{Outcome: handoff.Unreviewed}
	}
	return cannotPass("%q fails with and without the change, and the failures cannot be compared", after.Command)
}
