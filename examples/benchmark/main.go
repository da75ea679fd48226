// Command benchmark gives small Python tasks to team_delegate on your own config, and checks what comes
// back accepted against tests that no model saw. It suits models too small for `triad bench`.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"triad/engine"
	"triad/internal/atomicfile"
)

func main() {
	file := flag.String("file", "", "a JSON Lines file of tasks, in place of the built-in ones")
	save := flag.String("save", "", "save each trial in this folder, and skip those that it holds")
	count := flag.Int("tasks", 0, "run only the first this many tasks (default all)")
	flag.Parse()
	if err := run(*file, *save, *count); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(file, save string, count int) error {
	tasks, err := loadTasks(file)
	if err != nil {
		return err
	}
	if count < 0 || count > len(tasks) || flag.NArg() > 0 {
		return fmt.Errorf("give only flags, and -tasks from 1 to %d", len(tasks))
	}
	if count > 0 {
		tasks = tasks[:count]
	}
	b := benchmark{saveIn: save, progress: os.Stderr}
	b.engine, err = engine.New(engine.Options{})
	if err != nil {
		return err
	}
	defer b.engine.Close()
	b.workspaces, err = os.MkdirTemp("", "triad-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.workspaces)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return b.report(ctx, tasks, os.Stdout)
}

type benchmark struct {
	engine *engine.Engine
	// saveIn is empty when trials are not saved.
	workspaces, saveIn string
	progress           io.Writer
}

// report prints the table even after an error, for the tasks that were finished and paid for.
func (b benchmark) report(ctx context.Context, tasks []task, out io.Writer) error {
	var trials []trial
	defer func() { printTable(out, trials) }()
	for _, task := range tasks {
		t, err := b.savedOrNew(ctx, task)
		if err != nil {
			return fmt.Errorf("%s: %w", task.id(), err)
		}
		fmt.Fprintf(b.progress, "%q: accepted %t, right %t\n", task.id(), t.Accepted, t.Right)
		trials = append(trials, t)
	}
	return nil
}

func (b benchmark) savedOrNew(ctx context.Context, task task) (t trial, _ error) {
	d := delegation{task, b.engine, filepath.Join(b.workspaces, task.fileName())}
	if b.saveIn == "" {
		return d.run(ctx)
	}
	path := filepath.Join(b.saveIn, task.fileName()+".one.1.json")
	saved, err := os.ReadFile(path)
	if err == nil && (json.Unmarshal(saved, &t) != nil || t.TaskDigest != task.digest()) {
		err = fmt.Errorf("%s is no trial of this version of the task; give -save another folder", path)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	if err := os.MkdirAll(b.saveIn, 0o700); err != nil {
		return t, err
	}
	t, err = d.run(ctx)
	if err != nil {
		return t, err
	}
	saved, _ = json.MarshalIndent(t, "", "  ") // it holds only plain data
	return t, atomicfile.WriteUnsynced(path, saved, 0o600)
}

func printTable(out io.Writer, trials []trial) {
	var right, wrong, requests, tokens int64
	for _, t := range trials {
		if t.Right {
			right++
		} else if t.Accepted {
			wrong++
		}
		requests += t.Requests
		tokens += t.Tokens
	}
	perRight := "none right"
	if right > 0 {
		perRight = fmt.Sprint(tokens / right)
	}
	fmt.Fprintln(out, "| Truly right | Accepted but wrong | Tokens | Tokens per right result | Requests "+
		"|\n|---|---|---|---|---|")
	fmt.Fprintf(out, "| %d of %d | %d | %d | %s | %d |\n", right, len(trials), wrong, tokens, perRight, requests)
}
