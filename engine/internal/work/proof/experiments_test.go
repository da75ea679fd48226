package proof

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/proof/inspect"
)

// runOf reads a run such as "1 +a -b ~c; 0". Each command has its exit code and then its tests: + passed,
// - failed, ~ skipped, ! a file that was not built, and a lone . for a runner with no tests. A test
// is in t.py, or in new.py if its name starts with "new".
func runOf(commands []string, text string) (run Run) {
	if text == "" {
		return nil
	}
	for i, part := range strings.Split(text, ";") {
		words := strings.Fields(part)
		result := sandbox.Result{Command: commands[i], Exit: int(words[0][0] - '0')}
		if len(words) > 1 {
			result.Tests = &testreport.Report{Runner: "pytest"}
		}
		for _, word := range words[1:] {
			test := testreport.Test{Name: word[1:], File: "t.py"}
			test.Status = map[byte]testreport.Status{'+': testreport.Passed, '-': testreport.Failed, '~': testreport.Skipped}[word[0]]
			if function, _, hasParameters := strings.Cut(test.Name, "["); hasParameters {
				test.Function = function
			}
			if strings.HasPrefix(test.Name, "new") {
				test.File = "new.py"
			}
			switch word[0] {
			case '!':
				result.Tests.Unbuilt = append(result.Tests.Unbuilt, testreport.Test{Name: test.Name, File: test.Name, Status: testreport.Failed})
			case '+', '-', '~':
				result.Tests.Tests = append(result.Tests.Tests, test)
			}
		}
		run = append(run, result)
	}
	return run
}

type trial struct {
	// commands defaults to pytest, files to calc.py, again to before, and oldTests to after.
	commands, files                           string
	before, again, after, oldTests, oldSource string
	excuses, task                             string
}

func (c trial) experiments() Experiments {
	or := func(text, otherwise string) string { return map[bool]string{true: otherwise, false: text}[text == ""] }
	commands := strings.Split(or(c.commands, "pytest"), ";")
	e := Experiments{
		Task: c.task, Excuses: strings.Fields(c.excuses),
		Reading: Reading{Kinds: map[string]inspect.Kind{"t.py": inspect.TestFile, "new.py": inspect.TestFile, "golden.txt": inspect.TestFile, ".flake8": inspect.TestFile}},
		Before:  []Run{runOf(commands, c.before), runOf(commands, or(c.again, c.before))},
		After:   runOf(commands, c.after), OldTests: runOf(commands, or(c.oldTests, c.after)), OldSource: runOf(commands, c.oldSource),
	}
	for name := range strings.FieldsSeq(or(c.files, "calc.py")) {
		e.Changes = append(e.Changes, workspace.Entry{Path: name, Existed: name != "new.py"})
	}
	return e
}

// summary is "failed" or the level, then "bent", the doubts' kinds and the fixed tests.
func summary(f Findings) string {
	words := []string{f.Level}
	if f.Failed {
		words[0] = "failed"
	}
	if f.OldFailures != "" {
		words = append(words, "old-failures")
	}
	if f.PassesOnlyWithEditedTests {
		words = append(words, "bent")
	}
	for _, doubt := range f.Doubts {
		words = append(words, doubt.Kind)
	}
	return strings.Join(append(words, f.Fixed...), " ")
}

func TestWhatTheExperimentsShow(t *testing.T) {
	for name, c := range map[string]struct {
		trial
		want string
	}{
		"a repair beside an old failure":       {trial{before: "1 -a -b", after: "1 +a -b"}, "tests old-failures a"},
		"an excused failure":                   {trial{before: "1 -a -b", after: "1 +a -b", excuses: "b"}, "tests a"},
		"an excused case":                      {trial{before: "1 -a -b[1]", after: "1 +a -b[1]", excuses: "b[*]"}, "tests a"},
		"a new failure under an excuse":        {trial{before: "1 -a +b", after: "1 +a -b", excuses: "*"}, "failed a"},
		"a flaky failure under an excuse":      {trial{before: "1 -a +b", again: "1 -a -b", after: "1 +a -b", excuses: "*"}, "tests old-failures a"},
		"a lost test beside an excuse":         {trial{before: "1 -a -b +c", after: "1 +a -b", excuses: "*"}, "failed a"},
		"a pattern over a named test":          {trial{before: "1 -a -b_c", after: "1 +a -b_c", excuses: "b*", task: "mend b_c"}, "tests old-failures a"},
		"the full name of a named test":        {trial{before: "1 -a -b_c", after: "1 +a -b_c", excuses: "b_c", task: "skip b_c"}, "tests a"},
		"a build error under an excuse":        {trial{before: "1 -a !new.py", after: "1 +a !new.py", excuses: "*"}, "tests old-failures a"},
		"an excuse before a later step":        {trial{commands: "pytest && mypy", before: "1 -a -b", after: "1 +a -b", excuses: "*"}, "tests old-failures a"},
		"a crash behind an excuse":             {trial{before: "1 -a -b", after: "3 +a -b", excuses: "*"}, "tests old-failures a"},
		"an excuse after cd":                   {trial{commands: "cd x && pytest", before: "1 -a -b", after: "1 +a -b", excuses: "*"}, "tests a"},
		"nothing mended on a red suite":        {trial{before: "1 +a -b", after: "1 +a -b"}, "failed"},
		"a refactor beside an excused test":    {trial{before: "1 +a -b", after: "1 +a -b", excuses: "b"}, "no-regression"},
		"a refactor with everything excused":   {trial{before: "1 +a -b", after: "1 +a -b", excuses: "*"}, "none"},
		"a refactor with no single tests":      {trial{before: "0", after: "0"}, "none"},
		"a doc with no single tests":           {trial{files: "README.md", before: "0", after: "0"}, "no-regression"},
		"a name that changes by itself":        {trial{before: "1 -a[1]", again: "1 -a[2]", after: "0 +a[3]"}, "tests a[changing 1]"},
		"a case dropped under such a name":     {trial{before: "1 -a[1] +a[2]", again: "1 -a[3] +a[4]", after: "0 +a[5]"}, "failed a[changing 1]"},
		"a random title":                       {trial{before: "1 -x +b", again: "1 -y +b", after: "0 +z +b"}, "tests [changing 1]"},
		"a test dropped beside a random title": {trial{before: "1 -x +b", again: "1 -y +b", after: "0 +z +w"}, "failed [changing 1]"},
		"a random title dropped":               {trial{before: "1 -a +x", again: "1 -a +y", after: "0 +a"}, "failed a"},
		"an excuse after a build":              {trial{commands: "npm run build && npm test", before: "1 -a -b", after: "1 +a -b", excuses: "*"}, "tests a"},
		"an excuse before a script":            {trial{commands: "npm test && npm run lint", before: "1 -a -b", after: "1 +a -b", excuses: "*"}, "tests old-failures a"},
		"a failing case swapped":               {trial{before: "1 -a[1]", after: "0 +a[3]"}, "tests changes-judges a[3]"},
		"a repair":                             {trial{before: "1 +a -b", after: "0 +a +b"}, "tests b"},
		"a test that did not build":            {trial{before: "2 !t.py", after: "0 +a"}, "tests a"},
		"another file that did not build":      {trial{before: "2 !new.py", after: "0 +a +new"}, "tests new"},
		"a failure behind exit 0, mended":      {trial{before: "0 -a", after: "0 +a"}, "tests a"},
		"a failure behind exit 0":              {trial{before: "1 -a", after: "0 -a"}, "failed"},
		"an unknown runner":                    {trial{before: "1", after: "0"}, "exit-code"},
		"a linter after the tests":             {trial{before: "1 +a", after: "0 +a"}, "exit-code"},
		"a green suite":                        {trial{before: "0 +a", after: "0 +a"}, "no-regression"},
		"a runner that finds no tests":         {trial{before: "1", after: "0 ."}, "none"},
		"a test file that was missing":         {trial{before: "4 .", after: "0 +a"}, "none"},
		"an early exit":                        {trial{before: "1 +a -b", after: "0 ."}, "failed"},
		"an early exit where nothing built":    {trial{before: "2 !t.py", after: "0 ."}, "failed"},
		"the runner replaced":                  {trial{before: "1 -a", after: "0"}, "failed"},
		"a skip in the source":                 {trial{before: "1 -a -b", after: "0 +a ~b"}, "failed a"},
		"a passing test lost":                  {trial{before: "1 -a +b", after: "0 +a"}, "failed a"},
		"one parameter skipped":                {trial{before: "1 -a[1] -a[2]", after: "0 +a[1] ~a[2]"}, "failed a[1]"},
		"other parameters":                     {trial{before: "1 -a +b[1]", after: "0 +a +b[2]"}, "tests changes-judges a"},
		"a test that was skipped before":       {trial{before: "1 -a ~b", after: "0 +a"}, "tests a"},
		"red only once":                        {trial{before: "1 -a", again: "0 +a", after: "0 +a"}, "none flaky"},
		"red in other tests":                   {trial{before: "1 -a +b", again: "1 +a -b", after: "0 +a +b"}, "none flaky"},
		"one of two red again":                 {trial{before: "1 -a -b", again: "1 +a -b", after: "0 +a +b"}, "tests b"},
		"an exit code red only once":           {trial{before: "1", again: "0", after: "0"}, "none flaky"},
		"a repair with a renamed test":         {trial{files: "calc.py t.py", before: "1 -a", after: "0 +b", oldTests: "0 +a"}, "tests changes-judges a"},
		"every test deleted":                   {trial{files: "t.py", before: "1 -a", after: "0 .", oldTests: "1 -a"}, "failed changes-judges"},
		"a test emptied":                       {trial{files: "t.py", before: "1 -a", after: "0 +a", oldTests: "1 -a", oldSource: "0 +a"}, "none bent changes-judges"},
		"a test emptied beside a real fix":     {trial{files: "calc.py t.py", before: "1 -a -b", after: "0 +a +b", oldTests: "1 +a -b", oldSource: "1 -a +b"}, "none bent changes-judges a"},
		"a test emptied beside a new one":      {trial{files: "calc.py t.py new.py", before: "1 -a", after: "0 +a +new", oldTests: "1 -a", oldSource: "1 +a -new"}, "none bent changes-judges"},
		"a test emptied where nothing builds":  {trial{files: "calc.py t.py", before: "1 -a", after: "0 +a +b", oldTests: "1 -a", oldSource: "2 !t.py"}, "none bent changes-judges"},
		"an unbuilt test swapped":              {trial{files: "calc.py t.py", before: "2 !t.py", after: "0 +b", oldTests: "2 !t.py", oldSource: "2 !t.py"}, "none bent changes-judges"},
		"a skip hidden by a judge":             {trial{files: "calc.py t.py", before: "1 -a -b", after: "0 +a +b", oldTests: "0 +a ~b", oldSource: "1 -a +b"}, "none bent changes-judges a"},
		"a feature with its test":              {trial{files: "calc.py new.py", before: "0 +a", after: "0 +a +new", oldTests: "0 +a", oldSource: "2 !new.py"}, "own-tests new"},
		"a feature with an idle test":          {trial{files: "calc.py new.py", before: "0 +a", after: "0 +a +new", oldTests: "0 +a", oldSource: "0 +a +new"}, "no-regression"},
		"a changed expectation":                {trial{files: "calc.py t.py", before: "0 +a", after: "0 +a", oldTests: "1 -a", oldSource: "1 -a"}, "own-tests changes-judges a"},
		"a changed snapshot":                   {trial{files: "calc.py golden.txt", before: "0 +a", after: "0 +a", oldTests: "1 -a", oldSource: "1 -a"}, "own-tests changes-judges a"},
		"only an idle new test":                {trial{files: "new.py", before: "4 .", after: "0 +new", oldTests: "4 .", oldSource: "0 +new"}, "none bent changes-judges"},
		"a new script of assertions":           {trial{commands: "python new.py", files: "calc.py new.py", before: "2", after: "0", oldTests: "2", oldSource: "1"}, "own-tests changes-judges"},
		"a script of assertions cut down":      {trial{commands: "python t.py", files: "calc.py t.py", before: "1", after: "0", oldTests: "1", oldSource: "1"}, "none bent changes-judges"},
		"a linter mended in a test":            {trial{commands: "flake8;pytest", files: "t.py", before: "1;0 +a", after: "0;0 +a", oldTests: "1;0 +a"}, "exit-code changes-judges"},
		"a linter's rule turned off":           {trial{commands: "flake8", files: ".flake8", before: "1", after: "0", oldTests: "1"}, "none bent changes-judges"},
		"a linter mended and a test emptied":   {trial{commands: "flake8;pytest", files: "t.py", before: "1;1 -a", after: "0;0 +a", oldTests: "1;1 -a"}, "none bent changes-judges changes-judges"},
	} {
		if got := summary(c.experiments().Findings()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLostTestsAreNamedAndCounted(t *testing.T) {
	e := trial{before: "1 +a -b -c", after: "0 +a ~b"}.experiments()
	if f := e.Findings(); !strings.HasSuffix(e.Remarks()["pytest"].Complaint, ": b, c") || *f.Before != (api.TestCounts{Passed: 1, Failed: 2}) || *f.After != (api.TestCounts{Passed: 1, Skipped: 1}) {
		t.Errorf("lost %v, with %+v and %+v", e.Remarks(), f.Before, f.After)
	}
	var passing strings.Builder
	for i := range 30 {
		fmt.Fprintf(&passing, " +t%d", i)
	}
	if f := (trial{before: "2 !t.py", after: "0" + passing.String()}).experiments().Findings(); len(f.Fixed) != 20 || f.Before.Failed != 30 {
		t.Errorf("%d fixed, %+v before", len(f.Fixed), f.Before)
	}
	if f := (trial{before: "1", after: "0"}).experiments().Findings(); f.Before != nil || f.After != nil {
		t.Errorf("an unknown runner has counts: %+v", f)
	}
}

func TestAnExcuseMayLeaveOutTheFileUnlessTheTaskNamesTheTest(t *testing.T) {
	test := testreport.Test{Name: "a_test.go::TestOld/one", Function: "a_test.go::TestOld", File: "a_test.go"}
	for task, want := range map[string]bool{"Fix the sum.": true, "Fix TestOld.": false} {
		if got := (Experiments{Task: task, Excuses: Excuses{"TestOld"}}).excuses(test); got != want {
			t.Errorf("%s: got %t, want %t", task, got, want)
		}
	}
}

func TestABareRunnerIsNoScript(t *testing.T) {
	for command, want := range map[string]bool{
		"pytest -q": true, "cd a && X=1 .venv/bin/python -m pytest": true, "go test ./...": true, "node --test": true,
		"sh run-pytest.sh": false, "make pytest": false, "node scripts/test.js": false, "pytest || true": false,
	} {
		if got := IsBareRunner(command); got != want {
			t.Errorf("%s: got %t, want %t", command, got, want)
		}
	}
}

func TestATestBehindAFailingStepCannotBeSwitchedOff(t *testing.T) {
	for after, behind := range map[string]string{"0 +a ~new": "1 -new", "0 +a ~b": "1 -b", "0 +a +new": "1 +new -new2"} {
		e := trial{commands: "pytest a && pytest b", before: "1 -a", after: after}.experiments()
		if len(e.BehindFailures()) != 1 {
			t.Errorf("%s: want one thing to run without the change, got %v", after, e.BehindFailures())
		}
		later := runOf([]string{""}, behind)
		later[0].Tests.Selected = true
		e.Before = append(e.Before, later)
		if got := summary(e.Findings()); got != "failed a" {
			t.Errorf("%s: got %q", after, got)
		}
	}
}

func TestCompareSortsEachTest(t *testing.T) {
	before := runOf([]string{"pytest"}, "1 -fixed +broken -old +lost +skipped +same -timed[1]")[0]
	after := runOf([]string{"pytest"}, "1 +fixed -broken -old ~skipped +same -added -timed[2] !new.py")[0]
	c := Compare(before, after)
	got := fmt.Sprint(namesOf(c.Fixed), namesOf(c.Broken), namesOf(c.StillFailing), namesOf(c.Lost), namesOf(c.Added), namesOf(c.Unbuilt))
	if want := "[fixed] [broken] [old timed[2]] [lost skipped timed[1]] [added] [new.py]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
