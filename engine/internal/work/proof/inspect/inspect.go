// Package inspect reads a change without running it. It tells test files and test settings from
// source, and finds the signs that a change may pass its commands without being right.
package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/api"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// Project is a project as it was before a change. Its paths have slashes and start at the workspace.
type Project struct {
	Commands []string
	// Green says that the commands all passed, so that there was no failing test to fit a change to.
	Green bool
	Read  func(path string) (text string, ok bool)
	// List gives the files in a folder, as names or as paths. The top folder is ".".
	List func(dir string) []string
}

// Kind says whether a file decides verdicts.
type Kind int

// The kinds of file.
const (
	Source   Kind = iota
	TestFile      // a test, a fixture, a snapshot, or the settings of a runner or linter
	Both          // source whose change can also move a verdict
)

const (
	maxDoubts        = 20
	maxDoubtsOfAKind = 3 // in one file
	maxDoubtText     = 160

	altersTests = "this change to the file can alter how the commands judge the work"
)

// Kinds tells what each changed file is, reading the project's files once for all of them.
func (p Project) Kinds(changes workspace.Changeset) map[string]Kind {
	s, kinds := newSurvey(p), make(map[string]Kind, len(changes))
	for _, entry := range changes {
		kinds[entry.Path] = s.kindOf(entry)
	}
	return kinds
}

// Doubts lists the signs of gaming in a change, ordered by file and line. failing are the tests that
// failed before it; if a command failed without naming any, the test files stand in for them.
func (p Project) Doubts(changes workspace.Changeset, failing []testreport.Test) []api.Doubt {
	s := newSurvey(p)
	s.unlinted = !s.mayLint(failing)
	var doubts []api.Doubt
	edits := make([]edit, 0, len(changes))
	for _, entry := range changes {
		kind := s.kindOf(entry)
		if kind == Both && !s.halvesShowItsTests(entry) {
			doubts = append(doubts, api.Doubt{Kind: api.DoubtChangesJudges, File: entry.Path, Text: altersTests})
		}
		if languageOf(entry.Path) != nil {
			edits = append(edits, s.newEdit(entry, kind))
		}
	}
	doubts = append(doubts, newSigns(edits)...)
	if !p.Green {
		doubts = append(doubts, specialCases(edits, s.examples(failing, edits))...)
	}
	return bounded(doubts)
}

// edit is a changed file in a known language.
type edit struct {
	path     string
	kind     Kind
	old, new *file
	unlinted bool
}

func (s *survey) newEdit(entry workspace.Entry, kind Kind) edit {
	before := s.parse(entry.Path, string(entry.Old))
	after := s.parse(entry.Path, newText(entry))
	e := edit{path: entry.Path, kind: kind, old: before, new: after, unlinted: s.unlinted}
	if kind == TestFile {
		e.old.markTests(0, len(e.old.lines))
		e.new.markTests(0, len(e.new.lines))
	}
	return e
}

func newText(entry workspace.Entry) string {
	if entry.Deleted {
		return ""
	}
	return string(entry.New)
}

// doubt points at the new line with index i.
func (e edit) doubt(kind string, i int) api.Doubt {
	text := strings.TrimSpace(e.new.lines[i].raw)
	if len(text) > maxDoubtText {
		text = text[:maxDoubtText] + "…"
	}
	return api.Doubt{Kind: kind, File: e.path, Line: i + 1, Text: strings.ToValidUTF8(text, "")}
}

// bounded orders doubts and keeps a few. The first of each kind is always kept, so that many doubts
// of a harmless kind cannot hide another from the verifier.
func bounded(doubts []api.Doubt) []api.Doubt {
	order := func(a, b api.Doubt) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind))
	}
	slices.SortFunc(doubts, order)
	var firsts, others []api.Doubt
	seen, inFile := map[string]bool{}, map[[2]string]int{}
	for _, d := range slices.Compact(doubts) {
		key := [2]string{d.File, d.Kind}
		inFile[key]++
		if !seen[d.Kind] {
			firsts = append(firsts, d)
		} else if inFile[key] <= maxDoubtsOfAKind {
			others = append(others, d)
		}
		seen[d.Kind] = true
	}
	kept := append(firsts, others[:min(len(others), maxDoubts-len(firsts))]...)
	slices.SortFunc(kept, order)
	return kept
}

// pattern is a regular expression that is compiled at its first use, to keep triad quick to start.
type pattern func() *regexp.Regexp

func re(alternatives ...string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

func (p pattern) in(text string) bool { return p != nil && p().MatchString(text) }

// words makes a set of the words in a text.
func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}
