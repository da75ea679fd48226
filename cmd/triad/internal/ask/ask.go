// Package ask puts plain questions to a person at a terminal.
package ask

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/term"

	"triad/cmd/triad/internal/show"
)

// ErrStopped says that Ctrl-C, Ctrl-D or a signal ended a command.
var ErrStopped = errors.New("stopped before the end")

const (
	lineWidth = 80
	// mostListed keeps a list on one screen; the rest can still be typed.
	mostListed = 48
)

// Secret reads a line without showing it. It gives the terminal its echo back even on Ctrl-C.
func Secret(in *os.File, out io.Writer, prompt string) (string, error) {
	state, err := term.GetState(int(in.Fd()))
	if err != nil {
		return "", err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	fmt.Fprint(out, prompt+": ")
	defer fmt.Fprintln(out)
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if secret, err := term.ReadPassword(int(in.Fd())); err == nil {
			typed <- string(secret)
		}
	}()
	select {
	case secret, ok := <-typed:
		if ok {
			return secret, nil
		}
	case <-signals:
	}
	return "", errors.Join(ErrStopped, term.Restore(int(in.Fd()), state))
}

// Person answers questions a line at a time.
type Person struct {
	lines *bufio.Scanner
	out   io.Writer
}

// New returns the person who types on in and reads out.
func New(in io.Reader, out io.Writer) *Person { return &Person{bufio.NewScanner(in), out} }

// Line asks until it has an answer. An empty line gives the suggestion, if there is one.
func (p *Person) Line(question, suggestion string) (string, error) {
	if suggestion != "" {
		question += " [" + show.Line(suggestion) + "]"
	}
	for {
		fmt.Fprint(p.out, question+": ")
		if !p.lines.Scan() {
			fmt.Fprintln(p.out)
			return "", ErrStopped
		}
		answer := cmp.Or(strings.TrimSpace(p.lines.Text()), suggestion)
		if answer != "" {
			return answer, nil
		}
	}
}

// Confirm asks a question whose suggested answer is yes.
func (p *Person) Confirm(question string) (bool, error) {
	answer, err := p.Choose(question+" (yes, no)", []string{"yes", "no", "y", "n"}, "yes")
	return strings.HasPrefix(answer, "y"), err
}

// List numbers the options, in as many columns as fit.
func (p *Person) List(title string, options []string) {
	var cells []string
	width := 1
	for i, option := range options[:min(len(options), mostListed)] {
		cells = append(cells, fmt.Sprintf("%3d %s", i+1, show.Line(option)))
		width = max(width, len(cells[i])+2)
	}
	fmt.Fprintf(p.out, "\n%s\n%s", title, show.Table(slices.Collect(slices.Chunk(cells, max(1, lineWidth/width)))))
	if more := len(options) - len(cells); more > 0 {
		fmt.Fprintf(p.out, "    and %d more, which you can give by name\n", more)
	}
}

// Name asks for an option by its number or name, and takes a name that is not listed too.
func (p *Person) Name(question string, options []string, suggestion string) (string, error) {
	for {
		answer, err := p.Line(question, suggestion)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, answer) })
		if i >= 0 {
			return options[i], nil
		}
		number, notNumber := strconv.Atoi(answer)
		if notNumber != nil {
			return answer, nil //nolint:nilerr // an answer need not be one of the choices
		}
		if number >= 1 && number <= len(options) {
			return options[number-1], nil
		}
		fmt.Fprintln(p.out, "No choice has that number.")
	}
}

// Choose is Name for the listed options alone.
func (p *Person) Choose(question string, options []string, suggestion string) (string, error) {
	for {
		answer, err := p.Name(question, options, suggestion)
		if err != nil || slices.Contains(options, answer) {
			return answer, err
		}
		fmt.Fprintln(p.out, "That is not one of the choices.")
	}
}
