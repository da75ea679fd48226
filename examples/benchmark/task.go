package main

import (
	_ "embed" // for the tasks
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed tasks.yaml
var tasksYAML []byte

// task is one Python function to write. Its cases map a call to the value that it must equal.
type task struct {
	Signature, Task, Answer string
	Seen, Hidden            map[string]string
}

func loadTasks() (tasks []task, err error) {
	err = yaml.Unmarshal(tasksYAML, &tasks)
	return tasks, err
}

func (t task) name() string {
	name, _, _ := strings.Cut(t.Signature, "(")
	return name
}

// source is solution.py with the given body.
func (t task) source(body string) string {
	return fmt.Sprintf("def %s:\n    %s\n", t.Signature, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    "))
}

func (t task) stub() string { return t.source("raise NotImplementedError") }

// The alarm ends a solution that never returns long before the sandbox's own limit would.
const testFile = `import faulthandler

faulthandler.dump_traceback_later(20, exit=True)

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
