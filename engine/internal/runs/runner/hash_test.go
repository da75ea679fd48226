package runner

import (
	"encoding/json"
	"os"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/args"
)

func decodeAs[A any, PA interface {
	*A
	Args
}](data []byte) (Args, error) {
	decoded, err := args.Decode[A](data)
	return PA(decoded), err
}

// The file holds calls of the first release's binary, each with the hash that it stored.
func TestEachCallHashesAsItDidInTheFirstRelease(t *testing.T) {
	decoders := map[string]func([]byte) (Args, error){
		"tri_run": decodeAs[api.PipelineArgs], "tri_review": decodeAs[api.ReviewArgs], "tri_doctor": decodeAs[api.DoctorArgs],
		"team_delegate": decodeAs[api.DelegateArgs], "agent_delegate": decodeAs[api.AgentArgs], "agent_orchestrate": decodeAs[api.OrchestrateArgs],
	}
	var calls []struct {
		Tool, Workspace, Hash string
		Arguments             json.RawMessage
	}
	data, err := os.ReadFile("testdata/released-hashes.json")
	must(t, err)
	must(t, json.Unmarshal(data, &calls))
	tools := map[string]bool{}
	for _, call := range calls {
		arguments, err := decoders[call.Tool](call.Arguments)
		must(t, err)
		if tools[call.Tool] = true; inputHash(call.Tool, arguments, call.Workspace) != call.Hash {
			t.Errorf("the hash of %s %s has moved, so its operationId would no longer find its run", call.Tool, call.Arguments)
		}
	}
	equal(t, len(tools), len(decoders))
}

func TestWhatMayDifferOnARepeatIsNotHashed(t *testing.T) {
	plain := inputHash("tool", &api.OrchestrateArgs{Task: "t"}, "/project")
	repeat := &api.OrchestrateArgs{Task: "t", ResumeFrom: "r", RunArgs: api.RunArgs{Workspace: ".", Budget: new(1.0), OperationID: "o"}}
	equal(t, inputHash("tool", repeat, "/project"), plain)
}
