package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
)

const oneWorker = `endpoints: [{id: mock, baseUrl: "$URL/v1"}]
models: [{id: worker, endpoint: mock, model: worker, inputPrice: 1, outputPrice: 2}]
settings: {mainModelId: worker, autoVerify: false, independentTests: false, qualityRetries: 0, waitSeconds: 900%s}
`

func TestAProjectsPortIsAskedForUnpaidAndThenOpen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fmt.Sprintf(oneWorker, ""), func(request scripted.Request) scripted.Reply {
		if len(request.Messages) == 1 {
			return use("write", object{"path": "value.txt", "content": "good\n"})
		}
		return use("report", object{"status": "done", "summary": "Mended."})
	})
	database, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.must(err)
	defer database.Close()
	port := database.Addr().(*net.TCPAddr).Port
	w.must(os.WriteFile(filepath.Join(w.workspace, "value.txt"), []byte("bad\n"), 0o644))
	w.must(syscall.Mkfifo(filepath.Join(w.workspace, "ff"), 0o644))
	command := fmt.Sprintf(": > /dev/tcp/127.0.0.1/%d && grep -q good value.txt", port)
	job := object{"task": "Make the value good.", "files": []string{"value.txt"}, "commands": []string{command}}

	h := w.serve("--shell", "bash")
	if !call[api.DoctorResult](h, "tri_doctor", object{}).StructuredContent.Sandbox.Available && os.Getenv("CI") == "" {
		t.Skip("no sandbox here")
	}
	w.contains(string(h.ask("tools/list", object{}).Result), "Commands run in bash.")
	before := len(w.provider.Requests())
	w.contains(h.text("team_delegate", job), "sandbox.ports")
	if paid := len(w.provider.Requests()) - before; paid > 0 {
		t.Errorf("want no request for a run that cannot succeed, got %d", paid)
	}

	w.must(w.command(binary, "project", "--port", fmt.Sprint(port)).Run())
	result := call[api.DelegateResult](h, "team_delegate", job)
	got := result.StructuredContent
	if got.Accepted == nil || !*got.Accepted || !got.Sandbox.NoNetwork || !slices.Equal(got.Sandbox.Ports, []int{port}) {
		t.Errorf("want the change accepted with only the port open, got %s", result.Content[0].Text)
	}
}
