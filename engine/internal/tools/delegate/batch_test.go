package delegate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

var batchSeeds = flag.Int("batch-seeds", 3, "how many random batches to try")

// wordSuite has a test for each word in wanted.txt, which passes if a line of one of the other files is that word.
// One more fails if two words that may not meet are both there.
const wordSuite = `echo "TAP version 13"; n=0; status=0
has() { cat *.words 2>/dev/null | grep -qx "$1"; }
result() { n=$((n+1)); if [ $1 = 0 ]; then echo "ok $n - $2"; else echo "not ok $n - $2"; status=1; fi; }
for word in $(cat wanted.txt); do has $word; result $? "has_$word"; done
! { has oil && has water; }; result $? "no_mixing"
echo "1..$n"; exit $status
`

var jobWords = regexp.MustCompile(`Put (\w+) (?:for (\w+) )?in (\S+words)`)

// wordWorker does a task such as "Put a in x.words" or "Put a for line3 in x.words", on the file as it reads it.
// Told of a test that clashes, it takes its oil or water out again.
func wordWorker(request scripted.Request) scripted.Reply {
	if testkit.Authoring(request) {
		return scripted.Reply{Text: "I write none."}
	}
	job := jobWords.FindStringSubmatch(request.Messages[0].Text)
	word, file := job[1], job[3]
	last := request.Messages[len(request.Messages)-1]
	switch {
	case word == "nothing" || len(last.ToolResults) > 0 && last.ToolResults[0].Name != "read":
		return scripted.Reply{Text: "done"}
	case len(last.ToolResults) == 0:
		return testkit.Use("read", testkit.Args{"path": file})
	case strings.Contains(request.Prompt(), "together with yours"):
		return testkit.Use("write", testkit.Args{"path": file, "content": word + "\n"})
	case job[2] != "":
		return testkit.Use("edit", testkit.Args{"path": file, "old": job[2] + "\n", "new": job[2] + "\n" + word + "\n"})
	}
	extra := map[string]string{"salad": "oil\n", "soup": "water\n"}[word]
	return testkit.Use("write", testkit.Args{"path": file, "content": word + "\n" + extra})
}

func wordProject(t testing.TB, settings string, script func(scripted.Request) scripted.Reply, wanted ...string) *testkit.Kit {
	kit := project(t, team+settings, script)
	kit.Write("test.sh", wordSuite)
	kit.Write("wanted.txt", strings.Join(wanted, "\n")+"\n")
	var lines string
	for i := range 40 {
		lines += fmt.Sprintf("line%dx\n", i)
	}
	kit.Write("shared.words", lines)
	return kit
}

func batchOf(tasks ...api.Task) testkit.Args {
	return testkit.Args{"task": "THE GOAL", "files": "*.words", "commands": "sh test.sh", "tasks": tasks}
}

func put(word, where string, after ...string) api.Task {
	return api.Task{ID: word, Task: "Put " + word + " " + where, After: after}
}

// verdicts gives each task as in "a:true b:null".
func verdicts(result api.DelegateResult) string {
	var words []string
	for _, task := range result.Tasks {
		verdict := "null"
		if task.Accepted != nil {
			verdict = fmt.Sprint(*task.Accepted)
		}
		words = append(words, task.ID+":"+verdict)
	}
	return strings.Join(words, " ")
}

func expectTasks(kit *testkit.Kit, result api.DelegateResult, want string, applied bool) {
	kit.Helper()
	if verdicts(result) != want || result.Changes.Applied != applied {
		kit.Fatalf("want %s, applied %t; got %s, %t: %+v %+v %+v", want, applied, verdicts(result), result.Changes.Applied, result.Tasks, result.Proof, result.Error)
	}
}

func TestABatchJoinsItsTasksAndMendsTheirClashes(t *testing.T) {
	t.Parallel()
	kit := wordProject(t, "", wordWorker, "a", "b", "c", "d", "salad", "soup")
	original := kit.Read("shared.words")
	result := testkit.Result[api.DelegateResult](kit, "team_delegate", batchOf(
		put("d", "for a in shared.words", "a"), put("a", "for line1x in shared.words"), put("b", "for line30x in shared.words"),
		put("c", "for line30x in shared.words"), put("salad", "in salad.words"), put("soup", "in soup.words")))
	expectTasks(kit, result, "d:true a:true b:true c:true salad:true soup:true", true)
	kit.Contains(kit.Read("shared.words"), "line1x\na\nd\nline2x", "line30x\nc\nb\nline31x")
	if kit.Read("soup.words") != "soup\n" || !*result.Accepted || result.Changes.Diff != "" || len(result.Proof.Fixed) != 6 || result.Proof.Level != "tests" {
		t.Errorf("want the soup redone, and six tests mended with no diff shown; got %+v with %+v", result, result.Proof)
	}
	for _, request := range kit.Asked("cheap") {
		if brief := request.Messages[0].Text; !strings.Contains(brief, "THE GOAL") || len(jobWords.FindAllString(brief, -1)) != 1 {
			t.Fatalf("want each worker told the goal and its own task alone, got:\n%s", brief)
		}
	}
	kit.Call("tri_job", api.JobArgs{Action: "undo", RunID: result.RunID})
	if kit.Read("shared.words") != original {
		t.Error("want the batch undone by its own runId")
	}
}

func TestAFailedTaskHoldsBackOnlyThoseThatNeedIt(t *testing.T) {
	t.Parallel()
	kit := wordProject(t, "", wordWorker, "a", "nothing")
	tasks := []api.Task{put("a", "in a.words"), put("nothing", "in b.words"), put("c", "in c.words", "nothing")}
	// The failed task's test is among the commands of the other, which must then wait for the caller.
	kept := testkit.Result[api.DelegateResult](kit, "team_delegate", batchOf(tasks...))
	expectTasks(kit, kept, "a:null nothing:false c:null", false)
	if kept.Next == nil || fmt.Sprint(kept.Proof.StillFailing) != "[has_nothing]" || kept.Tasks[2].RunID != "" {
		t.Errorf("want a next call, the failing test named, and c not started; got %+v", kept)
	}
	tasks[0].Commands = api.List{"grep -qs a a.words"}
	expectTasks(kit, testkit.Result[api.DelegateResult](kit, "team_delegate", batchOf(tasks...)), "a:true nothing:false c:null", true)
}

func TestABadBatchIsRefusedBeforeAnySpend(t *testing.T) {
	t.Parallel()
	kit := wordProject(t, "", wordWorker)
	for want, tasks := range map[string][]api.Task{
		"duplicate": {put("a", "x"), put("A", "y")},
		"no task's": {put("a", "x", "b")},
		"circular":  {put("a", "x", "b"), put("b", "y", "a")},
		"32":        slices.Repeat([]api.Task{{Task: "x"}}, 33),
		"tasks[1]":  {put("a", "x"), {Task: "y", Files: api.List{"../outside"}}},
	} {
		kit.Refused("team_delegate", batchOf(tasks...), want)
	}
}

// clashingTasks share one file. Some cannot be done, and some start from another.
func clashingTasks(r *rand.Rand) []api.Task {
	var tasks []api.Task
	for i := range 4 {
		task := put(fmt.Sprint("w", i), fmt.Sprintf("for line%dx in shared.words", 10*r.IntN(3)))
		if r.IntN(4) == 0 {
			task.Task = "Put nothing in shared.words"
		}
		if i > 0 && r.IntN(3) == 0 {
			task.After = api.List{tasks[r.IntN(i)].ID}
		}
		task.Commands = api.List{"grep -qx " + task.ID + " shared.words"}
		tasks = append(tasks, task)
	}
	return tasks
}

// Tasks finish in any order and clash, the server is stopped, and the user edits the file that they share.
func TestABatchEndsWithExactlyItsAcceptedTasks(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for seed := range uint64(*batchSeeds) {
		r := rand.New(rand.NewPCG(seed, 26))
		tasks := clashingTasks(r)
		var mu sync.Mutex
		var kit *testkit.Kit
		editAt, stopAt, asked := r.IntN(8), r.IntN(10), 0
		stop := make(chan struct{})
		kit = wordProject(t, "", func(request scripted.Request) scripted.Reply {
			mu.Lock()
			defer mu.Unlock()
			if asked == editAt {
				kit.Write("shared.words", strings.Replace(kit.Read("shared.words"), "line35x\n", "line35x\nTHE USERS LINE\n", 1))
			}
			if asked == stopAt {
				close(stop)
			}
			asked++
			reply := wordWorker(request)
			reply.Delay = time.Duration(r.IntN(30)) * time.Millisecond
			return reply
		})
		args := batchOf(tasks...)
		args["operationId"] = "batch"
		first, ended := kit.Engine, make(chan struct{})
		var stopper sync.WaitGroup
		stopper.Go(func() {
			select {
			case <-stop:
				_ = first.Close()
			case <-ended:
			}
		})
		result := testkit.Result[api.DelegateResult](kit, "team_delegate", args)
		close(ended)
		stopper.Wait()
		kit.Engine = kit.Another()
		if result.Status != api.StatusDone {
			result = testkit.Result[api.DelegateResult](kit, "tri_job", api.JobArgs{Action: "resume", RunID: result.RunID})
		}
		text := kit.Read("shared.words")
		for i, task := range result.Tasks {
			isAccepted := task.Accepted != nil && *task.Accepted
			canBe := !strings.Contains(tasks[i].Task, "nothing") && (tasks[i].After == nil || strings.Contains(text, tasks[i].After[0]+"\n"))
			if isAccepted != canBe || isAccepted != (strings.Count(text, task.ID+"\n") == 1) {
				t.Errorf("seed %d: want %s accepted and in the file: %t; got %+v, %+v and:\n%s", seed, task.ID, canBe, result.Tasks, result.Error, text)
			}
		}
		if len(result.Tasks) != len(tasks) || asked > editAt && !strings.Contains(text, "THE USERS LINE") {
			t.Errorf("seed %d: want every task and the user's line, got %+v and:\n%s", seed, result, text)
		}
	}
}

// BenchmarkBatch gives tasks that do not clash three turns of a second each, on a suite of two seconds.
func BenchmarkBatch(b *testing.B) {
	const suite = 2 * time.Second
	measure := func(count int) (took time.Duration, cost float64, bytes int) {
		var tasks []api.Task
		var words []string
		for i := range count {
			words = append(words, fmt.Sprint("w", i))
			tasks = append(tasks, put(words[i], "in "+words[i]+".words"))
		}
		kit := wordProject(b, "settings: {maxParallel: 8, runBudget: 0}", func(request scripted.Request) scripted.Reply {
			reply := wordWorker(request)
			reply.Delay = time.Second
			return reply
		}, words...)
		args := batchOf(tasks...)
		if count == 1 {
			args["task"], args["tasks"] = tasks[0].Task, nil
		}
		args["commands"] = "sleep 2; sh test.sh"
		began := time.Now()
		reply := kit.Call("team_delegate", args)
		result := testkit.Decode[api.DelegateResult](kit, reply)
		if result.Accepted == nil || !*result.Accepted {
			b.Fatalf("want it accepted, got %s", reply.Text)
		}
		cost, _ = result.Cost.Amount.Float64()
		return time.Since(began), cost, len(reply.Text)
	}
	for b.Loop() {
		one, _, _ := measure(1)
		eight, costOfEight, bytesOfEight := measure(8)
		took, cost, bytes := measure(32)
		b.ReportMetric(float64(eight)/float64(one+2*suite), "x-one-and-two-suites")
		b.ReportMetric(cost/costOfEight, "x-cost-32-to-8")
		b.ReportMetric(float64(took)/float64(eight), "x-time-32-to-8")
		b.ReportMetric(float64(bytesOfEight), "B-8")
		b.ReportMetric(float64(bytes), "B-32")
	}
}
