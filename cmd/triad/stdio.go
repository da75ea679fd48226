package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	switch {
	case next == nil || next.Arguments.Action == "wait":
	case next.FollowUp != nil:
		note("Next: %s", followUpCommand(next))
	default:
		note("Next: triad runs %s %s", next.Arguments.Action, next.Arguments.RunID)
	}
}

// The most that is read, in MiB.
const (
	messageLimit = 16
	textLimit    = 4
	configLimit  = 1
)

// readText reads what a person saved or piped, with or without a byte-order mark, and stops at the limit.
func readText(in io.Reader, what string, limitMiB int) (string, error) {
	limit := limitMiB << 20
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	switch {
	case err != nil:
		return "", usagef("cannot read %s: %w", what, err)
	case len(data) > limit:
		return "", usagef("%s is past the limit of %d MiB; send less", what, limitMiB)
	case !utf8.Valid(data):
		return "", usagef("%s is not UTF-8 text; save it as UTF-8", what)
	}
	return string(data), nil
}

// textOrStdin returns an argument, or stdin when the argument is "-".
func textOrStdin(argument, what string, limitMiB int) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	if isTerminal(os.Stdin) {
		note("Type %s, then Ctrl-D on a line of its own.", what)
	}
	return readText(os.Stdin, what, limitMiB)
}
