package change

import (
	_ "embed" // for the retry prompt
	"path"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/proof/inspect"
	"triad/handoff"
)

//go:embed retry.md
var retryText string

var retryPrompt = prompt.New(retryText)

// diffShown bounds the last attempt in a retry's brief; the files themselves can still be read.
const diffShown = 12_000

// start is how one attempt begins.
type start struct {
	modelID    string
	base       workspace.Changeset
	overwrites Overwrites
	// last is the attempt that this one goes on from. It is nil for a fresh start.
	last *Attempt
	// followUp is the next message of a worker that goes on in its conversation. feedback ends the
	// brief of one that cannot, so it also holds what the last attempt did.
	followUp, feedback string
	// skippedWorkers marks the workers that have nothing to mend.
	skippedWorkers []bool
	after          []string
	rework         bool
}

// runCache knows the last attempt's result already, since a retry often checks before it edits.
func (s start) runCache(session *Session, allow func(string) bool) *runCache {
	cache := &runCache{Session: session, allow: allow, known: map[string]cachedRun{}}
	if s.last != nil && s.last.Run != nil {
		cache.known[s.base.Hash()] = cachedRun{changes: s.base, ran: s.last.firstRun, fixes: s.last.fixes}
	}
	return cache
}

func (l ladder) start(scope run.Scope, modelID string, failed []Round) start {
	next := start{modelID: modelID, base: l.Prior.Changes, overwrites: l.Prior.Overwrites, after: l.After}
	if len(failed) == 0 {
		return next
	}
	last := failed[len(failed)-1]
	next.after = last.Work.Latest
	next.rework = true
	// A model that has gone round in a circle is only held there by seeing its own work again.
	isSame := func(r Round) bool { return r.Work.Changes.Hash() == last.Work.Changes.Hash() }
	repeated := slices.ContainsFunc(failed[:len(failed)-1], isSame)
	if repeated && last.Work.ModelID == modelID {
		return next
	}
	complaint := Complaint(last.Verdict)
	next.base, next.overwrites, next.last = last.Work.Changes, last.Work.Overwrites, &last.Work
	next.feedback = retryPrompt.Fill(map[string]string{
		"Diff":      clip.Middle(scope.DiffForModel(last.Work.Changes), diffShown),
		"Said":      clip.Middle(last.Work.Answer(), diffShown),
		"Complaint": complaint,
	})
	followUp := retryPrompt.Fill(map[string]string{"Diff": "", "Said": "", "Complaint": complaint})
	next.followUp = strings.TrimSpace(followUp)
	next.skippedWorkers = l.unconcerned(last)
	return next
}

// unconcerned marks the workers whose files no complaint is about. It is nil where that is not known.
func (l ladder) unconcerned(last Round) []bool {
	if len(l.Jobs) == 1 {
		return nil
	}
	skipped := make([]bool, len(l.Jobs))
	if !last.Work.Finished() {
		for i, worker := range last.Work.Workers {
			skipped[i] = Attempt{Workers: []agent.Work{worker}}.Finished()
		}
		return skipped
	}
	issues := last.Verdict.Blocking()
	if last.Work.Run.Verdict().Outcome == handoff.Fail {
		issues = last.Work.Run.eachFailure() // a tester's diagnosis only explains these
	}
	// A file that a failure only mentions may not be its cause, so such a guess is not made twice in a row.
	mayGuess := !slices.Contains(last.Work.skippedWorkers, true)
	concerns := func(job agent.Job, issue handoff.Issue) bool {
		if issue.File != "" {
			return job.May.Allows(issue.File)
		}
		return mayGuess && mentions(issue.Text+"\n"+issue.Quote, job.May.Files)
	}
	for _, issue := range issues {
		if !slices.ContainsFunc(l.Jobs, func(job agent.Job) bool { return concerns(job, issue) }) {
			return nil
		}
	}
	for i, job := range l.Jobs {
		isConcerned := slices.ContainsFunc(issues, func(issue handoff.Issue) bool { return concerns(job, issue) })
		skipped[i] = len(issues) > 0 && !isConcerned
	}
	return skipped
}

// mentions reports whether a text holds the name of one of the source files as a word of its own.
// A test's file does not count, since a failing test names that wherever the cause lies.
func mentions(text string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		name := path.Base(file)
		if !strings.Contains(text, name) || inspect.IsTestFile(file) {
			return false
		}
		return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(name) + `($|\W)`).MatchString(text)
	})
}
