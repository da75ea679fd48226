package main

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the tasks
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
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
