package testreport

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"
)

var (
	// noReports are large folders in which no runner leaves a report.
	noReports     = []string{".git", "node_modules", "site-packages", "__pycache__", "incremental", ".fingerprint"}
	classFiles    = []string{".java", ".kt", ".scala", ".groovy"}
	mavenFolders  = []string{"surefire-reports", "failsafe-reports"}
	frameworkCall = pattern(
		`(?m)^\s+at (?:org\.junit|junit\.|org\.apache\.maven|org\.gradle|java\.base/|jdk\.internal|sun\.reflect).*\n?`,
	)
)

// freshJUnit reads the JUnit XML that the command wrote, in the view or the temporary folder.
func (w *Watcher) freshJUnit() (runs []run) {
	var fresh []string
	classes := map[string][]string{} // source files, by their names without the extension
	for _, top := range []string{w.View.Name(), w.Env["TMPDIR"]} {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
			switch extension := filepath.Ext(path); {
			case entry == nil:
			case entry.IsDir() && slices.Contains(noReports, entry.Name()):
				return fs.SkipDir
			case slices.Contains(classFiles, extension):
				class := strings.TrimSuffix(entry.Name(), extension)
				classes[class] = append(classes[class], path)
			case extension == ".xml" && w.isFresh(path):
				fresh = append(fresh, path)
			}
			return nil
		})
	}
	room := 4 * maxFile
	for _, path := range fresh {
		data := readRegular(path)
		room -= len(data)
		if room < 0 || w.isWritten(path, data) {
			continue
		}
		if tests, ok := parseJUnit(data, func(class string) string { return classFile(classes, class, path) }); ok {
			runner := junit
			if slices.Contains(mavenFolders, filepath.Base(filepath.Dir(path))) {
				runner = maven
			}
			runs = append(runs, run{runner: runner, tests: tests})
		}
	}
	return runs
}

// isFresh also remembers the file, so that the next command is not credited with it within the same tick of the clock.
func (w *Watcher) isFresh(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.ModTime().Before(w.began) || info.ModTime().After(time.Now()) ||
		info.ModTime().Equal(w.readXML[path]) {
		return false
	}
	w.readXML[path] = info.ModTime()
	return true
}

// isWritten recognises a worker's file, or a copy of one.
func (w *Watcher) isWritten(path string, data []byte) bool {
	for name, written := range w.Written {
		if name == w.relative(path) || bytes.Equal(written, data) {
			return true
		}
	}
	return false
}

// classFile finds the source of a class such as "com.example.CalcTest$Nested".
// Of several, it takes the nearest to the report.
func classFile(classes map[string][]string, class, report string) (best string) {
	class, _, _ = strings.Cut(class, "$")
	suffix := string(filepath.Separator) + filepath.FromSlash(strings.ReplaceAll(class, ".", "/"))
	nearest := -1
	for _, file := range classes[filepath.Base(suffix)] {
		shared := 0
		for shared < min(len(file), len(report)) && file[shared] == report[shared] {
			shared++
		}
		if strings.HasSuffix(strings.TrimSuffix(file, filepath.Ext(file)), suffix) && shared > nearest {
			best, nearest = file, shared
		}
	}
	return best
}

type junitSuite struct {
	XMLName xml.Name
	Suites  []junitSuite `xml:"testsuite"`
	Cases   []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name        string         `xml:"name,attr"`
	Class       string         `xml:"classname,attr"`
	File        string         `xml:"file,attr"`
	Status      string         `xml:"status,attr"`
	Failures    []junitProblem `xml:"failure"`
	Errors      []junitProblem `xml:"error"`
	Flaky       []junitProblem `xml:"flakyFailure"`
	FlakyErrors []junitProblem `xml:"flakyError"`
	Skipped     *struct{}      `xml:"skipped"`
	Out         string         `xml:"system-out"`
	Err         string         `xml:"system-err"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// parseJUnit reports false for XML of another kind, and for a report that was cut short.
func parseJUnit(data []byte, fileOf func(class string) string) ([]Test, bool) {
	// Runners copy colour codes into their reports, though XML forbids them.
	decoder := xml.NewDecoder(strings.NewReader(Plain(string(data))))
	decoder.CharsetReader = charset.NewReaderLabel
	var top junitSuite
	if err := decoder.Decode(&top); err != nil {
		return nil, false
	}
	if top.XMLName.Local != "testsuites" && top.XMLName.Local != "testsuite" {
		return nil, false
	}
	return top.tests(fileOf), true
}

func (s junitSuite) tests(fileOf func(class string) string) (tests []Test) {
	for _, c := range s.Cases {
		tests = append(tests, c.test(fileOf))
	}
	for _, suite := range s.Suites {
		tests = append(tests, suite.tests(fileOf)...)
	}
	return tests
}

func (c junitCase) test(fileOf func(class string) string) Test {
	test := Test{
		Name:    c.Name,
		File:    cmp.Or(c.File, fileOf(c.Class)),
		Status:  Passed,
		Retried: len(c.Flaky)+len(c.FlakyErrors) > 0,
	}
	if class := c.Class; class != "" && class != c.Name {
		if test.File != "" {
			class = class[strings.LastIndex(class, ".")+1:]
		}
		test.Name = class + "." + c.Name
	}
	if i := strings.IndexAny(test.Name, "[("); i > 0 && strings.HasSuffix(test.Name, "]") {
		test.Function = test.Name[:i]
	}
	if c.Skipped != nil || slices.Contains([]string{"notrun", "disabled", "skipped"}, c.Status) {
		test.Status = Skipped
	}
	for _, problem := range slices.Concat(c.Failures, c.Errors) {
		if !strings.Contains(problem.Text, problem.Message) {
			test.Output += problem.Message + "\n"
		}
		test.Status = Failed
		test.Output += frameworkCall().ReplaceAllString(problem.Text, "") + "\n"
	}
	if test.Status == Failed {
		test.Output += c.Out + c.Err
	}
	return test
}
