package main

import (
	"fmt"
	"strings"
	"testing"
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
	} {
		goal, tasks, err := parseTasks(text)
		got := fmt.Sprint(goal, tasks)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
