package inspect

import (
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
)

// examples are the literals of the failing tests.
type examples struct {
	values map[string]bool
	pairs  map[[2]string]bool // literals that stand close together, as an input and its answer do
}

const (
	maxFailing   = 200 // tests whose literals are gathered
	maxNeighbors = 6   // literals after one that may be its answer
	nearLines    = 2   // lines after a literal on which its answer may stand
)

// gatherer collects the lines of the failing tests.
type gatherer struct {
	*survey
	files map[string]*testFile
}

// testFile is a file with tests, and which of its lines belong to failing ones.
type testFile struct {
	*file
	titled  map[string][]int // the lines that open a test, by its name or title
	defined map[string]int   // the lines that define a name outside any function
	taken   []bool
}

// examples gathers the literals of the failing tests, and of the tables and fixtures that they name.
func (s *survey) examples(failing []testreport.Test, edits []edit) examples {
	g := gatherer{s, map[string]*testFile{}}
	// Tests that stand among the source are likely to be in the files that were changed.
	unplaced := s.testFiles()
	for _, e := range edits {
		if e.kind != TestFile && e.old.inlineTests() != "" {
			unplaced = append(unplaced, e.path)
		}
	}
	if len(failing) == 0 {
		failing = []testreport.Test{{}}
	}
	for _, test := range failing[:min(len(failing), maxFailing)] {
		names := unplaced
		if dir, isFolder := strings.CutSuffix(test.File, "/"); isFolder {
			dir = path.Clean(dir)
			nearby := slices.Concat(s.list(dir), s.list(path.Join(dir, "tests")))
			nearby = slices.DeleteFunc(nearby, func(name string) bool { return !IsTestFile(name) })
			names = slices.Concat(nearby, rustFiles(unplaced))
		} else if s.read(test.File) != "" {
			names = append([]string{test.File}, rustFiles(unplaced)...)
		}
		g.take(test, names)
	}
	found := examples{map[string]bool{}, map[[2]string]bool{}}
	for name, f := range g.files {
		found.add(f.takenText(), f.language)
		for _, fixture := range g.fixtures(name, f) {
			found.addFixture(s.read(fixture))
		}
	}
	return found
}

// rustFiles keeps the Rust files, since cargo names a crate's root for the tests in all of its modules.
func rustFiles(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Ext(name) != ".rs" })
}

var (
	definition = re(
		`^\s*(?:(?:export|pub|private|static|final|const|let|var|def|fn|func|function)\s+)*(\w+)\s*(?:[:=(]` +
			`|\[)`,
	)
	titledTest    = re(`\b(test|it|describe|suite|Run)(\.\w+)?\(\s*.$`)
	nameSeparator = re(`::| > |[./#\[(]`)
)

func (g gatherer) open(name string) *testFile {
	if f, ok := g.files[name]; ok || !isCode(name) {
		return f
	}
	f := &testFile{file: g.parse(name, g.read(name)), titled: map[string][]int{}, defined: map[string]int{}}
	f.taken = make([]bool, len(f.lines))
	if IsTestFile(name) || g.scripts[name] && f.inlineTests() == "" {
		f.markTests(0, len(f.lines))
	}
	for i, l := range f.lines {
		if !l.test {
			continue
		}
		if title := f.titleOf(l); title != "" {
			f.titled[title] = append(f.titled[title], i)
		}
		if l.parent < 0 || f.lines[l.parent].parent < 0 && f.language.functionName(f.lines[l.parent].code) == "" {
			if m := definition().FindStringSubmatch(l.code); m != nil && !testWords[m[1]] {
				f.defined[m[1]] = i
			}
		}
	}
	g.files[name] = f
	return f
}

// typeNames are the answers of JavaScript's typeof, which are the language's words and no test's.
var typeNames = words(`"undefined "string "number "object "function "boolean "symbol "bigint`)

var testWords = words("test it describe suite assert expect import")

func (f *testFile) titleOf(l line) string {
	if len(l.literals) > 0 && titledTest.in(l.code[:l.literals[0].start+1]) {
		return l.literals[0].value[1:]
	}
	return f.language.functionName(l.code)
}

// take marks a test's lines in the files that may hold it, or all their tests if it cannot be found.
func (g gatherer) take(test testreport.Test, names []string) {
	titles := slices.Concat([]string{test.Name}, strings.Split(test.Name, " > "), strings.Split(test.Name, "::"),
		nameSeparator().Split(test.Name, -1))
	var files []*testFile
	found := false
	for _, name := range names {
		f := g.open(name)
		if f == nil {
			continue
		}
		files = append(files, f)
		for _, title := range titles {
			for _, i := range f.titled[title] {
				f.takeBlock(i, true)
				found = true
			}
		}
	}
	for _, f := range files {
		if !found && f.titled != nil {
			f.takeAll()
		}
	}
}

func (f *testFile) takeAll() {
	for i, l := range f.lines {
		f.taken[i] = l.test
	}
	f.titled = nil
}

// takeBlock marks a block with its decorators and, if asked, the definitions that it uses.
func (f *testFile) takeBlock(opener int, withDefinitions bool) {
	if f.taken[opener] {
		return
	}
	start, end := f.headingOf(opener), f.lines[opener].end
	for i := start; i < end; i++ {
		f.taken[i] = true
	}
	if withDefinitions {
		for _, name := range identifier().FindAllString(codeOf(f.lines[start:end]), -1) {
			if i, ok := f.defined[name]; ok {
				f.takeBlock(i, false)
			}
		}
	}
}

func (f *testFile) takenText() string {
	var text strings.Builder
	for i, l := range f.lines {
		if f.taken[i] && !f.isImport(i) {
			text.WriteString(l.testText())
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// fixtures returns the data files that a file's failing tests name.
func (g gatherer) fixtures(name string, f *testFile) (found []string) {
	for i, l := range f.lines {
		for _, lit := range l.literals {
			if !f.taken[i] || !fileName.in(lit.value) || isCode(lit.value) || len(found) >= maxListed {
				continue
			}
			own := path.Dir(name)
			for _, dir := range []string{".", own, path.Join(own, "testdata"), path.Join(own, "fixtures")} {
				fixture := path.Join(dir, lit.value[1:])
				if IsTestFile(fixture) && !slices.Contains(found, fixture) && g.read(fixture) != "" {
					found = append(found, fixture)
				}
			}
		}
	}
	return found
}

var (
	fileName   = re(`^"[\w./-]+\.[a-z]+$`)
	importLine = re(`^\s*(import|from|use|package)\b`, `\brequire\(`)
)

// isImport also holds for the lines of a block of imports, as Go writes them.
func (f *file) isImport(i int) bool {
	l := f.lines[i]
	return importLine.in(l.code) || l.parent >= 0 && strings.HasPrefix(f.lines[l.parent].code, "import")
}

func (x examples) addFixture(text string) {
	x.add(text, languageOf(".json"))
	x.values[`"`+strings.TrimSpace(text)] = true
}

func (x examples) add(text string, l *language) {
	type placed struct {
		value string
		row   int
	}
	var recent []placed
	for row, ln := range lex(l, text).lines {
		for _, lit := range ln.literals {
			if typeNames[lit.value] {
				continue
			}
			x.values[lit.value] = true
			for _, earlier := range recent {
				if row-earlier.row <= nearLines {
					x.pairs[[2]string{earlier.value, lit.value}] = true
					x.pairs[[2]string{lit.value, earlier.value}] = true
				}
			}
			recent = append(recent[max(0, len(recent)-maxNeighbors+1):], placed{lit.value, row})
		}
	}
}
