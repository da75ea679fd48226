package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/handoff"
)

const (
	// maxTests bounds the runs of the commands that one answer can cause.
	maxTests     = 10
	maxTestBytes = 64_000
	// maxTestOutputBytes is how much of a failure a finding keeps.
	maxTestOutputBytes = 2000
)

// Reproduction is what the commands showed of a test file, or of some of its tests.
type Reproduction struct {
	// Shown says that it built, ran, and made something fail that passes without it.
	Shown bool
	// Output is the failure, or else the reason why the file does not count.
	Output string
	// Tests are the file's own tests that ran. They are set only if one of them failed.
	Tests []testreport.Test
}

// ReproductionOf is what some of a file's own tests show.
func ReproductionOf(tests []testreport.Test) Reproduction {
	part := Reproduction{Tests: tests}
	for _, test := range tests {
		if test.Status == testreport.Failed {
			part.Shown = true
			part.Output += test.Name + "\n" + test.Output + "\n"
		}
	}
	if !part.Shown {
		part.Output = "no test of its own ran and failed"
	}
	return part
}

// Excerpt is the output as a finding keeps it.
func (r Reproduction) Excerpt() string { return clip.Middle(r.Output, maxTestOutputBytes) }

// claim is a finding that points at a test file and, after "::", perhaps at one test in it.
type claim struct {
	issue *handoff.Issue
	name  string
}

// reproduce runs each test file that the issues name, once.
func (p *panel) reproduce(
	ctx context.Context, place run.Scope, issues []handoff.Issue, scratch workspace.Changeset,
) error {
	var files []string
	claims := map[string][]claim{}
	for i, issue := range issues {
		if !p.Look.tests() || issue.Test == "" {
			issues[i].Test = ""
			continue
		}
		typed, name, _ := strings.Cut(issue.Test, "::")
		file, _ := place.Workspace.Clean(typed) // a name that is refused is not among the scratch files
		if claims[file] == nil {
			files = append(files, file)
		}
		claims[file] = append(claims[file], claim{&issues[i], name})
	}
	for i, file := range files {
		written := slices.IndexFunc(scratch, func(e workspace.Entry) bool { return e.Path == file })
		var source string
		var seen Reproduction
		var err error
		switch {
		case written < 0:
			seen.Output = "the reviewer did not write this file"
		case len(scratch[written].New) > maxTestBytes || i >= maxTests:
			seen.Output = "it was not run: a reviewer may have 10 tests, of 64 KB each"
		default:
			source = string(scratch[written].New)
			seen, err = p.Look.Lab.Reproduce(ctx, place.At("test", file), file, source)
		}
		if err != nil {
			return err
		}
		for j, part := range seen.share(claims[file], source) {
			issue := claims[file][j].issue
			issue.Test, issue.TestSource = cmp.Or(file, issue.Test), source
			issue.Reproduced, issue.TestOutput = &part.Shown, part.Excerpt()
			issue.Unverified = issue.Unverified && !part.Shown
		}
	}
	return nil
}

// share gives each claim its own part of what a file showed, so that one failing test does not vouch
// for another finding. A claim gets the tests that it names, or else the next of those that none names.
func (r Reproduction) share(claims []claim, source string) []Reproduction {
	parts := make([]Reproduction, len(claims))
	unclaimed := slices.Clone(r.Tests)
	var unnamed []int
	for i, c := range claims {
		name := lastWord(c.name)
		if len(r.Tests) == 0 || name == "" || !slices.Contains(identifiers(source), name) {
			unnamed = append(unnamed, i)
			continue
		}
		isOther := func(test testreport.Test) bool { return !holdsWords(test.Name, c.name) }
		parts[i] = ReproductionOf(slices.DeleteFunc(slices.Clone(r.Tests), isOther))
		unclaimed = slices.DeleteFunc(unclaimed, func(test testreport.Test) bool { return !isOther(test) })
	}
	functions := byFunction(unclaimed, source)
	for n, i := range unnamed {
		switch {
		case !r.Shown, len(r.Tests) == 0 && n == 0:
			parts[i] = r
		case len(unnamed) == 1:
			parts[i] = ReproductionOf(unclaimed)
		case n < len(functions):
			parts[i] = ReproductionOf(functions[n])
		default:
			parts[i] = ReproductionOf(nil)
		}
	}
	return parts
}

// byFunction groups tests with their parameters and subtests, in the order of the source.
func byFunction(tests []testreport.Test, source string) (groups [][]testreport.Test) {
	function := func(test testreport.Test) string { return cmp.Or(test.Function, test.Name) }
	for _, test := range tests {
		i := slices.IndexFunc(groups, func(g []testreport.Test) bool { return function(g[0]) == function(test) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], test)
	}
	inSource := identifiers(source)
	place := func(group []testreport.Test) int { return slices.Index(inSource, lastWord(function(group[0]))) }
	slices.SortStableFunc(groups, func(a, b []testreport.Test) int { return place(a) - place(b) })
	return groups
}

// identifiers cuts a text into words, since each runner joins the parts of a test's name in its own way.
func identifiers(text string) []string {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	return strings.FieldsFunc(text, isGap)
}

func lastWord(text string) string {
	all := identifiers(text)
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1]
}

func holdsWords(text, part string) bool {
	all := identifiers(text)
	return !slices.ContainsFunc(identifiers(part), func(word string) bool { return !slices.Contains(all, word) })
}

func takeTest(issue *handoff.Issue, from handoff.Issue) {
	issue.Test, issue.TestSource = from.Test, from.TestSource
	issue.Reproduced, issue.TestOutput = from.Reproduced, from.TestOutput
}
