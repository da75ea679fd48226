package change_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// moody is a worker that writes a new or a repeated fix, and a verifier that does anything at all.
type moody struct {
	mu   sync.Mutex
	rand *rand.Rand
	// lastWord holds, for each content of the file, whether the verifier's last answer on it was a pass.
	lastWord map[string]bool
}

var fixes = []string{"right one\n", "right two\n", "right three\n", "wrong\n"}

func (m *moody) reply(request scripted.Request) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if request.Model == "cheap" && testkit.Prompted(request) {
		return testkit.Use("write", testkit.Args{"path": "a.txt", "content": fixes[m.rand.IntN(len(fixes))]})
	}
	if request.Model == "cheap" {
		return scripted.Reply{Text: "done"}
	}
	replies := []scripted.Reply{
		{Text: testkit.Passes}, {Text: testkit.Fails}, {Text: testkit.Fails},
		{Text: "No. It returns -1, so the task is not done."}, {Text: `{"pass": tr`}, {Text: "Hello."},
		{Status: 402, Body: `{"error":{"message":"Insufficient Balance"}}`},
		{Status: 401, Body: `{"error":{"message":"bad key"}}`},
	}
	reply := replies[m.rand.IntN(len(replies))]
	for _, fix := range fixes {
		if strings.Contains(request.Prompt(), "+"+fix) {
			m.lastWord[fix] = reply.Text == testkit.Passes
		}
	}
	return reply
}

func TestNoSequenceAcceptsWhatTheDueVerifierHasNotPassed(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	accepted := 0
	for seed := range uint64(10) {
		m := &moody{rand: rand.New(rand.NewPCG(seed, 22)), lastWord: map[string]bool{}}
		steps := rand.New(rand.NewPCG(seed, 23))
		kit := project(t, []string{byDefault, named}[seed%2], m.reply)
		kit.Write("a.txt", "broken\n")
		var result api.DelegateResult
		for range 5 {
			tool, args := "team_delegate", testkit.Args{"task": "fix it", "files": "a.txt", "commands": "grep -q right a.txt"}
			switch {
			case result.Status == api.StatusDone:
				args["prior"] = result.RunID
			case result.RunID != "":
				tool, args = "tri_job", testkit.Args{"action": "resume", "runId": result.RunID, "budget": 1}
			}
			if tool == "team_delegate" && steps.IntN(3) == 0 {
				args["budget"] = 0.03 // enough for the worker, and not for the verifier
			}
			result = testkit.Result[api.DelegateResult](kit, tool, args)
			content := kit.Read("a.txt")
			if isAccepted := verdict(result) == "true"; isAccepted != (content != "broken\n") || isAccepted && !m.lastWord[content] {
				t.Fatalf("seed %d: want only a passed change accepted and written; got %s, %q, %v", seed, verdict(result), content, m.lastWord)
			}
			if verdict(result) == "true" {
				accepted++
				break
			}
			if result.Proof != nil && result.Proof.Reason == "" {
				t.Errorf("seed %d: want a reason, got %+v", seed, result)
			}
		}
	}
	if accepted == 0 {
		t.Error("want some sequence accepted, or the test shows nothing")
	}
}

func verdict(result api.DelegateResult) string {
	if result.Accepted == nil {
		return "null"
	}
	return fmt.Sprint(*result.Accepted)
}
