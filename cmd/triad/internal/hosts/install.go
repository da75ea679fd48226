package hosts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode"
)

// commandTimeout ends a host's command that waits for something that will not come.
const commandTimeout = time.Minute

// Options say what to register, and where.
type Options struct {
	// Host is one of Names, and Binary the path of the triad program.
	Host, Binary string
	// TriadHome is set only when it is not the default. The host passes it on to the server.
	TriadHome string
	// Print shows the settings and changes nothing.
	Print bool
	Out   io.Writer
}

// Install registers triad in a host. When it cannot, it prints the settings to add by hand and returns why.
func Install(ctx context.Context, options Options) error {
	job, err := prepare(options)
	if err != nil {
		return err
	}
	if strings.Contains(filepath.ToSlash(job.Binary), "/go-build") {
		defer fmt.Fprintln(job.Out, "This triad was built by `go run`, and Go will delete it. "+
			"Run `go install ./cmd/triad`, then `triad install` again.")
	}
	if options.Print {
		return job.print()
	}
	if err := job.register(ctx); err != nil {
		return errors.Join(fmt.Errorf("triad was not registered in %s: %w", job.path, err), job.print())
	}
	fmt.Fprintln(job.Out, job.advice)
	return nil
}

type installation struct {
	Options
	host
	path string
}

func prepare(options Options) (installation, error) {
	h, ok := lookup(options.Host)
	if !ok {
		return installation{}, fmt.Errorf("unknown host %q; choose one of %s",
			options.Host, strings.Join(Names(), ", "))
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return installation{}, fmt.Errorf("cannot find the settings of %s: %w", h.title, err)
	}
	job := installation{options, h, h.file(home)}
	// The host starts the server in another folder.
	for _, path := range []*string{&job.path, &job.Binary, &job.TriadHome} {
		if *path == "" {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return installation{}, err
		}
	}
	return job, nil
}

func (job installation) print() error {
	snippet, err := job.format.set("", job.changes(nil, job.Binary, job.TriadHome))
	if err != nil {
		return err
	}
	fmt.Fprintf(job.Out, "For %s, merge this into %s:\n\n%s\n", job.title, job.path, snippet)
	if job.add != nil {
		fmt.Fprintf(job.Out, "Or run:\n\n%s\n\n", shellLine(job.ownCommand()))
	}
	fmt.Fprintln(job.Out, job.advice)
	return nil
}

func (job installation) register(ctx context.Context) error {
	file, current, err := job.load()
	if err != nil {
		return err
	}
	if kept, _ := valueAt(current, job.envField, homeVariable).(string); kept != "" && job.TriadHome == "" {
		defer fmt.Fprintf(job.Out, "The entry keeps %s=%s. Set it for `triad key` too, or remove it from the entry.\n",
			homeVariable, kept)
	}
	changes := job.changes(current, job.Binary, job.TriadHome)
	if len(changes) == 0 {
		fmt.Fprintf(job.Out, "triad is already registered for %s in %s.\n", job.title, job.path)
		return nil
	}
	// A host's own command refuses an entry that exists, or drops what the user added to it.
	if current == nil && job.hasCommand() {
		err = job.addByCommand(ctx, file)
	} else {
		err = job.merge(file, changes)
	}
	if err == nil {
		fmt.Fprintf(job.Out, "Registered triad for %s in %s. Restart the host to load it.\n", job.title, job.path)
	}
	return err
}

func (job installation) load() (settingsFile, entry, error) {
	file, err := readSettings(job.path)
	if err != nil {
		return file, nil, err
	}
	current, err := job.format.read(file.text)
	if err != nil {
		return file, nil, fmt.Errorf("the file cannot be parsed, so it was left alone; "+
			"mend it and run this again: %w", err)
	}
	return file, current, nil
}

func (job installation) merge(file settingsFile, changes []field) error {
	text, err := job.format.set(file.text, changes)
	if err == nil {
		err = job.confirm(job.format.read(text))
	}
	if err != nil {
		return fmt.Errorf("the file's layout allows no safe edit, so it was left alone; "+
			"add the settings by hand: %w", err)
	}
	if err := job.backUp(file); err != nil {
		return err
	}
	return file.write(text)
}

// confirm checks an entry as it reads after an edit.
func (job installation) confirm(edited entry, err error) error {
	if err != nil {
		return err
	}
	if left := job.changes(edited, job.Binary, job.TriadHome); len(left) > 0 {
		return fmt.Errorf("%s did not take its value", strings.Join(left[0].path, "."))
	}
	return nil
}

func (job installation) backUp(file settingsFile) error {
	backup, err := file.backUp()
	if backup != "" {
		fmt.Fprintf(job.Out, "Saved a backup as %s.\n", backup)
	}
	return err
}

func (job installation) ownCommand() []string {
	return job.add(launch{job.Binary, job.arguments(nil), job.TriadHome})
}

func (job installation) hasCommand() bool {
	if job.add == nil {
		return false
	}
	program := job.ownCommand()[0]
	_, err := exec.LookPath(program)
	if err != nil {
		fmt.Fprintf(job.Out, "`%s` is not on PATH, so triad edits its settings itself.\n", program)
	}
	return err == nil
}

func (job installation) addByCommand(ctx context.Context, file settingsFile) error {
	// Codex refuses a CODEX_HOME that does not exist.
	if err := errors.Join(os.MkdirAll(filepath.Dir(job.path), 0o700), job.backUp(file)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	words := job.ownCommand()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("`%s` failed (%w): %s", shellLine(words), err, strings.TrimSpace(string(output)))
	}
	fmt.Fprintf(job.Out, "Ran %s\n", shellLine(words))
	file, added, err := job.load()
	// The host's command has no flag for the variables to hand on.
	if forwarding := job.forwarding(added); err == nil && added != nil && forwarding != nil {
		return job.merge(file, forwarding)
	}
	if err := job.confirm(added, err); err != nil {
		return fmt.Errorf("after `%s mcp add`, %w; look at `%[1]s mcp list`", words[0], err)
	}
	return nil
}

// shellLine shows a command as it can be pasted into a POSIX shell or, on Windows, PowerShell.
func shellLine(words []string) string {
	quote := `'\''`
	if runtime.GOOS == "windows" {
		quote = `''`
	}
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=", r)
	}
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = word
		if strings.ContainsFunc(word, special) {
			shown[i] = "'" + strings.ReplaceAll(word, "'", quote) + "'"
		}
	}
	return strings.Join(shown, " ")
}
