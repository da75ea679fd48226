package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// print writes a command's result: value with --json, else text.
func (a *app) print(value any, text string) error {
	if a.json {
		return show.JSON(os.Stdout, value)
	}
	return write(text)
}

// write makes piped text safe too, since tee, head and CI logs pass it on to a terminal.
func write(text string) error {
	_, err := fmt.Println(strings.TrimSuffix(show.Safe(text), "\n"))
	return err
}

// note speaks to the person on stderr, beside the result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, show.Safe(fmt.Sprintf(format, args...)))
}

// printReply prints a tool's reply, and takes its exit status.
func (a *app) printReply(reply engine.Reply) error {
	if err := refusalOf(reply); err != nil {
		return err
	}
	a.exit = reply.Exit
	if a.json {
		return show.JSON(os.Stdout, reply.Structured)
	}
	defer noteNext(decode[api.RunInfo](reply).Next)
	return write(reply.Text)
}

// noteNext gives a result's next call as a command.
func noteNext(next *api.Next) {
	if next != nil && next.Arguments.Action != "wait" {
		note("Next: triad runs %s %s", next.Arguments.Action, next.Arguments.RunID)
	}
}
