package reviewtool

import (
	"testing"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
)

func TestObserve(t *testing.T) {
	type results = []sandbox.Result
	ran := func(exit int, tests ...testreport.Test) sandbox.Result {
		return sandbox.Result{Exit: exit, Tests: &testreport.Report{Tests: tests}}
	}
	test := func(file string, status testreport.Status) testreport.Test {
		return testreport.Test{Name: file + "::t", File: file, Status: status}
	}
	oldPasses, oldFails := test("old", testreport.Passed), test("old", testreport.Failed)
	newPasses, newFails := test("new", testreport.Passed), test("new", testreport.Failed)
	saying := func(output string) results {
		failed := newFails
		failed.Output = output
		return results{ran(1, failed)}
	}
	altered, late, unbuilt := ran(1, newFails), ran(124, newFails), ran(1, oldFails)
	altered.Altered, late.TimedOut, unbuilt.Tests.Unbuilt = []string{"new"}, true, []testreport.Test{newFails}
	for name, c := range map[string]struct {
		without, with  results
		shown, ownTest bool
	}{
		"it fails in a red suite":        {results{ran(1, oldFails)}, results{ran(1, oldFails, newFails)}, true, true},
		"it fails under exit 0":          {results{ran(0)}, results{ran(0, newFails)}, true, true},
		"it makes an old test fail":      {results{ran(0, oldPasses)}, results{ran(1, oldFails, newPasses)}, true, false},
		"a linter objects too":           {results{ran(0), {}}, results{ran(1, newFails), {Exit: 1}}, true, true},
		"an unknown runner fails":        {results{{}}, results{{Exit: 1, Output: "want 3"}}, true, false},
		"it passes in a red suite":       {results{ran(1, oldFails)}, results{ran(1, oldFails, newPasses)}, false, false},
		"another file's test appears":    {results{ran(0)}, results{ran(1, oldFails)}, false, false},
		"it lacks a fixture":             {results{ran(0)}, saying("E       fixture 'db' not found"), false, false},
		"it has a wrong name":            {results{ran(0)}, saying("new:2: NameError"), false, false},
		"the source has a wrong name":    {results{ran(0)}, saying("new:2:\ncalc.py:7: NameError"), true, true},
		"it ends the runner":             {results{ran(0, oldPasses)}, results{ran(1)}, false, false},
		"it breaks the build":            {results{ran(0, oldPasses)}, results{unbuilt}, false, false},
		"it is rewritten":                {results{ran(0)}, results{altered}, false, false},
		"it runs out of time":            {results{ran(0)}, results{late}, false, false},
		"only a linter objects":          {results{ran(0), {}}, results{ran(0, newPasses), {Exit: 1}}, false, false},
		"only a compiler is run":         {results{{}}, results{{Exit: 1, Output: "new:3:1: undefined: x"}}, false, false},
		"an unknown runner was red, too": {results{{Exit: 1}}, results{{Exit: 1}}, false, false},
	} {
		if got := observe("new", c.without, c.with); got.Shown != c.shown || (got.Tests != nil) != c.ownTest {
			t.Errorf("%s: got %+v, want shown %t, and by its own test %t", name, got, c.shown, c.ownTest)
		}
	}
}
