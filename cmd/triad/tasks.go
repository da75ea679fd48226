package main

import (
	"cmp"
	"os"
	"strconv"

	"golang.org/x/term"

	"triad/cmd/triad/internal/show"
	"triad/engine/api"
	"triad/internal/yamldoc"
)

// noGoal is the common goal of tasks that were given none.
const noGoal = "Do each of a list of separate tasks."

// listedTask is an entry of a tasks file.
type listedTask struct {
	ID         string   `yaml:"id"`
	Task       string   `yaml:"task"`
	Files      []string `yaml:"files" alias:"file"`
	Commands   []string `yaml:"commands" alias:"command"`
	Acceptance string   `yaml:"acceptance"`
	After      []string `yaml:"after"`
}

// readTasks takes a list of tasks, or a mapping with that list under `tasks` and their common goal under `task`.
func readTasks(name string) (goal string, tasks []api.Task, err error) {
	in := os.Stdin
	if name != "-" {
		in, err = os.Open(name)
		if err != nil {
			return "", nil, usagef("cannot read the tasks: %w", err)
		}
		defer in.Close()
	}
	text, err := readText(in, name, configLimit)
	if err != nil {
		return "", nil, err
	}
	goal, tasks, err = parseTasks(text)
	if err != nil {
		return "", nil, usagef("%s: %w", name, err)
	}
	return goal, tasks, nil
}

func parseTasks(text string) (goal string, tasks []api.Task, err error) {
	doc, err := yamldoc.ParseAny([]byte(text))
	if err != nil {
		return "", nil, err
	}
	file := struct {
		Goal  string       `yaml:"task" alias:"goal"`
		Tasks []listedTask `yaml:"tasks"`
	}{Goal: noGoal}
	list := doc.Root
	if yamldoc.IsMapping(list) {
		list = yamldoc.Get(list, "tasks")
	}
	for _, item := range yamldoc.Items(list) {
		if task := yamldoc.Text(item); task != "" && !yamldoc.IsNull(item) { // a task may be just its text
			mapping, _ := yamldoc.FromValue(map[string]string{"task": task})
			*item = *mapping
		}
	}
	if yamldoc.IsMapping(doc.Root) {
		err = yamldoc.Decoder{}.Decode(doc.Root, "", &file)
	} else if len(yamldoc.Items(list)) > 0 {
		err = yamldoc.Decoder{}.Decode(list, "tasks", &file.Tasks)
	}
	if err == nil && len(file.Tasks) == 0 {
		err = usagef("it lists no tasks; write each on a line such as `- task: Round prices half to even`")
	}
	for _, t := range file.Tasks {
		tasks = append(tasks, api.Task{
			ID: t.ID, Task: t.Task, Files: t.Files, Commands: t.Commands, Acceptance: t.Acceptance, After: t.After,
		})
	}
	return file.Goal, tasks, err
}

// taskBoard shows a row for each task, or is nil where the terminal cannot redraw that many.
func taskBoard(tasks []api.Task) func(string) {
	_, height, err := term.GetSize(int(os.Stderr.Fd()))
	canRedraw := cmp.Or(os.Getenv("TERM"), "dumb") != "dumb"
	if len(tasks) == 0 || err != nil || height < len(tasks)+2 || !canRedraw {
		return nil
	}
	var ids []string
	for i, task := range tasks {
		ids = append(ids, cmp.Or(task.ID, strconv.Itoa(i+1)))
	}
	return show.Board(os.Stderr, ids)
}
