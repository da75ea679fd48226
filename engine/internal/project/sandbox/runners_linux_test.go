package sandbox

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
)

// runnerCase is a command on a changed project, and the report that it must give.
type runnerCase struct {
	name    string
	changed files
	command string
	want    string // as summary gives it
	says    string // in a failure's own output
	only    *testreport.Selection
	notes   string // as notesOn gives them; not compared if empty
}

// summary gives the runner, and then each test in order of name: +passed, -failed, ~skipped, !unbuilt.
func summary(report *testreport.Report) string {
	if report == nil {
		return "unknown"
	}
	marks := map[string]string{}
	for _, test := range report.Tests {
		marks[test.Name] += map[testreport.Status]string{testreport.Passed: "+", testreport.Failed: "-", testreport.Skipped: "~"}[test.Status]
	}
	for _, test := range report.Unbuilt {
		marks[test.File] += "!"
	}
	text := report.Runner + ":"
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		text += " " + marks[name] + name
	}
	return text
}

// notesOn gives what a report says beside its results.
func notesOn(result Result) string {
	report, notes := result.Tests, []string{"failed"}
	if result.Exit == 0 {
		notes[0] = "passed"
	}
	for note, holds := range map[string]bool{"selected": report.Selected, "stopped": report.StoppedEarly, "running": report.Running} {
		if holds {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes[1:])
	for _, test := range report.NotRun {
		notes = append(notes, "not run "+test.Name)
	}
	for _, test := range report.Tests {
		if test.Retried {
			notes = append(notes, "retried "+test.Name)
		}
	}
	for _, file := range report.Missing {
		notes = append(notes, "missing "+file)
	}
	return strings.Join(notes, ", ")
}

func (b *box) reports(cases ...runnerCase) {
	b.Helper()
	b.ReadTests = true
	for _, c := range cases {
		b.Only = c.only
		results, _, err := Run(b.Context(), b.Options, b.root, changeset(c.changed), []string{c.command})
		if err != nil {
			b.Fatal(err)
		}
		result := results[0]
		if got := summary(result.Tests); got != c.want {
			b.Errorf("%s:\n got %s\nwant %s\n%.3000s", c.name, got, c.want, result.Output)
		} else if c.notes != "" && notesOn(result) != c.notes {
			b.Errorf("%s:\n got %s\nwant %s\n%.3000s", c.name, notesOn(result), c.notes, result.Output)
		} else if c.says != "" && !slices.ContainsFunc(slices.Concat(result.Tests.Tests, result.Tests.Unbuilt), func(t testreport.Test) bool { return strings.Contains(t.Output, c.says) }) {
			b.Errorf("%s: no failure says %q: %+v", c.name, c.says, result.Tests)
		}
	}
}

func TestNamedPipesBlockNoCommand(t *testing.T) {
	onAll(t, func(_ *testing.T, b *box) {
		write(b.root, files{"venv/pyvenv.cfg": "", "venv/lib/python3/a": ""})
		b.outside("mkfifo ff r.xml venv/lib/pipe venv/lib/python3/site-packages")
		b.reports(runnerCase{name: "pipes", command: "mkfifo new.xml", want: "unknown"})
	})
}

func TestPrintedAndWrittenReports(t *testing.T) {
	const xml = `<testsuite><testcase name="adds"/></testsuite>`
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{"stale.xml": xml})
		b.reports(
			runnerCase{name: "a stale report", command: "echo ok 1", want: "unknown"},
			runnerCase{name: "a worker's report", changed: files{"new.xml": xml}, command: "touch new.xml; cp new.xml copy.xml", want: "unknown"},
			runnerCase{name: "a fresh report", command: "echo '" + xml + "' > stale.xml", want: "junit: +adds"},
			runnerCase{name: "TAP amid much output", command: `seq 30000; printf '1..2\nok 1 a\n\033[31mnot ok 2 b\n# why\n'; seq 30000`, want: "tap: +a -b", says: "# why"},
		)
		results := b.run(nil, "echo '"+xml+"' > $TMPDIR/r.xml", `printf '\033[31mred\033[0m'`)
		if summary(results[0].Tests) != "junit: +adds" || results[1].Tests != nil || results[1].Output != "red" {
			t.Errorf("got %+v", results)
		}
		b.ReadTests = false
		if result := b.run(nil, `printf '\033[31m1..0\n'; echo $NODE_OPTIONS`)[0]; result.Tests != nil || !strings.HasPrefix(result.Output, "\033") || strings.Contains(result.Output, "node.cjs") {
			t.Errorf("tests were read unasked: %+v", result)
		}
	})
}
