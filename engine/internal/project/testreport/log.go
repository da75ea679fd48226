package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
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
}

// entry is a line of a log, which a hook or wrapper writes as the tests go. The first names the runner.
type entry struct {
	Runner string `json:"runner,omitempty"`
	Test
}

// The statuses that only logs have.
const (
	started Status = "started"
	unbuilt Status = "unbuilt"
)

const neverEnded = "The test started and never ended: the process exited, crashed or was stopped."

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
	running := map[[2]string]int{}
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		r.runner = cmp.Or(r.runner, e.Runner)
		key := [2]string{e.File, e.Name}
		switch e.Status {
		case unbuilt:
			r.unbuilt = append(r.unbuilt, e.Test)
		case started:
			e.Status, e.Output, running[key] = Failed, neverEnded, len(r.tests)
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
	return r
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
	var report Report
	var runners []string
	count, isUnbuilt := map[string]int{}, map[string]bool{}
	for _, r := range runs {
		if r.runner != "" && !slices.Contains(runners, r.runner) {
			runners = append(runners, r.runner)
		}
		for _, test := range r.tests {
			test = w.tidy(test)
			count[test.Name]++
			if count[test.Name] > 1 {
				test.Name, test.Function = fmt.Sprintf("%s #%d", test.Name, count[test.Name]), cmp.Or(test.Function, test.Name)
			}
			if len(report.Tests) < maxTests || test.Status == Failed && len(report.Tests) < 2*maxTests {
				report.Tests = append(report.Tests, test)
			}
		}
		for _, test := range r.unbuilt {
			test.Status = Failed
			test = w.tidy(test)
			if !isUnbuilt[test.Name] {
				report.Unbuilt, isUnbuilt[test.Name] = append(report.Unbuilt, test), true
			}
		}
	}
	if len(runners) == 0 {
		return nil
	}
	slices.Sort(runners)
	report.Runner = strings.Join(runners, "+")
	shareOutput(report.Tests)
	return &report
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
		name = strings.ToValidUTF8(clip.Middle(w.withoutView(name), 500), "?")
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
