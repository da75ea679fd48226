package main

import (
	"fmt"
	"strings"
	"testing"

	"triad/engine/api"
)

func TestATasksFileIsReadAsPeopleWriteIt(t *testing.T) {
	const two = "[{ one [] []  []} {7 two [a.go] [make]  [1]}]"
	for text, want := range map[string]string{
		"- one\n- {id: 7, task: two, files: a.go, commands: [make], after: 1}":                                   noGoal + two,
		"Goal: tidy\r\nTasks:\r\n- Task: one\r\n- {ID: 7, task: two, file: a.go, command: make, after: 1}":       "tidy" + two,
		`[{"task": "one"}, {"id": "7", "task": "two", "files": ["a.go"], "commands": ["make"], "after": ["1"]}]`: noGoal + two,
		"- task: one\n  comands: make": "line 2",
		"":                             "no tasks",
		"one\ntwo":                     "no tasks",
		"files: src/\ncommands: [make]\ntasks: [one]": "[src/] [make]",
		"[\n\t\"\\ud83d\\ude00\"\n]":                  "😀",
		"- one\n- Fix issue #12 too":                  `line 2: YAML takes "#12 too"`,
		"- task: Use #fff\n  id: a":                   "#fff",
		"- !important is ignored":                     `"!important"`,
		"- &copy shows as text":                       `"&copy"`,
		"- one # urgent\n- 'Fix #12' #x":              "[{ one [] []  []} { Fix #12 [] []  []}]",
	} {
		file, err := parseTasks(text)
		var args api.DelegateArgs
		file.addTo(&args)
		got := fmt.Sprint(args.Task, args.Tasks, args.Files, args.Commands)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
