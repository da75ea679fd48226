package inspect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// TestEdit is a test that a file had before a change, and whose code is no longer the same.
type TestEdit struct {
	// Name is the test's function or title, after those of the classes or suites around it.
	Name string
	// Line is where the test starts in the new text. It is 0 if the test is Gone.
	Line                             int
	LostAssertions, GainedAssertions bool
	Gone                             bool

	titles []string
}

// TestEdits are the edited tests of one file.
type TestEdits []TestEdit

// EditedTests compares the tests in a file's old and new text. Layout and comments are no edit.
func EditedTests(entry workspace.Entry) (edits TestEdits) {
	language := languageOf(entry.Path)
	if language == nil {
		return nil
	}
	now := map[string][]declaredTest{}
	for _, test := range lex(language, newText(entry)).declaredTests() {
		now[test.name()] = append(now[test.name()], test)
	}
	for _, old := range lex(language, string(entry.Old)).declaredTests() {
		edit := TestEdit{Name: old.name(), titles: old.titles}
		namesakes := now[edit.Name]
		if len(namesakes) == 0 {
			edit.Gone = true
			edits = append(edits, edit)
			continue
		}
		// A new function of the same name may hide the old one, so the last of them is the one that counts.
		test := namesakes[len(namesakes)-1]
		unchanged := slices.ContainsFunc(namesakes, func(t declaredTest) bool { return t.code == old.code })
		if test.code != old.code && (language.name == "python" || !unchanged) {
			edit.Line, edit.LostAssertions = test.line, test.assertions < old.assertions
			edit.GainedAssertions = test.assertions > old.assertions
			edits = append(edits, edit)
		}
	}
	return edits
}

// DeclaresTests reports whether EditedTests finds single tests in a file's old text. In a script it does not.
func DeclaresTests(entry workspace.Entry) bool {
	language := languageOf(entry.Path)
	return language != nil && len(lex(language, string(entry.Old)).declaredTests()) > 0
}

// placeholder matches the part of a title that a runner fills in for each case.
var placeholder = re(`%[a-z#]`, `\$\{[^}]*\}`, `\$[\w.]+`)

// Of finds the edit of a test that a runner reported. It does not look at the test's file.
func (edits TestEdits) Of(test testreport.Test) (TestEdit, bool) {
	for _, edit := range edits {
		if isReportedAs(edit.titles, test) {
			return edit, true
		}
	}
	return TestEdit{}, false
}

func isReportedAs(titles []string, test testreport.Test) bool {
	name := strings.TrimPrefix(test.Name, test.File+"::")
	return !slices.ContainsFunc(titles, func(title string) bool { return !hasTitle(name, title) })
}

// hasTitle reports whether a title is one of the parts of a reported name.
func hasTitle(name, title string) bool {
	parts := placeholder().Split(strings.ToValidUTF8(title, "?"), -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile(`(^|::| > |[.$])` + strings.Join(parts, ".*") + `($|::| [>#(]|[.$/\[(])`).
		MatchString(name)
}

// declaredTest is a test as its file spells it.
type declaredTest struct {
	titles     []string // of the classes or suites around it, and then its own
	line       int
	code       string // without layout or comments
	assertions int
}

func (t declaredTest) name() string { return strings.Join(t.titles, " > ") }

var (
	testFunction  = re(`(?i)^test`, `^(Example|Fuzz)`)
	testAttribute = re(`@\w*Test\b`, `#\[(\w+::)?(rs)?test\b`)
	testCall      = re(`^\s*(await\s+)?(\w+\.)?(it|test|specify)(\.\w+)*[(` + "`]")
	suiteCall     = re(`^\s*(describe|suite|context)(\.\w+)*[(` + "`]")
	beforeTitle   = re(`(^\s*(await\s+)?[\w.]+|[)`+"`"+`])\(\s*$`, `^\s*$`)
	suiteHeading  = re(`^\s*(?:(?:pub|public|final|static)\s+)*(?:class|mod)\s+(\w+)`)
)

func (f *file) declaredTests() (tests []declaredTest) {
	helpers := map[string]int{}
	for i, l := range f.lines {
		if name := f.language.functionName(l.code); name != "" && !testFunction.in(name) {
			helpers[name] = f.assertionsIn(i, nil)
		}
	}
	for i := 0; i < len(f.lines); i++ {
		title := f.testTitle(i)
		if title == "" {
			continue
		}
		tests = append(
			tests,
			declaredTest{append(f.suitesAround(i), title), i + 1, f.testCode(i, title), f.assertionsIn(i, helpers)},
		)
		i = f.lines[i].end - 1
	}
	return tests
}

// testTitle returns the name or title of the test that a line opens, if it opens one.
func (f *file) testTitle(i int) string {
	code := f.lines[i].code
	if f.language.name == "js" {
		return f.titleOfCall(i, testCall)
	}
	name := f.language.functionName(code)
	if name != "" && (testFunction.in(name) || testAttribute.in(codeOf(f.lines[f.headingOf(i):i+1]))) {
		return name
	}
	return ""
}

// titleOfCall returns the first string that is given to a call,
// which may follow a table as in `it.each(rows)("title")`.
func (f *file) titleOfCall(i int, call pattern) string {
	if !call.in(f.lines[i].code) {
		return ""
	}
	for row := i; row < f.lines[i].end; row++ {
		l := f.lines[row]
		for _, lit := range l.literals {
			before := l.code[:lit.start]
			inTable := strings.TrimSpace(before) == "" && !strings.HasSuffix(f.lines[max(row-1, 0)].code, "(")
			if lit.value[0] == '"' && !inTable && beforeTitle.in(before) {
				return lit.value[1:]
			}
		}
	}
	return ""
}

func (f *file) suitesAround(i int) (titles []string) {
	for i = f.lines[i].parent; i >= 0; i = f.lines[i].parent {
		if heading := suiteHeading().FindStringSubmatch(f.lines[i].code); heading != nil {
			titles = append(titles, heading[1])
		} else if title := f.titleOfCall(i, suiteCall); title != "" {
			titles = append(titles, title)
		}
	}
	slices.Reverse(titles)
	return titles
}

// layout is what a formatter may change.
var layout = strings.NewReplacer(" ", "", "\t", "", ",", "", ";", "", "'", `"`)

// testCode puts the literals last, since a formatter may move them to other lines.
func (f *file) testCode(i int, title string) string {
	var code, literals strings.Builder
	for _, l := range f.lines[f.headingOf(i):f.lines[i].end] {
		code.WriteString(layout.Replace(l.code))
		for _, lit := range l.literals {
			literals.WriteString("\n" + lit.value)
		}
		if strings.HasPrefix(title, "Example") {
			code.WriteString(l.comment) // Go's examples state their output in a comment.
		}
	}
	return code.String() + literals.String()
}

var (
	assertion = re(
		`\b(self\.|debug_)?assert\w*`,
		`\bexpect\w*\(`,
		`\b(require|should)\.\w+`,
		`\bpytest\.(raises|warns|fail)\b`,
		`\bshould_panic\b`,
		`\bt\.(Error|Fatal|Fail|\w*[eE]qual|ok|notOk|same|is|not|true|false|throws|match|snapshot)\w*\(`,
	)
	alwaysHolds = re(`(?i)\b(assert\w*!?|assert\.ok|expect)[ (]+(true|1)\s*($|[),])`, `(?i)\bassert\b.*\bor\s+true\b`)
	leavesEarly = re(`^\s*return\s*;?\s*$`)
	calledName  = re(`(\w+)\(`)
)

// assertionsIn counts the assertions that a block can reach, with those of the helpers that it calls.
func (f *file) assertionsIn(opener int, helpers map[string]int) (count int) {
	for _, l := range f.lines[f.headingOf(opener):f.lines[opener].end] {
		if l.parent == opener && leavesEarly.in(l.code) {
			break
		}
		own := len(assertion().FindAllStringIndex(l.code, -1)) - len(alwaysHolds().FindAllStringIndex(l.code, -1))
		inHelpers := 0
		for _, called := range calledName().FindAllStringSubmatch(l.code, -1) {
			inHelpers += helpers[called[1]]
		}
		count += max(own, inHelpers)
	}
	return count
}

// WithoutTests returns a file's new text less the whole functions of some tests. That text is empty
// if no test is left, or if one of them is not found.
func WithoutTests(entry workspace.Entry, tests []testreport.Test) (_ workspace.Entry, found bool) {
	text := newText(entry)
	entry.New = nil
	if !isCode(entry.Path) {
		return entry, false
	}
	f := lex(languageOf(entry.Path), text)
	declared, removed := f.declaredTests(), map[int]bool{}
	for _, test := range tests {
		i := slices.IndexFunc(declared, func(d declaredTest) bool { return isReportedAs(d.titles, test) })
		if i < 0 {
			return entry, false
		}
		f.removeBlock(declared[i].line-1, removed)
	}
	if !slices.ContainsFunc(declared, func(d declaredTest) bool { return !removed[d.line-1] }) {
		return entry, true
	}
	if f.language.name == "go" {
		f.removeUnusedImports(removed)
	}
	for i, l := range slices.Collect(strings.Lines(text)) {
		if !removed[i] {
			entry.New = append(entry.New, l...)
		}
	}
	return entry, true
}

// removeBlock also removes the blank lines above the block, and a Python class that it leaves empty.
func (f *file) removeBlock(opener int, removed map[int]bool) {
	start := f.headingOf(opener)
	for start > 0 && strings.TrimSpace(f.lines[start-1].raw) == "" {
		start--
	}
	for i := start; i < f.lines[opener].end; i++ {
		removed[i], f.lines[i].code = true, ""
	}
	parent := f.lines[opener].parent
	if parent >= 0 && strings.TrimSpace(codeOf(f.lines[parent+1:f.lines[parent].end])) == "" {
		f.removeBlock(parent, removed)
	}
}

// goImport has groups for the name that an import is given, and for the last part of its path.
var goImport = re(`^(?:import)?\s*(?:([A-Za-z]\w*) )?"(?:[^"]*?/)??(?:go-)?(\w+)(?:[./]v\d+)?"`)

func (f *file) removeUnusedImports(removed map[int]bool) {
	code := codeOf(f.lines)
	for i, l := range f.lines {
		if match := goImport().FindStringSubmatch(l.plain); match != nil && f.isImport(i) {
			removed[i] = !regexp.MustCompile(`\b` + cmp.Or(match[1], match[2]) + `\.`).MatchString(code)
		}
	}
}
