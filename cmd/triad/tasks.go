package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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

// tasksFile is a list of tasks with their common goal and defaults, as team_delegate takes them.
type tasksFile struct {
	Goal       string       `yaml:"task" alias:"goal"`
	Files      []string     `yaml:"files" alias:"file"`
	Commands   []string     `yaml:"commands" alias:"command"`
	Acceptance string       `yaml:"acceptance"`
	Tasks      []listedTask `yaml:"tasks"`
}

// addTo lets the flags take the place of the file's defaults.
func (f tasksFile) addTo(args *api.DelegateArgs) {
	args.Task, args.Acceptance = f.Goal, f.Acceptance
	if len(args.Files) == 0 {
		args.Files = f.Files
	}
	if len(args.Commands) == 0 {
		args.Commands = f.Commands
	}
	for _, t := range f.Tasks {
		args.Tasks = append(args.Tasks, api.Task{
			ID: t.ID, Task: t.Task, Files: t.Files, Commands: t.Commands, Acceptance: t.Acceptance, After: t.After,
		})
	}
}

func readTasks(name string, args *api.DelegateArgs) (err error) {
	in := os.Stdin
	if name != "-" {
		in, err = os.Open(name)
		if err != nil {
			return usagef("cannot read the tasks: %w", err)
		}
		defer in.Close()
	}
	text, err := readText(in, name, configLimit)
	if err != nil {
		return err
	}
	file, err := parseTasks(text)
	if err != nil {
		return usagef("%s: %w\nWrite each task on a line of its own, in quotes if it has punctuation: %s",
			name, err, `- "Fix #12: round half to even"`)
	}
	file.addTo(args)
	return nil
}

// parseTasks takes a list of tasks, or a mapping with that list under `tasks`.
func parseTasks(text string) (file tasksFile, err error) {
	doc, err := yamldoc.ParseAny([]byte(text))
	if err != nil {
		return file, err
	}
	file.Goal = noGoal
	list := doc.Root
	if yamldoc.IsMapping(list) {
		list = yamldoc.Get(list, "tasks")
	}
	for _, item := range yamldoc.Items(list) {
		if err := checkWhole(cmp.Or(yamldoc.Get(item, "task"), item)); err != nil {
			return file, err
		}
		if task := yamldoc.Text(item); task != "" { // a task may be just its text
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
		err = errors.New("it lists no tasks")
	}
	return file, err
}

// checkWhole refuses a task without quotes from which YAML has silently taken words, as in `Fix issue #12`.
func checkWhole(task *yamldoc.Node) error {
	lost := ""
	switch {
	case task.Kind != yaml.ScalarNode || task.Style&^yaml.TaggedStyle != 0:
	case task.Anchor != "":
		lost = "&" + task.Anchor
	case !strings.HasPrefix(task.Tag, "!!"):
		lost = task.Tag
	case !strings.HasPrefix(task.LineComment, "# "):
		lost = task.LineComment
	}
	if lost == "" {
		return nil
	}
	return fmt.Errorf("line %d: YAML takes %.40q for no part of the task", task.Line, lost)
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
