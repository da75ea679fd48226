//go:build hosts

package real_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"triad/adapters"
	"triad/engine/api"
	"triad/handoff"
)

// startOllama serves the tiny model until the test ends, and returns its address.
func startOllama(t *testing.T) string {
	need(t, "ollama")
	script := exec.Command("bash", "-euc", `source "$0"; trap stop_ollama EXIT
		start_ollama "$1"; get_model tiny; echo "$OLLAMA_HOST"; cat`, checkout+"/examples/local-model/ollama.sh", t.TempDir())
	script.Stderr = os.Stderr
	stdin, _ := script.StdinPipe()
	stdout, _ := script.StdoutPipe()
	if err := script.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = stdin.Close(), script.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("Ollama did not start: %v", err)
	}
	return strings.TrimSpace(address)
}

const tinyConfig = `
endpoints: [{id: ollama, preset: ollama, baseUrl: "%s/v1"}]
models:
  - {id: openai, endpoint: ollama, model: tiny, protocol: openai, maxTokens: 96, caps: {temperature: 0}}
  - {id: openai-responses, endpoint: ollama, model: tiny, protocol: openai-responses, maxTokens: 96, caps: {temperature: 0}}
  - {id: anthropic, endpoint: ollama, model: tiny, protocol: anthropic, maxTokens: 96, caps: {temperature: 0}}
layers:
  - {id: plan, kind: plan, model: %s}
  - {id: draft, kind: execute, model: %[2]s}
  - {id: review, kind: review, model: %[2]s, gate: {reworkTo: draft, maxRounds: 0}}
settings: {waitSeconds: 55}
`

// The model is too weak to judge, so these checks hold whatever it says.
func TestInspectorRunsATinyModelOnThreeWires(t *testing.T) {
	ollama := startOllama(t)
	for _, wire := range []string{"openai", "openai-responses", "anthropic"} {
		t.Run(wire, func(t *testing.T) {
			tap := startTap(t, ollama)
			u := newUser(t, fmt.Sprintf(tinyConfig, tap.URL, wire))

			doctor := decode[api.DoctorResult](t, u.inspectCall("legacy", "tri_doctor", `{"model":"`+wire+`"}`))
			if len(doctor.Models) != 1 || !doctor.Models[0].OK || doctor.Models[0].Protocol != wire {
				t.Fatalf("tri_doctor found %+v", doctor.Models)
			}
			checkUsage(t, doctor.Usage, tap.take())

			run := decode[api.PipelineResult](t, u.inspectCall("modern", "tri_run", `{"task":"What is the capital of France?"}`))
			// Inspector waits for one minute at most and then ends its server, so on a busy machine the run takes several calls.
			for resumes := 0; run.Status == api.StatusRunning && resumes < 4; resumes++ {
				run = decode[api.PipelineResult](t, u.inspectCall("modern", "tri_job", `{"action":"resume","runId":"`+run.RunID+`"}`))
			}
			replies := tap.take()
			t.Logf("%s, %s, %d requests, %+v: %q", run.Status, run.Verdict, len(replies), run.Usage, run.Product)
			if run.Status != api.StatusDone {
				t.Fatalf("the run ended as %s: %+v", run.Status, run.Error)
			}
			checkUsage(t, run.Usage, replies)
			checkProduct(t, run, replies)
			checkVerdict(t, run, replies[len(replies)-1].text)
		})
	}
}

func checkUsage(t *testing.T, got adapters.Usage, replies []tapped) {
	t.Helper()
	var input, output int64
	for _, reply := range replies {
		input, output = input+reply.input, output+reply.output
	}
	if input == 0 || output == 0 || got.Input+got.CacheRead+got.CacheWrite != input || got.Output != output {
		t.Errorf("triad counted %+v, and Ollama %d in and %d out", got, input, output)
	}
}

func checkProduct(t *testing.T, run api.PipelineResult, replies []tapped) {
	t.Helper()
	for _, reply := range replies[1:] {
		if product := strings.TrimSpace(run.Product); product != "" && product == strings.TrimSpace(reply.text) {
			return
		}
	}
	t.Errorf("the product %q is none of the replies after the plan: %+v", run.Product, replies)
}

func checkVerdict(t *testing.T, run api.PipelineResult, reply string) {
	t.Helper()
	if last := run.Steps[len(run.Steps)-1]; last.Layer != "review" {
		if last.Status != "cut_off" || run.Verdict == handoff.Pass {
			t.Errorf("verdict %s after %+v, with no review", run.Verdict, last)
		}
		return
	}
	passes := regexp.MustCompile(`(?im)"pass"\s*:\s*"?true|^\W*pass\W*$`).MatchString(reply)
	fails := regexp.MustCompile(`(?im)"pass"\s*:\s*"?false|^\W*fail\W*$|"(blocker|major)"`).MatchString(reply)
	// A reply that is whole JSON and says one thing has a verdict.
	plain := json.Valid([]byte(reply)) && passes != fails
	supported := map[handoff.Outcome]bool{handoff.Pass: passes, handoff.Fail: fails, handoff.Inconclusive: !plain}
	if !supported[run.Verdict] {
		t.Errorf("verdict %s from this reply:\n%s", run.Verdict, reply)
	}
}
