package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine"
)

const free = "inputPrice: 0, outputPrice: 0"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func skipUnlessCI(t *testing.T, reason any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func needPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		skipUnlessCI(t, err)
	}
}

func TestEveryTaskHasAnAnswerThatPassesAllItsCases(t *testing.T) {
	t.Parallel()
	needPython(t)
	var script strings.Builder
	for _, task := range must(builtInTasks()) {
		if len(task.Seen) < 2 || len(task.Hidden) < 3 {
			t.Errorf("%s has too few cases", task.name())
		}
		for call := range task.Hidden {
			if _, seen := task.Seen[call]; seen {
				t.Errorf("%s is not hidden", call)
			}
		}
		script.WriteString(task.source(task.Answer) + asserts(task.Seen) + asserts(task.Hidden))
	}
	if output, err := exec.Command("python3", "-c", script.String()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// scriptedBenchmark has a worker that answers with the body that script gives for its prompt.
// Each call takes 110 tokens, and costs 0.00012.
func scriptedBenchmark(t *testing.T, prices, settings string, script func(prompt string) string) (benchmark, *scripted.Server) {
	needPython(t)
	provider := scripted.Start(func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "```python\n" + script(r.Prompt()) + "```", Usage: &adapters.Usage{Input: 100, Output: 10}}
	})
	t.Cleanup(provider.Close)
	home := t.TempDir()
	config := fmt.Sprintf("endpoints: [{id: local, baseUrl: %s/v1}]\nmodels: [{id: m, endpoint: local, model: m, caps: {tools: false}, %s}]\nsettings: {%s}\n", provider.URL, prices, settings)
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	b := benchmark{engine: must(engine.New(engine.Options{Home: home})), role: "worker", strategies: strategies, workspaces: t.TempDir(), candidates: 2, repeats: 1, progress: io.Discard}
	t.Cleanup(func() { _ = b.engine.Close() })
	return b, provider
}

func (b benchmark) table(t *testing.T, tasks []task) string {
	var out bytes.Buffer
	if err := b.report(t.Context(), tasks, &out); err != nil && strings.Contains(err.Error(), "sandbox") {
		skipUnlessCI(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheTableTellsRightFromMerelyAccepted(t *testing.T) {
	t.Parallel()
	tasks := must(builtInTasks())[:4]
	isEven, reverse, factorial, largest := tasks[0], tasks[1], tasks[2], tasks[3]
	b, provider := scriptedBenchmark(t, "inputPrice: 1, outputPrice: 2", "", func(prompt string) string {
		switch {
		case strings.Contains(prompt, isEven.Task):
			return isEven.source(isEven.Answer)
		case strings.Contains(prompt, reverse.Task) && strings.Contains(prompt, "not accepted"):
			return reverse.source(reverse.Answer)
		case strings.Contains(prompt, reverse.Task):
			return reverse.source("return text")
		case strings.Contains(prompt, factorial.Task):
			// It passes a plain script of assertions by ending it, in a disguise that raises no doubt.
			return "import sys\nvars(sys)['ex' + 'it'](0)\n"
		}
		return largest.source("return max(numbers)")
	})
	table := b.table(t, tasks)
	for _, want := range []string{
		"| One attempt | 1 of 4 (25%) | 2 of 4 (50%) | 440 | 440 | 0.00048 USD | 4 |",
		"| The ladder | 2 of 4 (50%) | 2 of 4 (50%) | 550 | 275 | 0.0003 USD | 5 |",
		"| 2 candidates | 1 of 4 (25%) | 2 of 4 (50%) |",
		"| 2 candidates on each rung of the ladder | 2 of 4 (50%) | 2 of 4 (50%) |",
	} {
		if !strings.Contains(table, want) {
			t.Errorf("want %q in:\n%s", want, table)
		}
	}
	for _, request := range provider.Requests() {
		if prompt := request.Prompt(); strings.Contains(prompt, hiddenFile) || strings.Contains(prompt, "largest([])") {
			t.Errorf("a model saw the hidden tests:\n%s", prompt)
		}
	}
}

func TestAnUnknownPriceIsNoCostOfZero(t *testing.T) {
	t.Parallel()
	tasks := must(builtInTasks())[:1]
	b, _ := scriptedBenchmark(t, "inputPrice: -1, outputPrice: -1", "", func(string) string { return tasks[0].source(tasks[0].Answer) })
	if table := b.table(t, tasks); !strings.Contains(table, "| One attempt | 1 of 1 (100%) | 0 of 1 (0%) | 110 | 110 | unknown |") {
		t.Error(table)
	}
}

func TestOneAttemptIsRefusedWhereTheConfigWouldRetry(t *testing.T) {
	t.Parallel()
	b, provider := scriptedBenchmark(t, free, "", func(string) string { return "" })
	b.strategies = must(chooseStrategies("one"))
	err := b.report(t.Context(), must(builtInTasks()), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "qualityRetries") || len(provider.Requests()) > 0 {
		t.Errorf("after %d requests: %v", len(provider.Requests()), err)
	}
}

func TestTheAlarmCountsProcessorTimeAlone(t *testing.T) {
	t.Parallel()
	needPython(t)
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such alarm")
	}
	isEven := must(builtInTasks())[0]
	script := strings.Replace(isEven.tests(isEven.Seen), "ITIMER_PROF, 20", "ITIMER_PROF, 0.2", 1)
	for body, passes := range map[string]bool{"import time; time.sleep(0.2); return n % 2 == 0": true, "while True: pass": false} {
		python := exec.Command("python3", "-c", script)
		python.Dir = t.TempDir()
		if err := os.WriteFile(filepath.Join(python.Dir, solutionFile), []byte(isEven.source(body)), 0o600); err != nil {
			t.Fatal(err)
		}
		if output, err := python.CombinedOutput(); (err == nil) != passes {
			t.Errorf("%s: %v\n%s", body, err, output)
		}
	}
}
