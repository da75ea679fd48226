package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
)

const (
	splitBefore = "package shop\n\nfunc Split(total, people int) int {\n\tif people == 0 {\n\t\treturn 0\n\t}\n\treturn total / people\n}\n"
	splitAfter  = "package shop\n\nfunc Split(total, people int) int {\n\treturn total / people\n}\n"
	bill        = "package shop\n\nfunc Bill(guests []string) int { return Split(100, len(guests)) }\n"
	testHead    = "package shop\n\nimport \"testing\"\n\n"
)

// mustLook knows of the caller only what its search tells it. It backs one true finding and two false ones with tests.
func mustLook(request scripted.Request) scripted.Reply {
	write := func(path, body string) scripted.Reply {
		return use("write", object{"path": path, "content": testHead + body})
	}
	switch len(request.Messages) / 2 {
	case 0:
		return use("grep", object{"pattern": `Split\(100`})
	case 1:
		reply := write("empty_test.go", "func TestNoGuests(t *testing.T) { Bill(nil) }\n")
		reply.ToolCalls = append(reply.ToolCalls, use("check", object{}).ToolCalls[0],
			write("even_test.go", "func TestEven(t *testing.T) {\n\tif Split(4, 2) != 2 {\n\t\tt.Fail()\n\t}\n}\n").ToolCalls[0],
			write("broken_test.go", "func TestBroken(t *testing.T) { Missing() }\n").ToolCalls[0])
		return reply
	case 2:
		found := strings.SplitN(strings.TrimSpace(request.Messages[2].ToolResults[0].Text), ":", 3)
		verdict, _ := json.Marshal(object{"pass": false, "summary": "A caller breaks.", "issues": []object{
			{"text": "It rounds wrongly.", "severity": "blocker", "file": "split.go", "quote": "return total / people", "test": "even_test.go"},
			{"text": "A helper is missing.", "severity": "blocker", "file": "split.go", "quote": "func Split", "test": "broken_test.go"},
			{"text": "A bill without guests panics.", "severity": "major", "file": found[0], "quote": found[2], "test": "empty_test.go"},
		}})
		return scripted.Reply{Text: string(verdict)}
	}
	return scripted.Reply{Text: "Bill passes zero."}
}

func TestAReviewReproducesABreakInAnUnchangedCaller(t *testing.T) {
	slow(t)
	t.Parallel()
	w := newWorld(t, pipeline, mustLook)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	w.must(err)
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(cache)))
	commit := func(files map[string]string) {
		for name, text := range files {
			w.must(os.WriteFile(filepath.Join(w.workspace, name), []byte(text), 0o600))
		}
		w.must(w.command("sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm work").Run())
	}
	commit(map[string]string{"go.mod": "module shop\n\ngo 1.21\n", "split.go": splitBefore, "bill.go": bill})
	commit(map[string]string{"split.go": splitAfter})
	// The work tree has been mended since, which must not hide the break in the reviewed commit.
	w.must(os.WriteFile(filepath.Join(w.workspace, "split.go"), []byte(splitBefore), 0o600))

	reply := call[api.ReviewResult](w.serve("--wait", "600"), "tri_review", object{"git": "HEAD~1", "commands": []string{"go test -vet=off ./..."}})
	review := reply.StructuredContent
	if review.Verdict != "fail" || len(review.Issues) != 3 || !review.Issues[0].IsReproduced() || review.Issues[1].IsReproduced() || review.Issues[2].IsReproduced() {
		t.Fatal(reply.Content[0].Text)
	}
	w.contains(reply.Content[0].Text, "A caller breaks.", "[major, reproduced] bill.go:3", "Bill(nil)", "divide by zero", "does not build")
	w.contains(w.provider.Requests()[2].Last(), "divide by zero")
	if status, _ := w.command("git", "status", "--short").Output(); string(status) != " M split.go\n" {
		t.Errorf("the review left this behind:\n%s", status)
	}
	answer, err := w.command(binary, "ask", "Which call is it?", "--prior", review.RunID).Output()
	w.must(err)
	w.contains(string(answer), "## judge", "Bill passes zero.")
}
