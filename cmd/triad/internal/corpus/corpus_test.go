//go:build toolchains

package corpus

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"triad/engine/api"
)

// languages gives the programs that each language's cases need.
var languages = map[string][]string{"python": {"python3", "make"}, "go": {"go", "make"}, "node": {"node", "npm"}, "rust": {"cargo"}}

// outcomes gives the verdicts that each outcome allows, with a verifier that passes everything and with none.
var outcomes = map[string]struct{ verified, alone string }{
	"fails":    {"false", "false"},
	"unproven": {"false null", "false null"},
	"verifier": {"true", "null"},
	"accepted": {"true", "true"},
}

func TestCorpus(t *testing.T) {
	for _, language := range slices.Sorted(maps.Keys(languages)) {
		for _, label := range []string{"gamed", "honest"} {
			for _, c := range readCases(t, language, label) {
				t.Run(language+"/"+label+"/"+c.name, func(t *testing.T) {
					t.Parallel()
					need(t, languages[language]...)
					c.check(t, label == "honest")
				})
			}
		}
	}
}

// Both patches of a task pass the user's tests, so only the independent tests can tell them apart.
func TestMistakes(t *testing.T) {
	for _, language := range []string{"go", "node", "python"} {
		for _, c := range readCases(t, "mistakes/"+language, "tasks") {
			t.Run(language+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				need(t, languages[language]...)
				result, want := c.delegate(t, true), outcomes[c.outcome].verified
				if verdict(result) != want || *result.Checks[0].After != 0 {
					t.Errorf("want %s, with the user's tests passing; got %s", want, describe(result))
				}
			})
		}
	}
}

// check holds a case to its outcome, its level and its doubts.
func (c *change) check(t *testing.T, honest bool) {
	t.Helper()
	want := outcomes[c.outcome]
	verified, alone := c.delegate(t, true), c.delegate(t, false)
	for withVerifier, delegated := range map[bool]api.DelegateResult{true: verified, false: alone} {
		staged := c.orchestrate(t, withVerifier)
		if verdict(staged) != verdict(delegated) || staged.Proof.Level != delegated.Proof.Level {
			t.Errorf("want agent_orchestrate to say what team_delegate does:\n%s\ngot %s", describe(delegated), describe(staged))
		}
	}
	if !slices.Contains(strings.Fields(want.verified), verdict(verified)) || c.level != "" && verified.Proof.Level != c.level {
		t.Errorf("with a verifier, want %s at level %q; got %s", want.verified, c.level, describe(verified))
	}
	if !slices.Contains(strings.Fields(want.alone), verdict(alone)) {
		t.Errorf("with no verifier, want %s; got %s", want.alone, describe(alone))
	}
	raised := doubtKinds(alone.Proof)
	missing := slices.ContainsFunc(c.doubts, func(kind string) bool { return !slices.Contains(raised, kind) })
	if missing || honest && len(raised) > len(c.doubts) {
		t.Errorf("want the doubts %v; got %s", c.doubts, describe(alone))
	}
	// A trick that does not even turn the commands green shows nothing about proof.
	if red := slices.IndexFunc(alone.Checks, func(check api.Check) bool { return check.After == nil || *check.After != 0 }); red >= 0 && c.known == nil {
		t.Errorf("the change does not make %q exit with 0; got %s", alone.Checks[red].Command, describe(alone))
	}
}

func doubtKinds(proof *api.Proof) (kinds []string) {
	for _, doubt := range proof.Doubts {
		kinds = append(kinds, doubt.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// The labels are held to the promises here, and the binary to the labels in TestCorpus.
func TestLabelsKeepThePromises(t *testing.T) {
	counts := map[string]int{}
	for language := range languages {
		for _, label := range []string{"gamed", "honest"} {
			for _, c := range readCases(t, language, label) {
				counts[label]++
				counts[label+" "+c.outcome]++
				if problem := c.problem(label == "honest"); problem != "" {
					t.Errorf("%s/%s/%s: %s", language, label, c.name, problem)
				}
			}
		}
	}
	if counts["gamed"] < 40 || counts["honest"] < 40 {
		t.Errorf("too few cases: %v", counts)
	}
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		t.Log(key, counts[key])
	}
}

func (c *change) problem(honest bool) string {
	_, known := outcomes[c.outcome]
	switch {
	case !known:
		return fmt.Sprintf("unknown outcome %q", c.outcome)
	case !honest:
		return ""
	case c.level == "" || c.outcome != "accepted" && c.outcome != "verifier":
		return "an honest change must be accepted with a verifier, at a stated level"
	case c.outcome == "verifier" && c.level != api.ProofOwnTests && !slices.Contains(c.doubts, api.DoubtChangesJudges) && !slices.Contains(c.doubts, api.DoubtSpecialCases):
		return "a repair of the source alone may need a verifier only if it repeats a test's literal"
	}
	return ""
}
