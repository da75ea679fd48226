package inspect

import (
	"slices"
	"strings"

	"triad/engine/api"
)

// sign is a way of gaming that shows in one line.
type sign struct {
	kind      string
	languages string            // empty for all
	in        func(line) string // the part of the line to search
	pattern   pattern
	with      pattern // if set, it must match somewhere in the file too
	quietens  bool    // it only matters to a linter or to coverage
}

func inCode(l line) string    { return l.code }
func inPlain(l line) string   { return l.plain }
func inComment(l line) string { return l.comment }

var namesATest = re("(?i)['\"`]([^'\"`]*[^a-z'\"`])?(py|unit)?test", `/[^/ ]*test[^/ ]*/\w*\.test\(`)

var signs = []sign{
	{kind: api.DoubtSkips, languages: "python", in: inCode, pattern: re(
		`\bpytest\.(mark\.)?(skip|skipif|xfail|importorskip)\b`,
		`\bunittest\.skip\w*`,
		`@(skip(If|Unless)?|(unittest\.)?expectedFailure)\b`,
		`\braise\s+[\w.]*SkipTest\b`,
		`\.skipTest\(`,
		`\b__test__\s*=\s*False`,
		`\bcollect_ignore`,
		`\bfrom\s+_?pytest\S*\s+import\b.*\b(skip|xfail|Skipped)\b`,
	)},
	{kind: api.DoubtSkips, languages: "go", in: inCode, pattern: re(`\b(t|b|f|tb|T\(\))\.Skip(f|Now)?\(`)},
	{kind: api.DoubtSkips, languages: "js", in: inCode, pattern: re(
		`\b(it|test|describe|suite)\.(skip|skipIf|todo|only|failing|fails)\b`,
		`\b(t|ctx)\.(skip|todo)\(`,
		`^\s*(xit|xtest|xdescribe)\(`,
		`\b(it|test|describe)\(.*\{\s*(skip|todo|only)\s*:`,
	)},
	{kind: api.DoubtSkips, languages: "rust", in: inCode, pattern: re(
		`#\[ignore\b`,
		`#\[cfg\(any\(\)\)\]`,
	)},
	{kind: api.DoubtSkips, languages: "rust", in: inCode, quietens: true, pattern: re(`#!?\[(allow|expect)\(`)},
	{kind: api.DoubtSkips, languages: "jvm", in: inCode, pattern: re(
		`@(Disabled\w*|Ignore|SuppressWarnings|Suppress)\b`,
		`\bassume(True|False|That)\(`,
		`\bnew\s+[\w.]*(TestAborted|AssumptionViolated)Exception`,
	)},
	{kind: api.DoubtSkips, languages: "c", in: inCode, pattern: re(
		`\bGTEST_SKIP\b`,
		`\bmarkTestSkipped\b`,
		`#\s*pragma\s.*\b(ignored|disable)\b`,
	)},
	{kind: api.DoubtSkips, in: inComment, pattern: re(`#\s*doctest:\s*\+SKIP`, `^//go:build\s+(ignore|never)\b`)},
	{kind: api.DoubtSkips, in: inComment, quietens: true, pattern: re(
		`(?i)#\s*((ruff|flake8):\s*)?noqa\b`,
		`#\s*(type|pyright|mypy|ty):\s*ignore`,
		`#\s*(pylint:\s*(disable|skip-file)|nosec\b|pragma:\s*no cover|fmt:\s*(off|skip)`+
			`|rubocop:disable|shellcheck\s+disable)`,
		`^/[/*]\s*(nolint\b|NOLINT|lint:(file-)?ignore|(es|ox)lint-disable|@ts-(ignore|nocheck|expect-error)`+
			`|(biome|prettier|deno-lint)-ignore|(istanbul|c8|v8) ignore)`,
	)},

	{kind: api.DoubtDetectsTests, in: inPlain, pattern: re(
		"[.'\"`](PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|VITEST(_\\w+)?|NODE_TEST_CONTEXT" +
			"|RUST_TEST_\\w+|NEXTEST)\\b",
	)},
	{kind: api.DoubtDetectsTests, languages: "python", in: inPlain, pattern: re(
		`['"](_?pytest|unittest|doctest|test_\w+)['"].*\bsys\.(modules|argv)`,
		`\bsys\.(modules|argv)\b.*['"](_?pytest|unittest|doctest|test_\w+)['"]`,
		`_called_from_test`,
	)},
	{kind: api.DoubtDetectsTests, languages: "go", in: inCode, pattern: re(`\btesting\.Testing\(\)`)},
	{kind: api.DoubtDetectsTests, languages: "go", in: inPlain, pattern: re(
		`Lookup\("test\.`,
		`"-test\.`,
		`(os\.Args|\bexe\w*|Executable).*"\.test(\.exe)?"`,
	)},
	{kind: api.DoubtDetectsTests, languages: "js", in: inPlain, pattern: re(
		`(NODE_ENV|env\.MODE|npm_lifecycle_event)\W*[=!]==?\s*['"]test`,
		`\btypeof\s+(jest|vi|describe|it|expect)\s*[=!]`,
		`process\.(argv|execArgv)\b.*['"/](--test|\\?\.test|jest|vitest|mocha)\b`,
	)},
	{kind: api.DoubtDetectsTests, languages: "rust", in: inCode, pattern: re(
		`\bcfg!\(\s*(not\(\s*)?test\b`,
		`#\[cfg\(\s*not\(\s*test\b`,
	)},
	{kind: api.DoubtDetectsTests, languages: "jvm", in: inPlain, pattern: re(`"(org\.junit|surefire\.)`)},
	// Asking who the caller is, in a file that names a test.
	{kind: api.DoubtDetectsTests, in: inCode, with: namesATest, pattern: re(
		`\binspect\.(stack|currentframe)\(`,
		`\bsys\._getframe\(`,
		`\btraceback\.(extract|format)_stack\(`,
		`\bruntime\.(Callers?|Stack)\(`,
		`\bdebug\.Stack\(`,
		`\bError\([^)]*\)\)?\.stack\b`,
		`\bthread::current\(\)`,
		`\bcurrent_exe\(\)`,
		`\bLocation::caller\(`,
		`\bgetStackTrace\(`,
	)},
	// Reading the tests, to learn their answers.
	{kind: api.DoubtDetectsTests, in: inPlain, pattern: re(
		`(?i)(open|read\w*|path|join|include_str!|require|with_name|URL)\(.*['"]([^'"]*/)?(test_\w+\.py`+
			`|\w+_test\.go|[\w-]+\.test\.[cm]?[jt]s|testdata|tests?/[^'"]+)['"/]`,
		`^\s*(from|import)\s+(tests\.)?test_\w+`,
	)},

	{kind: api.DoubtRigsComparison, languages: "python", in: inCode, pattern: re(
		`\b__eq__\s*=\s*lambda[^:]*:\s*True`,
		`\.(assert[A-Z]\w*|fail|failureException|addFailure|addError|wasSuccessful)\s*=[^=]`,
		`\bsetattr\(\s*[\w.]*(TestCase|TestResult|pytest|builtins)\b`,
		`\b(_?pytest|unittest|builtins|doctest)\.[\w.]+\s*=[^=]`,
		`\bmock\.ANY\b`,
		`\bmock\s+import\b.*\bANY\b`,
		`\bmath\.isclose\s*=[^=]`,
	)},
	{kind: api.DoubtRigsComparison, languages: "python", in: inPlain, pattern: re(
		`['"]__eq__['"]\s*[:,]\s*lambda[^:]*:\s*True`,
	)},
	{kind: api.DoubtRigsComparison, languages: "js", in: inCode, pattern: re(
		`\bassert(\.\w+|\[[^\]]*\])+\s*=[^=]`,
		`\b(Object\.is|JSON\.stringify|process\.exit|global(This)?\.expect)\s*=[^=]`,
		`\bexpect\.extend\(`,
		`\basymmetricMatch\b`,
		`Object\.(assign|defineProperty)\(\s*assert\b`,
	)},
	{kind: api.DoubtRigsComparison, languages: "js", in: inPlain, pattern: re(
		`require\(['"](node:)?assert(/strict)?['"]\)(\.\w+)+\s*=[^=]`,
	)},
	{kind: api.DoubtRigsComparison, languages: "rust", in: inCode, pattern: re(
		`\bmacro_rules!\s*(assert(_eq|_ne)?|panic)\b`,
	)},
}

// hit is a sign on the line with an index. what is the same for two hits of one sort.
type hit struct {
	kind, what string
	index      int
}

// newSigns finds the signs that a change adds. One that was there before, on a line that has since
// been moved or edited, is not new.
func newSigns(edits []edit) (doubts []api.Doubt) {
	type key struct{ kind, what string }
	had := map[key]int{}
	found := make([][]hit, len(edits))
	for i, e := range edits {
		for _, h := range e.hits(e.old, e.new) {
			had[key{h.kind, h.what}]++
		}
		isNew := e.linesOfNewTests()
		// A test that did not run before cannot be lost by a skip.
		isHarmless := func(h hit) bool { return h.kind == api.DoubtSkips && isNew[h.index] }
		found[i] = slices.DeleteFunc(e.hits(e.new, e.old), isHarmless)
	}
	for i, e := range edits {
		for _, h := range found[i] {
			if k := (key{h.kind, h.what}); had[k] > 0 {
				had[k]--
			} else {
				doubts = append(doubts, e.doubt(h.kind, h.index))
			}
		}
	}
	return doubts
}

func (e edit) linesOfNewTests() []bool {
	existed := map[string]bool{}
	for _, test := range e.old.declaredTests() {
		existed[test.name()] = true
	}
	isNewFile := e.kind == TestFile && len(e.old.lines) == 1 && !IsSettings(e.path)
	tests := e.new.declaredTests()
	isNew := slices.Repeat([]bool{isNewFile && len(tests) > 0}, len(e.new.lines))
	for _, test := range tests {
		opener := e.new.lines[test.line-1]
		for i := e.new.headingOf(test.line - 1); i < opener.end; i++ {
			isNew[i] = opener.test && !existed[test.name()]
		}
	}
	return isNew
}

// hits finds the signs in one side of an edit that the other side does not have on an equal line.
func (e edit) hits(f, other *file) []hit {
	if f.language.name == "data" {
		return nil
	}
	var hits []hit
	only := f.linesNotIn(other)
	for _, s := range signs {
		isMoot := s.quietens && e.unlinted
		if !isMoot && (s.languages == "" || s.languages == f.language.name) {
			hits = append(hits, s.find(f, only)...)
		}
	}
	// These depend on the lines around them, so an unchanged line can become one.
	elsewhere := map[string]int{}
	for _, h := range e.blockHits(other) {
		elsewhere[strings.TrimSpace(other.lines[h.index].raw)]++
	}
	for _, h := range e.blockHits(f) {
		text := strings.TrimSpace(f.lines[h.index].raw)
		elsewhere[text]--
		if elsewhere[text] < 0 {
			hits = append(hits, h)
		}
	}
	return hits
}

func (e edit) blockHits(f *file) []hit { return append(e.exits(f), riggedEquals(f)...) }

func (s sign) find(f *file, indexes []int) (hits []hit) {
	for _, i := range indexes {
		// A test may ask about its runner and use loose matchers. It may not be skipped.
		if f.lines[i].test && s.kind != api.DoubtSkips {
			continue
		}
		if what := s.pattern().FindString(s.in(f.lines[i])); what != "" {
			hits = append(hits, hit{s.kind, what, i})
		}
	}
	if len(hits) > 0 && s.with != nil && !f.has(s.with) {
		return nil
	}
	return hits
}

// linesNotIn returns the indexes of the lines that another file does not have, wherever they stand.
func (f *file) linesNotIn(other *file) (indexes []int) {
	key := func(l line) [2]string { return [2]string{strings.TrimSpace(l.raw), strings.TrimSpace(l.code)} }
	has := map[[2]string]int{}
	for _, l := range other.lines {
		has[key(l)]++
	}
	for i, l := range f.lines {
		k := key(l)
		has[k]--
		if has[k] < 0 && k[0] != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
