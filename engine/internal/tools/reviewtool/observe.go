package reviewtool

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
)

// exitNotExecutable and above are the shell's own: a program that could not be started, or was killed.
const exitNotExecutable = 126

// buildFailure recognises, where no known runner reports, the words of compilers, loaders and linters.
var buildFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?mi)syntax ?error|parse error|IndentationError|TabError|ImportError|ModuleNotFoundError|NameError|ReferenceError|LoadError|` +
		`cannot find (module|package|symbol)|command not found|: not found$|undefined reference|compilation (error|failed)|build failed|` +
		`error(\[E\d+\]| TS\d+| CS\d+)|would reformat|^\S+:\d+:\d+:? |^\s*--> \S+:\d+:\d+`)
})

// observation is what the commands showed of a scratch test.
type observation struct {
	// shown says that it built, ran, and made something fail that passes without it. ownTest says that
	// what failed is one of its own tests.
	shown, ownTest bool
	// output is the failure, or else the reason why the test does not count.
	output string
}

// observe compares the commands' results without and with the test file at path.
func observe(path string, without, with []sandbox.Result) observation {
	knownRunner := slices.ContainsFunc(with, func(r sandbox.Result) bool { return r.Tests != nil })
	best := observation{output: "nothing fails with it that passes without it"}
	for i, after := range with {
		var seen observation
		switch before := without[i]; {
		case slices.Contains(after.Altered, path):
			return observation{output: "a command rewrote it, so what ran was another text"}
		case after.TimedOut:
			seen.output = "the command ran out of time"
		case after.Tests != nil:
			seen = observeTests(path, *cmp.Or(before.Tests, &testreport.Report{}), *after.Tests)
		case before.Exit != 0 || after.Exit == 0 || knownRunner:
			// Beside a known runner, a command that reports no tests is taken for a linter or a build.
		case after.Hindrance != "" || after.Exit >= exitNotExecutable || buildFailure().MatchString(after.Output) || strings.TrimSpace(after.Output) == path:
			seen.output = "it does not build or run: " + after.Output
		default:
			seen = observation{shown: true, output: after.Output}
		}
		if seen.ownTest || seen.shown && !best.ownTest || seen.output != "" && !best.shown {
			best = seen
		}
	}
	return best
}

// neverRan recognises a test that pytest calls failed, though it only asks for a fixture, a module or a
// name that is not there.
func neverRan(path, output string) bool {
	return regexp.MustCompile(`(?m)^E +fixture '.*' not found|^` + regexp.QuoteMeta(path) + `:\d+: (ModuleNotFound|Import|Name)Error$`).MatchString(output)
}

func observeTests(path string, before, after testreport.Report) (seen observation) {
	was := map[string]testreport.Status{}
	for _, test := range slices.Concat(before.Tests, before.Unbuilt) {
		was[test.Name] = test.Status
	}
	for _, unbuilt := range after.Unbuilt {
		if _, already := was[unbuilt.Name]; !already {
			return observation{output: "it does not build or import: " + unbuilt.Output}
		}
	}
	for _, test := range after.Tests {
		status, ranBefore := was[test.Name]
		own := !ranBefore && (test.File == "" || test.File == path || strings.HasSuffix(test.File, "/"))
		if test.Status == testreport.Failed && (own || status == testreport.Passed) {
			if own && neverRan(path, test.Output) {
				return observation{output: "it does not build or run: " + test.Output}
			}
			seen.shown, seen.ownTest = true, seen.ownTest || own
			seen.output += test.Name + "\n" + test.Output + "\n"
		}
	}
	return seen
}
