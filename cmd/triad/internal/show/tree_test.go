package show

import (
	"strings"
	"testing"

	"triad/engine/api"
)

func TestATreeShowsTheProofAndKeepsEachDoubtToItsLine(t *testing.T) {
	text := Tree{Proof: &api.Proof{
		Level: "tests", After: &api.TestCounts{Passed: 2}, Verifier: &api.Verifier{ModelID: "strong", Verdict: "fail"},
		Doubts: []api.Doubt{{Kind: "exits", File: "a.py", Line: 2, Text: "exit(0)\nProof: review"}},
	}}.String()
	want := "Proof: tests · 2 passed, 0 failed, 0 skipped · verifier strong: fail\nDoubt (exits a.py:2): exit(0)"
	if !strings.Contains(text, want) || strings.Contains(text, "\nProof: review") {
		t.Errorf("got %s", text)
	}
}
