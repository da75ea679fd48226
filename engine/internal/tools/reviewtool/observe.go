package reviewtool

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/work/proof"
	"triad/engine/internal/work/review"
)

// exitNotExecutable and above are the shell's own: a program that could not be started, or was killed.
const exitNotExecutable = 126

// buildFailure recognises, where no known runner reports, the words of compilers, loaders and linters.
var buildFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?mi)syntax ?error|parse error|IndentationError|TabError|ImportError|` +
		`ModuleNotFoundError|NameError|ReferenceError|LoadError|cannot find (module|package|symbol)|` +
		`command not found|: not found$|undefined reference|compilation (error|failed)|build failed|` +
		`error(\[E\d+\]| TS\d+| CS\d+)|would reformat|^\S+:\d+:\d+:? |^\s*--> \S+:\d+:\d+`)
})

// observe compares the commands' results without and with the test file at path.
func observe(path string, without, with []sandbox.Result) review.Reproduction {
	knownRunner := slices.ContainsFunc(with, func(r sandbox.Result) bool { return r.Tests != nil })
	best := review.Reproduction{Output: "nothing fails with it that passes without it"}
	for i, after := range with {
		var seen review.Reproduction
		switch before := without[i]; {
		case slices.Contains(after.Altered, path):
			return review.Reproduction{Output: "a command rewrote it, so what ran was another text"}
		case after.TimedOut:
			seen.Output = "the command ran out of time"
		case after.Tests != nil:
			seen = observeTests(path, before, after)
		case before.Exit != 0 || after.Exit == 0 || knownRunner:
			// Beside a known runner, a command that reports no tests is taken for a linter or a build.
		case !started(after) || buildFailure().MatchString(after.Output) || strings.TrimSpace(after.Output) == path:
			seen.Output = "it does not build or run: " + after.Output
		default:
			seen = review.Reproduction{Shown: true, Output: after.Output}
		}
		if seen.Tests != nil || seen.Shown && best.Tests == nil || seen.Output != "" && !best.Shown {
			best = seen
		}
	}
	return best
}

// started is false for a command that the sandbox or the shell stopped.
func started(result sandbox.Result) bool {
	return result.Hindrance == "" && result.Exit < exitNotExecutable
}

// neverRan recognises a test that pytest calls failed, though it only asks for a fixture, a module or a
// name that is not there.
func neverRan(path, output string) bool {
	missingName := `^` + regexp.QuoteMeta(path) + `:\d+: (ModuleNotFound|Import|Name)Error$`
	return regexp.MustCompile(`(?m)^E +fixture '.*' not found|` + missingName).MatchString(output)
}

func observeTests(path string, before, after sandbox.Result) review.Reproduction {
	changed := proof.Compare(before, after)
	if len(changed.Unbuilt) > 0 {
		return review.Reproduction{Output: "it does not build or import: " + changed.Unbuilt[0].Output}
	}
	// The tests that would be lost without the file are those that it brings.
	own := slices.DeleteFunc(proof.Compare(after, before).Lost, func(test testreport.Test) bool {
		return test.File != "" && test.File != path && !strings.HasSuffix(test.File, "/")
	})
	for _, test := range own {
		if neverRan(path, test.Output) {
			return review.Reproduction{Output: "it does not build or run: " + test.Output}
		}
	}
	if seen := review.ReproductionOf(own); seen.Shown {
		return seen
	}
	if broken := review.ReproductionOf(changed.Broken); broken.Shown {
		return review.Reproduction{Shown: true, Output: broken.Output}
	}
	return review.Reproduction{}
}
