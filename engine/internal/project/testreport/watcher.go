package testreport

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/template"
	"time"

	"triad/engine/internal/text/clip"
)

// insideTest is set for the code under test. A runner that a test starts is a part of that test, and
// its failures may be just what the test expects.
const insideTest = "TRIAD_INSIDE_TEST"

// Setup describes the place where commands run. Its paths are those that the commands see.
type Setup struct {
	View    *os.Root          // the workspace
	Scratch string            // holds the view or other paths that differ from run to run; may be empty
	Folder  string            // a new folder outside the view, for hooks and logs
	Helper  string            // a program that calls Wrap when given WrapArgument; may be empty
	Shell   string            // a POSIX shell, which runs scripts; may be empty
	Env     map[string]string // the commands' environment, to which NewWatcher adds its requests
	GoFlags string            // GOFLAGS in the user's file of Go settings
	Written map[string][]byte // the files that a worker wrote, which are never taken for a report
	Only    *Selection        // nil for all the tests
}

// Watcher collects the results of the commands of one view, one command at a time: call Begin, write
// the command's output to the watcher, and call End.
type Watcher struct {
	Setup
	wrapsCargo bool
	readXML    map[string]time.Time

	began   time.Time
	output  lineWriter
	tap     *tapReader
	builds  *buildReader
	libtest *libtestReader
	missing []string
}

// NewWatcher asks every known runner for single results.
func NewWatcher(setup Setup) (*Watcher, error) {
	w := &Watcher{Setup: setup, readXML: map[string]time.Time{}}
	standIn, err := template.New("standin.tmpl").
		Funcs(template.FuncMap{"quote": Quote}).
		ParseFS(hooks, "hooks/standin.tmpl")
	if err != nil {
		return nil, err
	}
	for _, tools := range toolchains {
		if err := w.ask(tools, standIn); err != nil && !errors.Is(err, errCannotAsk) {
			return nil, err
		}
	}
	return w, w.writeSelection()
}

func (w *Watcher) ask(tools toolchain, standIn *template.Template) error {
	bin := filepath.Join(w.Folder, tools.folder, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	value, err := tools.ask(w, filepath.Dir(bin))
	if err != nil {
		return err
	}
	if tools.Everywhere {
		w.prepend(tools.Variable, value, tools.Separator)
	}
	for program := range strings.FieldsSeq(tools.programs) {
		installed := w.find(program)
		if installed == "" || w.Shell == "" {
			continue
		}
		var script bytes.Buffer
		err := standIn.Execute(&script, struct {
			toolchain
			Shell, Bin, Logs, Value, Program, Real, Adjust string
		}{tools, w.Shell, bin, w.logs(), value, program, installed, w.adjuster(tools)})
		if err := errors.Join(err, os.WriteFile(filepath.Join(bin, program), script.Bytes(), 0o755)); err != nil {
			return err
		}
		w.prepend("PATH", bin, ":")
	}
	return nil
}

// adjuster returns the command through which a stand-in starts its runner, if it needs one.
func (w *Watcher) adjuster(tools toolchain) string {
	if w.Helper == "" || tools.Everywhere || w.Only == nil && tools.Name != cargoTest {
		return ""
	}
	return strings.Join([]string{Quote(w.Helper), WrapArgument, adjustArguments, Quote(w.logs())}, " ")
}

func (w *Watcher) prepend(variable, value, separator string) {
	switch old := w.Env[variable]; {
	case old == "":
		w.Env[variable] = value
	case !strings.Contains(old, value):
		w.Env[variable] = value + separator + old
	}
}

// find returns the program that the commands' PATH leads to. Windows runs no stand-ins, so there it finds none.
func (w *Watcher) find(program string) string {
	for _, dir := range filepath.SplitList(w.Env["PATH"]) {
		path := filepath.Join(dir, program)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && runtime.GOOS != "windows" {
			return path
		}
	}
	return ""
}

func (w *Watcher) logs() string { return filepath.Join(w.Folder, "logs") }

// Begin forgets the command before.
func (w *Watcher) Begin() error {
	_ = os.Rename(w.logs(), filepath.Join(w.Folder, rand.Text())) // The first command has none to put aside.
	if err := os.Mkdir(w.logs(), 0o755); err != nil {
		return err
	}
	// File times lag the clock, so the time that fresh reports are compared with comes from a file too.
	info, err := os.Stat(w.logs())
	if err != nil {
		return err
	}
	w.began, w.tap, w.builds, w.libtest = info.ModTime(), &tapReader{}, &buildReader{}, &libtestReader{}
	w.missing = nil
	w.output = lineWriter{take: func(line string) {
		line = strings.TrimRight(Plain(line), "\r\n")
		w.tap.take(line)
		w.builds.take(line)
		w.libtest.take(line)
		w.noteMissing(line)
	}}
	return nil
}

// Write takes the command's output, of any length.
func (w *Watcher) Write(data []byte) (int, error) { return w.output.Write(data) }

const exitTimedOut = 124

// End returns what the command's runners reported, or nil if no known runner was seen.
func (w *Watcher) End(exit int) *Report {
	w.output.flush()
	logged, started := readLogs(w.logs())
	if exit == exitTimedOut {
		for i := range logged {
			logged[i].timedOut()
		}
	}
	runs := slices.Concat(logged, w.libtest.runs(w.wrapsCargo))
	runs = append(runs, w.unbuilt(started, runs, exit)...)
	others := w.freshJUnit()
	printsTAP := func(r run) bool { return r.runner == nodeTest || r.runner == "vitest" }
	if !slices.ContainsFunc(slices.Concat(runs, started), printsTAP) {
		others = append(others, w.tap.runs()...)
	}
	isEcho := func(other run) bool { return other.runner != maven && !independent(other, runs, exit) }
	others = slices.DeleteFunc(others, isEcho)
	report := w.report(slices.Concat(started, runs, others))
	if report == nil || exit == 0 {
		return report
	}
	report.StoppedEarly = report.StoppedEarly || w.builds.stoppedEarly
	if len(report.Tests)+len(report.Unbuilt) == 0 {
		report.Missing = w.missing
	}
	return report
}

// missingFiles are the words in which each runner says that it lacks a file, and how to spell that file.
var missingFiles = []struct{ before, after, file string }{
	{"ERROR: file or directory not found: ", "", "%s"},       // pytest
	{"ModuleNotFoundError: No module named '", "'", "%s.py"}, // unittest
	{"stat ", ": directory not found", "%s"},                 // go test
	{"Could not find '", "'", "%s"},                          // node --test
	{"Pattern: ", " - 0 matches", "%s"},                      // jest
	{"filter: ", "", "%s"},                                   // vitest
	{`Error: No test files found: "`, `"`, "%s"},             // mocha
	{"error: no test target named `", "`", "tests/%s.rs"},    // cargo test
}

func (w *Watcher) noteMissing(line string) {
	for _, words := range missingFiles {
		name, found := strings.CutPrefix(line, words.before)
		if found && words.after != "" {
			name, _, found = strings.Cut(name, words.after)
		}
		if !found || name == "" || len(w.missing) >= maxMissing {
			continue
		}
		name, _, _ = strings.Cut(strings.TrimSpace(w.withoutView(name)), "::")
		if words.file == "%s.py" {
			name = strings.ReplaceAll(name, ".", "/")
		}
		w.missing = append(w.missing, fmt.Sprintf(words.file, clip.Middle(name, maxName)))
	}
}

// settlingTime is how long tests must go on after the first pass. A shorter suite is not worth a
// head start, and its command may yet hang, as one that watches for changes does.
const settlingTime = 700 * time.Millisecond

// AwaitPass returns true once a test of the present command has passed a while ago and tests are still
// running, and false once ctx ends. It may run beside Write. Only runners that are asked for results show here.
func (w *Watcher) AwaitPass(ctx context.Context) bool {
	var firstPass time.Time
	const shortest = 50 * time.Millisecond
	for pause := shortest; ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
		now := time.Now()
		runs, _ := readLogs(w.logs())
		pause = max(shortest, 10*time.Since(now)) // Long logs are read less often.
		switch {
		case firstPass.IsZero() && slices.ContainsFunc(runs, run.hasPass):
			firstPass = now
		case !firstPass.IsZero() && now.Sub(firstPass) >= settlingTime && slices.ContainsFunc(runs, func(r run) bool { return r.running }):
			return true
		}
	}
}

func (r run) hasPass() bool {
	return slices.ContainsFunc(r.tests, func(test Test) bool { return test.Status == Passed })
}

// independent tells whether TAP or JUnit XML comes from a runner of its own. Beside a runner that was
// asked, it may be that runner's second account of the same tests, or the work of the code under test.
func independent(other run, asked []run, exit int) bool {
	asked = slices.DeleteFunc(slices.Clone(asked), func(r run) bool { return r.runner == "" }) // a coverage tool's log
	if len(asked) == 0 {
		return true
	}
	if exit == 0 && slices.ContainsFunc(other.tests, func(t Test) bool { return t.Status == Failed }) {
		return false
	}
	var names strings.Builder
	for _, test := range other.tests {
		names.WriteString(test.Name + "\n")
	}
	hasTests := map[string]bool{}
	for _, r := range asked {
		hasTests[r.runner] = hasTests[r.runner] || len(r.tests) > 0
		if len(r.unbuilt) > 0 ||
			len(r.tests) > 0 && strings.Contains(names.String(), lastWord().FindString(r.tests[0].Name)+"\n") {
			return false
		}
	}
	return len(other.tests) > 0 && !slices.ContainsFunc(asked, func(r run) bool { return !hasTests[r.runner] })
}
