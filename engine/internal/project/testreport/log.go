package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"triad/engine/internal/text/clip"
)

// run is what one process of a runner reported. Its files may be absolute, and its names lack the file.
type run struct {
	runner  string
	dir     string // where it was started, if known
	tests   []Test
	unbuilt []Test
	notRun  []Test
	refused []Test
	loading []Test // the files or folders that it was importing when its log ended

	failsBeside                bool
	selected, stopped, running bool
	isRetry                    bool // its results replace earlier failures of the same tests
}

// entry is a line of a log, which a hook or wrapper writes as the tests go. The first names the runner.
type entry struct {
	Runner string `json:"runner,omitempty"`
	Test
}

// The statuses that only logs have.
const (
	planned Status = "planned" // a test, or a whole file, is going to run
	started Status = "started"
	done    Status = "done" // a planned file has run
	unbuilt Status = "unbuilt"
	refused Status = "refused"
	loading Status = "loading" // a file or folder is being imported, until the next "loaded"
	loaded  Status = "loaded"

	// These are about the whole run.
	selected Status = "selected"
	stopped  Status = "stopped"
	retrying Status = "retrying"
	beside   Status = "fails-beside"
)

const (
	neverEnded  = "The test started and never ended: the process exited, crashed or was stopped."
	neverLoaded = "The time ran out while the tests, or the code that they import, were being loaded."
)

// readLogs returns the runs that were logged, in the order of their start, and those whose start a stand-in noted.
func readLogs(dir string) (logged, noted []run) {
	files, _ := os.ReadDir(dir)
	room := 4 * maxFile
	for _, file := range files {
		data := readRegular(filepath.Join(dir, file.Name()))
		room -= len(data)
		if room < 0 {
			break
		}
		switch filepath.Ext(file.Name()) {
		case ".start":
			runner, where, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
			noted = append(noted, run{runner: runner, dir: where})
		case ".log":
			logged = append(logged, parseLog(data))
		}
	}
	return logged, noted
}

func parseLog(data []byte) (r run) {
	running, reached := map[[2]string]int{}, map[[2]string]bool{}
	for line := range bytes.Lines(data) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			continue
		}
		r.runner = cmp.Or(r.runner, e.Runner)
		key := [2]string{e.File, e.Name}
		reached[key] = reached[key] || e.Status != planned
		switch e.Status {
		case selected:
			r.selected = true
		case stopped:
			r.stopped = true
		case beside:
			r.failsBeside = true
		case retrying:
			r.isRetry = true
		case planned:
			r.notRun = append(r.notRun, Test{Name: e.Name, Function: e.Function, File: e.File})
		case unbuilt:
			r.unbuilt = append(r.unbuilt, e.Test)
		case refused:
			r.refused = append(r.refused, e.Test)
		case loading:
			r.loading = []Test{{File: e.File, Output: neverLoaded}}
		case loaded:
			r.loading = nil
		case started:
			e.Status, e.Output = Failed, neverEnded
			running[key] = len(r.tests)
			r.tests = append(r.tests, e.Test)
		case Passed, Failed, Skipped:
			if i, ok := running[key]; ok {
				r.tests[i] = e.Test
				delete(running, key)
			} else {
				r.tests = append(r.tests, e.Test)
			}
		}
	}
	r.notRun = slices.DeleteFunc(r.notRun, func(test Test) bool { return reached[[2]string{test.File, test.Name}] })
	r.running = len(running) > 0 || slices.ContainsFunc(r.notRun, func(test Test) bool { return test.Name == "" })
	return r
}

// timedOut blames a time-out before the first test on what the runner was loading, since a change may mend that.
func (r *run) timedOut() {
	if len(r.tests) > 0 {
		return
	}
	for _, file := range r.notRun {
		if file.Name == "" {
			r.loading = append(r.loading, Test{File: file.File, Output: neverLoaded})
		}
	}
	if len(r.loading) > 0 {
		r.unbuilt, r.notRun, r.running = append(r.unbuilt, r.loading...), nil, true
	}
}

// logWriter writes a wrapper's log. Its errors are dropped, since the tests must go on without it.
type logWriter struct{ file *os.File }

func newLog(dir, runner string) logWriter {
	file, _ := os.Create(filepath.Join(dir, fmt.Sprintf("%d-%d.log", time.Now().UnixNano(), os.Getpid())))
	_ = json.NewEncoder(file).Encode(entry{Runner: runner})
	return logWriter{file}
}

func (l logWriter) write(test Test) { _ = json.NewEncoder(l.file).Encode(entry{Test: test}) }

// report joins runs, and gives their tests names that hold from one view to the next.
func (w *Watcher) report(runs []run) *Report {
	report := Report{Tests: slices.DeleteFunc(w.joinTests(runs), w.Only.leftOut())}
	obeyed := map[string]bool{}
	for _, r := range runs {
		obeyed[r.runner] = obeyed[r.runner] || r.selected
		report.StoppedEarly = report.StoppedEarly || r.stopped
		report.FailsBeside = report.FailsBeside || r.failsBeside
		report.Running = report.Running || r.running
		report.Unbuilt = append(report.Unbuilt, r.unbuilt...)
		report.NotRun = append(report.NotRun, r.notRun...)
		report.Refused = append(report.Refused, r.refused...)
	}
	delete(obeyed, "")
	if len(obeyed) == 0 {
		return nil
	}
	report.Runner = strings.Join(slices.Sorted(maps.Keys(obeyed)), "+")
	report.Selected = !slices.Contains(slices.Collect(maps.Values(obeyed)), false) && !w.Only.excepts(report.Tests)
	report.WholeFiles = w.Only.wholeFiles()
	report.Unbuilt = w.distinct(report.Unbuilt, Failed, nil)
	report.Refused = w.distinct(report.Refused, Failed, nil)
	report.NotRun = w.distinct(report.NotRun, "", report.Tests)
	report.StoppedEarly = report.StoppedEarly || len(report.NotRun) > 0
	shareOutput(report.Tests)
	return &report
}

// joinTests numbers a name that comes again, unless that is a retry.
func (w *Watcher) joinTests(runs []run) (tests []Test) {
	count, first := map[string]int{}, map[string]int{}
	for _, r := range runs {
		for _, test := range r.tests {
			test = w.tidy(test)
			i, seen := first[test.Name]
			if seen && r.isRetry {
				test.Retried = tests[i].Retried || tests[i].Status == Failed
				tests[i] = test
				continue
			}
			count[test.Name]++
			if n := count[test.Name]; n > 1 {
				test.Function = cmp.Or(test.Function, test.Name)
				test.Name = fmt.Sprintf("%s #%d", test.Name, n)
			}
			if len(tests) < maxTests || test.Status == Failed && len(tests) < 2*maxTests {
				first[test.Name] = len(tests)
				tests = append(tests, test)
			}
		}
	}
	return tests
}

// distinct tidies tests and gives them a status. It keeps each name once, and none of those in except.
func (w *Watcher) distinct(tests []Test, status Status, except []Test) (kept []Test) {
	seen := map[string]bool{}
	for _, test := range except {
		seen[test.Name] = true
	}
	for _, test := range tests {
		test.Status = status
		test = w.tidy(test)
		if !seen[test.Name] && len(kept) < maxTests {
			seen[test.Name] = true
			kept = append(kept, test)
		}
	}
	return kept
}

// shareOutput keeps a report small when thousands of tests fail, since reports are stored.
func shareOutput(tests []Test) {
	room := 50 * maxOutput
	for i := range tests {
		room -= len(tests[i].Output)
		if room < 0 {
			tests[i].Output = clip.Middle(tests[i].Output, 200)
		}
	}
}

var memoryAddress = pattern(`\bat 0x[0-9a-f]{6,}|\b0xc0[0-9a-f]{8}\b`)

func (w *Watcher) tidy(test Test) Test {
	test.File = w.relative(test.File)
	qualify := func(name string) string {
		name = strings.ToValidUTF8(clip.Middle(w.withoutView(name), maxName), "?")
		if strings.Contains(name, "0x") {
			name = memoryAddress().ReplaceAllString(name, "0x")
		}
		if name == "" || test.File == "" {
			return test.File + name
		}
		return test.File + "::" + name
	}
	test.Name = qualify(test.Name)
	if test.Function != "" {
		test.Function = qualify(test.Function)
	}
	if test.Status != Failed {
		test.Output = ""
	}
	test.Output = strings.ToValidUTF8(clip.Middle(strings.Trim(w.withoutView(test.Output), "\n"), maxOutput), "?")
	return test
}

func (w *Watcher) withoutView(text string) string {
	text = strings.ReplaceAll(Plain(text), "file://"+w.View.Name(), w.View.Name())
	text = strings.ReplaceAll(text, w.View.Name()+string(filepath.Separator), "")
	text = strings.ReplaceAll(text, w.View.Name(), ".")
	if temp := w.Env["TMPDIR"]; temp != "" {
		text = strings.ReplaceAll(text, temp+string(filepath.Separator), "/tmp/")
	}
	if w.Scratch != "" {
		text = strings.ReplaceAll(text, w.Scratch, "")
	}
	return text
}

// relative gives a path as Test.File holds it.
func (w *Watcher) relative(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.ToSlash(path)
	}
	inView, err := filepath.Rel(w.View.Name(), path)
	if err != nil {
		return ""
	}
	if strings.HasSuffix(path, "/") {
		inView += "/"
	}
	return filepath.ToSlash(inView)
}
