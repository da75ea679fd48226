package review

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
)

func TestFindingsThatShareAFileGetTheirOwnTests(t *testing.T) {
	const source = "func TestB(t) {}\nfunc TestA(t) {}\nfunc TestAB(t) {}\n"
	ran := func(tests string) Reproduction {
		var all []testreport.Test
		for name := range strings.FieldsSeq(tests) {
			function, _, _ := strings.Cut(name[1:], "/")
			status := map[byte]testreport.Status{'+': testreport.Passed, '-': testreport.Failed}[name[0]]
			all = append(all, testreport.Test{Name: "pkg." + name[1:], Function: "pkg." + function, Status: status})
		}
		return ReproductionOf(all)
	}
	for name, c := range map[string]struct {
		seen  Reproduction
		names []string
		want  string
	}{
		"the first panics":             {ran("-TestB"), []string{"", ""}, "[true false]"},
		"the first panics, with names": {ran("-TestB"), []string{"TestA", "TestB"}, "[false true]"},
		"in the order of the source":   {ran("-TestA +TestB"), []string{"", ""}, "[false true]"},
		"subtests are one test":        {ran("-TestB/x -TestB/y"), []string{"", ""}, "[true false]"},
		"a name is a whole word":       {ran("+TestA -TestAB"), []string{"TestA"}, "[false]"},
		"one finding has all tests":    {ran("+TestB -TestA"), []string{""}, "[true]"},
		"but none that another names":  {ran("+TestB -TestA"), []string{"", "TestA"}, "[false true]"},
		"an invented name":             {ran("-TestB"), []string{"TestZ"}, "[true]"},
		"no single tests":              {Reproduction{Shown: true}, []string{"TestA", ""}, "[true false]"},
		"nothing fails":                {Reproduction{}, []string{"TestA", ""}, "[false false]"},
	} {
		var claims []claim
		for _, name := range c.names {
			claims = append(claims, claim{name: name})
		}
		var shown []bool
		for _, part := range c.seen.share(claims, source) {
			shown = append(shown, part.Shown)
		}
		if got := fmt.Sprint(shown); got != c.want {
			t.Errorf("%s: reproduced %s, want %s", name, got, c.want)
		}
	}
}
