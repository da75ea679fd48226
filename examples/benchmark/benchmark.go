package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"triad/engine"
)

type benchmark struct {
	engine     *engine.Engine
	role       string
	strategies []strategy
	// saveIn is empty when trials are not saved.
	workspaces, saveIn  string
	candidates, repeats int
	progress            io.Writer

	worker worker
	// finished holds the trials of this run and those that earlier ones saved.
	finished map[trialKey]trial
}

type trialKey struct {
	taskID, strategy string
	round            int
}

// report prints the table even after an error, for the tasks that were finished and paid for.
func (b benchmark) report(ctx context.Context, tasks []task, out io.Writer) (err error) {
	if b.worker, err = findWorker(ctx, b.engine, b.role); err != nil {
		return err
	}
	if err := b.worker.checkRungs(b.strategies); err != nil {
		return err
	}
	if b.finished, err = b.savedTrials(tasks); err != nil {
		return err
	}
	var trials []trial
	for i := range b.repeats * len(tasks) {
		task, round := tasks[i%len(tasks)], i/len(tasks)+1
		if err = b.measure(ctx, task, round); err != nil {
			err = fmt.Errorf("%s: %w", task.id(), err)
			break
		}
		for _, s := range b.strategies {
			trials = append(trials, b.finished[trialKey{task.id(), s.name, round}])
		}
	}
	if len(trials) > 0 {
		printTable(out, trials)
	}
	return err
}

// savedTrials refuses a folder of another experiment, whose trials would pass for this one's.
func (b benchmark) savedTrials(tasks []task) (map[trialKey]trial, error) {
	finished := map[trialKey]trial{}
	if b.saveIn == "" {
		return finished, nil
	}
	if err := os.MkdirAll(b.saveIn, 0o700); err != nil {
		return nil, err
	}
	saved, err := readTrials(b.saveIn)
	digests := map[string]string{}
	for _, task := range tasks {
		digests[task.id()] = task.digest()
	}
	for _, t := range saved {
		var other string
		switch digest, listed := digests[t.TaskID]; {
		case t.Worker != b.worker:
			other = fmt.Sprintf("the worker %+v, and this run has %+v", t.Worker, b.worker)
		case t.Candidates > 1 && t.Candidates != b.candidates:
			other = fmt.Sprintf("%d candidates", t.Candidates)
		case listed && t.TaskDigest != digest:
			other = fmt.Sprintf("another version of the task %q", t.TaskID)
		}
		if other != "" {
			return nil, fmt.Errorf("%s holds trials of %s; give -save another folder", b.saveIn, other)
		}
		finished[trialKey{t.TaskID, t.Strategy, t.Round}] = t
	}
	return finished, err
}

// measure runs the trials that a task still lacks. Strategies with as many candidates share one call.
func (b benchmark) measure(ctx context.Context, task task, round int) error {
	for _, candidates := range []int{1, b.candidates} {
		missing := b.missing(task, round, candidates > 1)
		if len(missing) == 0 {
			continue
		}
		workspace := filepath.Join(b.workspaces, fmt.Sprintf("%s-round%d-candidates%d", task.fileName(), round, candidates))
		first, ladder, err := delegation{task, b.engine, workspace, candidates}.run(ctx, b.role)
		if err != nil {
			return err
		}
		for _, s := range missing {
			t := trial{
				Version: trialVersion, TaskID: task.id(), TaskDigest: task.digest(), Round: round,
				Strategy: s.name, Candidates: candidates, Worker: b.worker, outcome: first,
				Task: task.brief(), Command: seenCommand, Files: map[string]string{solutionFile: task.stub(), seenFile: task.tests(task.Seen)},
			}
			if s.climbs {
				t.outcome = ladder
			}
			if err := b.finish(task, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b benchmark) missing(task task, round int, races bool) (missing []strategy) {
	for _, s := range b.strategies {
		if _, done := b.finished[trialKey{task.id(), s.name, round}]; !done && s.races == races {
			missing = append(missing, s)
		}
	}
	return missing
}

func (b benchmark) finish(task task, t trial) error {
	b.finished[trialKey{t.TaskID, t.Strategy, t.Round}] = t
	fmt.Fprintf(b.progress, "%q, %s: %s in %.0f s\n", t.TaskID, t.Strategy, t.verdict(), t.Seconds)
	if b.saveIn == "" {
		return nil
	}
	return saveTrial(filepath.Join(b.saveIn, fmt.Sprintf("%s.%s.%d.json", task.fileName(), t.Strategy, t.Round)), t)
}
