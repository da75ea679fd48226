package proof

import (
	"bytes"
	"cmp"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/handoff"
)

// Part is one of several changes that were judged apart, and are now joined.
type Part struct {
	Changes workspace.Changeset
	// Alone is the run of its own commands that it was judged on.
	Alone    Run
	Evidence Evidence
}

// Clash says what the joined change breaks that held without any of it, or with one of its parts alone.
// It is empty if nothing does.
func (e Experiments) Clash(parts []Part) string {
	for _, c := range e.commands() {
		if lost, _ := e.lost(c, c.after, e.Changes); len(lost) > 0 {
			return c.quoted() + " no longer runs " + NamesOf(lost)
		}
		twice := where(c.after.ran(), func(test testreport.Test) bool { return e.isShadowed(c, test, parts) })
		if len(twice) > 0 {
			return c.quoted() + " runs only one of two tests named " + NamesOf(twice)
		}
		changed := compare(c.before, c.after)
		added := where(changed.Added, func(test testreport.Test) bool { return !c.before.failed(test) })
		broken := slices.Concat(changed.Broken, changed.Unbuilt, added)
		wasGreen := c.before.green
		for i, part := range parts {
			alone := part.Alone.of(c.line)
			changed := compare(alone, c.after)
			broken = append(broken, changed.Broken...)
			wasGreen = wasGreen || alone.green
			others := slices.Delete(slices.Clone(parts), i, i+1)
			if lost := lostOf(changed.Lost, alone, c.after, others); len(lost) > 0 {
				return c.quoted() + " no longer runs " + NamesOf(lost)
			}
		}
		switch {
		case len(broken) > 0:
			names := slices.Compact(slices.Sorted(slices.Values(namesOf(broken))))
			return c.quoted() + " fails in " + listOf(names, maxListed)
		case wasGreen && !c.after.green:
			return c.quoted() + " fails"
		}
	}
	return ""
}

// isShadowed reports whether two parts have each defined a test of this name in one Python file,
// where the second definition silently takes the place of the first.
func (e Experiments) isShadowed(c command, test testreport.Test, parts []Part) bool {
	definition := []byte("def " + bareName(test) + "(")
	defined := func(changes workspace.Changeset) (count int) {
		for _, file := range where(changes, func(file workspace.Entry) bool { return file.Path == test.File }) {
			count += bytes.Count(file.New, definition) - bytes.Count(file.Old, definition)
		}
		return count
	}
	if len(where(parts, func(part Part) bool { return defined(part.Changes) > 0 })) < 2 {
		return false
	}
	isNamesake := func(other testreport.Test) bool {
		return other.File == test.File && bareName(other) == bareName(test)
	}
	functions := func(r result) int { return len(countByGroup(where(r.Tests, isNamesake))) }
	return defined(e.Changes) > functions(c.after)-functions(c.before)
}

// lostOf leaves out the tests that only have another name now, and those that another part has changed.
func lostOf(missing []testreport.Test, alone, joined result, others []Part) []testreport.Test {
	ranAlone, runNow := countByGroup(alone.ran()), countByGroup(joined.ran())
	return where(missing, func(test testreport.Test) bool {
		holdsIt := func(file workspace.Entry) bool {
			return holds(test.File, file.Path) && bytes.Contains(file.Old, []byte(bareName(test)))
		}
		isChanged := func(other Part) bool {
			return slices.ContainsFunc(other.Changes, holdsIt) && len(other.Evidence.Findings.Doubts) > 0
		}
		return runNow[groupOf(test)] < ranAlone[groupOf(test)] && !slices.ContainsFunc(others, isChanged)
	})
}

func (r Run) of(command string) result {
	i := slices.IndexFunc(r, func(result sandbox.Result) bool { return result.Command == command })
	if i < 0 {
		return result{}
	}
	return resultOf(r[i])
}

// Unexcused says why one of some commands does not count as passing, and names the tests that still fail in them.
func (e Experiments) Unexcused(lines []string) (why string, stillFailing []string) {
	remarks := e.Remarks()
	for _, c := range where(e.commands(), func(c command) bool { return slices.Contains(lines, c.line) }) {
		stillFailing = withNames(stillFailing, c.after.failures())
		if why == "" && remarks[c.line].Complaint != "" {
			why = c.quoted() + " does not pass: " + remarks[c.line].Complaint
		}
		if why == "" {
			why = e.unexcused(c)
		}
	}
	return why, stillFailing
}

var strongestFirst = []string{
	api.ProofTests, api.ProofExitCode, api.ProofIndependentTests, api.ProofOwnTests,
	api.ProofReview, api.ProofNoRegression,
}

// LevelIfExcused is the level that the work has once its old failures are mended or excused.
func (e Evidence) LevelIfExcused() string { return e.level() }

// Joined is the evidence on parts that do not clash. It has the weakest level of theirs, and a verifier's pass
// of each holds for the whole.
func (e Experiments) Joined(subject string, parts []Part) Evidence {
	rank := func(part Part) int { return slices.Index(strongestFirst, part.Evidence.level()) }
	weakest := slices.MaxFunc(parts, func(a, b Part) int { return rank(a) - rank(b) }).Evidence
	joined := Evidence{Subject: subject, Due: weakest.Due}
	if weakest.Opinion.Outcome == handoff.Pass {
		joined.Opinion = Opinion{Verifier: weakest.Opinion.Verifier, Subject: subject, Outcome: handoff.Pass}
	}
	f := &joined.Findings
	f.Level = weakest.Findings.Level
	var lines []string
	for _, part := range parts {
		own := part.Evidence.Findings
		f.Fixed = append(f.Fixed, own.Fixed...)
		f.Doubts = append(f.Doubts, own.Doubts...)
		if tests := own.Independent; tests != nil {
			f.Independent = cmp.Or(f.Independent, &api.Independent{ModelID: tests.ModelID})
			f.Independent.Proving += tests.Proving
			f.Independent.Guarding += tests.Guarding
			f.Independent.Withdrawn += tests.Withdrawn
		}
		for _, result := range part.Alone {
			lines = append(lines, result.Command)
		}
	}
	f.Fixed = f.Fixed[:min(len(f.Fixed), maxShown)]
	f.Doubts = f.Doubts[:min(len(f.Doubts), maxShown)]
	f.OldFailures, f.StillFailing = e.Unexcused(lines)
	for _, c := range e.commands() {
		f.Before = c.before.addCounts(f.Before, c.after)
		f.After = c.after.addCounts(f.After, result{})
	}
	return joined
}
