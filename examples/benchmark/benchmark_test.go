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
// Each call takes 110 tokens.
func scriptedBenchmark(t *testing.T, script func(prompt string) string) (benchmark, *scripted.Server) {
	needPython(t)
	provider := scripted.Start(func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Text: "```python\n" + script(r.Prompt()) + "```", Usage: &adapters.Usage{Input: 100, Output: 10}}
	})
	t.Cleanup(provider.Close)
	home := t.TempDir()
	config := fmt.Sprintf("endpoints: [{id: local, baseUrl: %s/v1}]\nmodels: [{id: m, endpoint: local, model: m, caps: {tools: false}}]\n", provider.URL)
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	b := benchmark{engine: must(engine.New(engine.Options{Home: home})), workspaces: t.TempDir(), saveIn: t.TempDir(), progress: io.Discard}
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
	if os.Getenv("CI") == "" {
		t.Skip("it is slow; set CI=true to run it")
	}
	t.Parallel()
	tasks := must(builtInTasks())[:4]
	isEven, reverse, factorial, largest := tasks[0], tasks[1], tasks[2], tasks[3]
	b, provider := scriptedBenchmark(t, func(prompt string) string {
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
	// The second round reads the saved trials, and asks nothing.
	for range 2 {
		table := b.table(t, tasks)
		if want := "| 2 of 4 | 2 | 550 | 275 | 5 |"; !strings.Contains(table, want) || len(provider.Requests()) != 5 {
			t.Errorf("want %q after 5 requests, got after %d:\n%s", want, len(provider.Requests()), table)
		}
	}
	for _, request := range provider.Requests() {
		if prompt := request.Prompt(); strings.Contains(prompt, hiddenFile) || strings.Contains(prompt, "largest([])") {
			t.Errorf("a model saw the hidden tests:\n%s", prompt)
		}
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
