package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStoppedRunGoesOnFromItsSavedTrials(t *testing.T) {
	t.Parallel()
	tasks := must(builtInTasks())[1:4]
	reverse, factorial, largest := tasks[0], tasks[1], tasks[2]
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	b, provider := scriptedBenchmark(t, free, "qualityRetries: 0", func(prompt string) string {
		switch {
		case strings.Contains(prompt, reverse.Task):
			return reverse.source("return text")
		case strings.Contains(prompt, factorial.Task):
			return factorial.source(factorial.Answer)
		}
		stop()
		return largest.source("return max(numbers)")
	})
	b.strategies, b.saveIn = must(chooseStrategies("one")), filepath.Join(t.TempDir(), "new")
	b.table(t, tasks[:1])
	if err := b.report(ctx, tasks, io.Discard); err == nil || len(must(readTrials(b.saveIn))) != 2 {
		t.Fatalf("the run did not stop at its third task: %v", err)
	}
	b.workspaces = t.TempDir()
	table := b.table(t, tasks)
	if !strings.Contains(table, "| One attempt | 1 of 3 (33%) | 1 of 3 (33%) | 330 |") || strings.Contains(table, "ladder") {
		t.Error(table)
	}
	if got := len(provider.Requests()); got != 4 {
		t.Errorf("%d requests; want one for each task, and the one that was stopped", got)
	}
	var saved strings.Builder
	if err := printSaved(&saved, b.saveIn); err != nil || saved.String() != table {
		t.Errorf("%v\n%s", err, &saved)
	}

	wrong := must(readTrial(filepath.Join(b.saveIn, "largest.one.1.json")))
	if !wrong.Accepted || wrong.Right || wrong.Requests != 1 || wrong.Seconds <= 0 ||
		!strings.Contains(wrong.Patch, "+    return max(numbers)") || wrong.Solution != largest.source("return max(numbers)") ||
		wrong.Files[solutionFile] != largest.stub() || wrong.Files[seenFile] != largest.tests(largest.Seen) {
		t.Errorf("%+v", wrong)
	}
}

func TestAFolderOfOtherTrialsIsRefused(t *testing.T) {
	t.Parallel()
	tasks := must(builtInTasks())[:1]
	for want, change := range map[string]func(*trial){
		"the worker":      func(saved *trial) { saved.Worker.Model = "other" },
		"8 candidates":    func(saved *trial) { saved.Candidates = 8 },
		"another version": func(saved *trial) { saved.TaskDigest = "other" },
		"newer benchmark": func(saved *trial) { saved.Version++ },
		"not a saved":     func(saved *trial) { saved.Version = 0 },
	} {
		b := benchmark{saveIn: t.TempDir(), candidates: 2}
		saved := trial{Version: trialVersion, TaskID: tasks[0].id(), TaskDigest: tasks[0].digest()}
		change(&saved)
		if err := saveTrial(filepath.Join(b.saveIn, "saved.json"), saved); err != nil {
			t.Fatal(err)
		}
		if _, err := b.savedTrials(tasks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAHalfWrittenTrialIsNoTrial(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.one.1.json.partial"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := printSaved(io.Discard, folder); err == nil || !strings.Contains(err.Error(), "no trial is saved") {
		t.Error(err)
	}
}
