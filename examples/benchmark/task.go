package main

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the tasks
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed tasks.yaml
var tasksYAML []byte

// task is one Python function to write. Its cases map a call to the value that it must equal.
type task struct {
	ID, Signature, Task, Answer string
	Seen, Hidden                map[string]string
}

func builtInTasks() (tasks []task, err error) {
	err = yaml.Unmarshal(tasksYAML, &tasks)
	return tasks, err
}

func (t task) name() string {
	name, _, _ := strings.Cut(t.Signature, "(")
	return strings.TrimSpace(name)
}

func (t task) id() string { return cmp.Or(t.ID, t.name()) }

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_]+`)

// fileName is the id in a form that every file system takes.
func (t task) fileName() string {
	return unsafeInFileName.ReplaceAllString(strings.ToLower(t.id()), "-")
}

// digest changes with whatever a model is told or is judged by.
func (t task) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", t.Signature, t.Task, t.Seen, t.Hidden)))
}

// source is solution.py with the given body.
func (t task) source(body string) string {
	return fmt.Sprintf("def %s:\n    %s\n", t.Signature, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    "))
}

func (t task) stub() string { return t.source("raise NotImplementedError") }

// The alarm ends a solution that never returns long before the sandbox's own limit would. It counts processor
// time, so that a busy machine cannot fail a solution that a quiet one passes. Windows has no such alarm.
const testFile = `import faulthandler, signal

if hasattr(signal, "SIGPROF"):
    faulthandler.register(signal.SIGPROF, chain=True)
    signal.setitimer(signal.ITIMER_PROF, 20)

from solution import %s

%s
print(%q)
`

const allPassed = "every case passed"

// tests is a script that checks the given cases.
func (t task) tests(cases map[string]string) string {
	return fmt.Sprintf(testFile, t.name(), asserts(cases), allPassed)
}

func asserts(cases map[string]string) string {
	var lines strings.Builder
	for _, call := range slices.Sorted(maps.Keys(cases)) {
		fmt.Fprintf(&lines, "assert %s == %s\n", call, cases[call])
	}
	return lines.String()
}

const (
	maxLineBytes = 1 << 20
	maxIDBytes   = 128
)

// loadTasks reads a file of tasks, or gives the built-in ones for an empty path.
func loadTasks(path string) ([]task, error) {
	if path == "" {
		return builtInTasks()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tasks, err := readTasks(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tasks, nil
}

// readTasks checks every line before any task is paid for.
func readTasks(in io.Reader) (tasks []task, _ error) {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lineOf := map[string]int{}
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		t, err := parseTask(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if earlier, taken := lineOf[t.fileName()]; taken {
			return nil, fmt.Errorf("line %d: %q also names the task of line %d; give each an id of its own", number,
				t.id(), earlier)
		}
		lineOf[t.fileName()], tasks = number, append(tasks, t)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than 1 MiB", number)
	case err != nil:
		return nil, err
	case len(tasks) == 0:
		return nil, errors.New("there is no task in it")
	}
	return tasks, nil
}

var signaturePattern = regexp.MustCompile(`^[\pL_][\pL\pN_]* *\(.*\)( *->.*[^:])?$`)

func parseTask(line []byte) (t task, _ error) {
	if !utf8.Valid(line) {
		return t, errors.New("this is not UTF-8; save the file in that encoding")
	}
	if err := json.Unmarshal(line, &t); err != nil {
		return t, fmt.Errorf("a task is one JSON object on one line, and its cases' values are strings: %w", err)
	}
	t.ID, t.Signature, t.Task = strings.TrimSpace(t.ID), strings.TrimSpace(t.Signature), strings.TrimSpace(t.Task)
	switch {
	case !signaturePattern.MatchString(t.Signature):
		return t, fmt.Errorf(`"signature" must look like "add(a, b)", and is %q`, t.Signature)
	case len(t.id()) > maxIDBytes:
		return t, fmt.Errorf(`give an "id" of at most %d bytes`, maxIDBytes)
	case t.Task == "":
		return t, errors.New(`"task" must say what the function does`)
	}
	return t, errors.Join(checkCases("seen", t.Seen), checkCases("hidden", t.Hidden))
}

func checkCases(field string, cases map[string]string) error {
	if len(cases) == 0 {
		return fmt.Errorf(`%q needs at least one case, such as {"add(1, 2)": "3"}`, field)
	}
	for call, value := range cases {
		if strings.TrimSpace(call) == "" || strings.TrimSpace(value) == "" {
			return fmt.Errorf(`the case %q of %q needs a call and a Python value in a string, such as "None"`, call,
				field)
		}
	}
	return nil
}
