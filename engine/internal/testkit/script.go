package testkit

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/project/sandbox"
)

// Verdicts as a reviewer writes them.
const (
	Passes = `{"pass": true, "score": 9, "issues": []}`
	Fails  = `{"pass": false, "score": 3, "issues": ["it is wrong"]}`
)

// Use is a reply that calls one tool.
func Use(tool string, args Args) scripted.Reply {
	encoded, _ := json.Marshal(args)
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: string(encoded)}}}
}

// FirstTurn reports whether a request opens its conversation.
func FirstTurn(request scripted.Request) bool { return len(request.Messages) == 1 }

// Prompted reports whether a request ends with a message from triad, as the first of an attempt does,
// and not with the results of tools.
func Prompted(request scripted.Request) bool {
	return len(request.Messages[len(request.Messages)-1].ToolResults) == 0
}

// Verifying reports whether a request is a verifier's.
func Verifying(request scripted.Request) bool {
	return strings.HasPrefix(request.System, "You verify work")
}

// NeedSandbox skips a test on a machine where commands cannot be confined, except in CI on Linux.
func NeedSandbox(tb testing.TB) {
	tb.Helper()
	err := sandbox.Probe(context.Background(), sandbox.Options{Home: tb.TempDir()}).Err()
	if err != nil && os.Getenv("CI") != "" && runtime.GOOS == "linux" {
		tb.Fatal(err)
	}
	if err != nil {
		tb.Skip(err)
	}
}

// Authoring reports whether a request is for the author of independent tests.
func Authoring(request scripted.Request) bool {
	return strings.HasPrefix(request.System, "You write independent tests")
}

// Slow skips a test that takes many seconds, except in CI, so that `go test ./...` stays quick.
func Slow(t *testing.T) {
	t.Helper()
	if os.Getenv("CI") == "" {
		t.Skip("it is slow; set CI=true to run it")
	}
}
