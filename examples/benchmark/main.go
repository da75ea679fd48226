// Command benchmark measures how often team_delegate is truly right on your own config, and at what cost.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"triad/engine"
)

type benchmark struct {
	engine              *engine.Engine
	role, folder        string
	candidates, repeats int
	progress            io.Writer
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run() error {
	tasks, err := loadTasks()
	if err != nil {
		return err
	}
	b := benchmark{progress: os.Stderr}
	flag.StringVar(&b.role, "role", "worker", "the role whose models are measured")
	flag.IntVar(&b.candidates, "candidates", 4, "workers side by side, from 2 to 8")
	flag.IntVar(&b.repeats, "repeat", 1, "how often each task is run")
	count := flag.Int("tasks", len(tasks), "run only this many tasks, easiest first")
	keep := flag.Bool("keep", false, "keep the workspaces, and say where they are")
	flag.Parse()
	if b.candidates < 2 || b.candidates > 8 || b.repeats < 1 || *count < 1 || *count > len(tasks) || flag.NArg() > 0 {
		return fmt.Errorf("give only flags: -candidates from 2 to 8, -tasks from 1 to %d, and -repeat of 1 or more", len(tasks))
	}
	if b.engine, err = engine.New(engine.Options{}); err != nil {
		return err
	}
	defer b.engine.Close()
	if b.folder, err = os.MkdirTemp("", "triad-benchmark-"); err != nil {
		return err
	}
	if *keep {
		fmt.Fprintln(b.progress, "The workspaces are in", b.folder)
	} else {
		defer os.RemoveAll(b.folder)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return b.report(ctx, tasks[:*count], os.Stdout)
}

// report prints the table even after an error, for the tasks that were finished and paid for.
func (b benchmark) report(ctx context.Context, tasks []task, out io.Writer) error {
	several := fmt.Sprintf("%d candidates", b.candidates)
	rows := []row{{strategy: "One attempt"}, {strategy: "The ladder"}, {strategy: several}, {strategy: several + " on each rung of the ladder"}}
	for i := range b.repeats * len(tasks) {
		task := tasks[i%len(tasks)]
		outcomes, err := b.measure(ctx, task, i/len(tasks)+1)
		if err != nil {
			if i > 0 {
				printTable(out, rows)
			}
			return fmt.Errorf("%s: %w", task.name(), err)
		}
		fmt.Fprintf(b.progress, "%s: %s | %s | %s | %s\n", task.name(), outcomes[0], outcomes[1], outcomes[2], outcomes[3])
		for strategy, outcome := range outcomes {
			rows[strategy].add(outcome)
		}
	}
	printTable(out, rows)
	return nil
}

// measure returns a task's outcomes in the order of the table's rows.
func (b benchmark) measure(ctx context.Context, task task, round int) (outcomes []outcome, _ error) {
	for _, candidates := range []int{1, b.candidates} {
		workspace := filepath.Join(b.folder, fmt.Sprintf("%s-round%d-candidates%d", task.name(), round, candidates))
		first, ladder, err := trial{task, b.engine, workspace, candidates}.run(ctx, b.role)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, first, ladder)
	}
	return outcomes, nil
}
