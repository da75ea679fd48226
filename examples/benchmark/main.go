// Command benchmark measures how often team_delegate is truly right on your own config, and at what cost.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"triad/engine"
)

type options struct {
	role, file, strategy, save, table string
	candidates, repeats, count        int
	keep                              bool
}

func main() {
	var o options
	flag.StringVar(&o.role, "role", "worker", "the role whose models are measured")
	flag.StringVar(&o.file, "file", "", "a JSON Lines file of tasks, in place of the built-in ones")
	flag.StringVar(&o.strategy, "strategy", "all", "one, ladder, candidates, candidates-ladder or all")
	flag.StringVar(&o.save, "save", "", "save each trial in this folder, and skip those that it holds")
	flag.StringVar(&o.table, "table", "", "only print the table of the trials saved in this folder")
	flag.IntVar(&o.candidates, "candidates", 4, "workers side by side, from 2 to 8")
	flag.IntVar(&o.repeats, "repeat", 1, "how often each task is run")
	flag.IntVar(&o.count, "tasks", 0, "run only the first this many tasks (default all)")
	flag.BoolVar(&o.keep, "keep", false, "keep the workspaces, and say where they are")
	flag.Parse()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func (o options) run() error {
	if o.candidates < 2 || o.candidates > 8 || o.repeats < 1 || flag.NArg() > 0 {
		return errors.New("give only flags: -candidates from 2 to 8, and -repeat of 1 or more")
	}
	if o.table != "" {
		return printSaved(os.Stdout, o.table)
	}
	tasks, err := o.tasks()
	if err != nil {
		return err
	}
	b := benchmark{role: o.role, saveIn: o.save, candidates: o.candidates, repeats: o.repeats, progress: os.Stderr}
	if b.strategies, err = chooseStrategies(o.strategy); err != nil {
		return err
	}
	if b.engine, err = engine.New(engine.Options{}); err != nil {
		return err
	}
	defer b.engine.Close()
	if b.workspaces, err = os.MkdirTemp("", "triad-benchmark-"); err != nil {
		return err
	}
	if o.keep {
		fmt.Fprintln(b.progress, "The workspaces are in", b.workspaces)
	} else {
		defer os.RemoveAll(b.workspaces)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return b.report(ctx, tasks, os.Stdout)
}

func (o options) tasks() ([]task, error) {
	tasks, err := loadTasks(o.file)
	if err != nil || o.count == 0 {
		return tasks, err
	}
	if o.count < 0 || o.count > len(tasks) {
		return nil, fmt.Errorf("give -tasks from 1 to %d", len(tasks))
	}
	return tasks[:o.count], nil
}

func printSaved(out io.Writer, folder string) error {
	trials, err := readTrials(folder)
	if err != nil {
		return err
	}
	if len(trials) == 0 {
		return fmt.Errorf("no trial is saved in %s yet", folder)
	}
	printTable(out, trials)
	return nil
}
