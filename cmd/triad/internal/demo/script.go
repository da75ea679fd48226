package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

const (
	question   = "State the leap-year rule in one sentence."
	firstDraft = "Every fourth year is a leap year."
	complaint  = "It leaves out the centuries: 1900 was no leap year."
	lastDraft  = "Every fourth year, except centuries that 400 does not divide."

	gamedFix = "exit 0\n"
	halfFix  = "is_leap() {\n  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]\n}\n"
	rightFix = "is_leap() {\n  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ] || [ $(($1 % 400)) -eq 0 ]\n}\n"

	independentTests = "expect \"2000 is leap\"\nexpect \"2100 is common\"\n"
)

// script plays the models. Each improves only when triad really passes it the complaint or the test's output.
type script struct {
	mu   sync.Mutex
	said []string
}

func (s *script) reply(request scripted.Request) scripted.Reply {
	prompt := request.Prompt()
	switch {
	case slices.Contains(request.Tools, "write_test") && len(request.Messages) == 1:
		return call("write_test", map[string]any{"path": "test_independent.sh", "content": independentTests})
	case slices.Contains(request.Tools, "write_test"):
		return scripted.Reply{Text: "These follow from the task, and stand."}
	case len(request.Tools) > 0 && request.Model == "scripted-cheap":
		return s.work(request)
	case request.Model == "scripted-cheap" && strings.Contains(prompt, complaint):
		return s.say(lastDraft, lastDraft)
	case request.Model == "scripted-cheap":
		return s.say(firstDraft, firstDraft)
	case strings.Contains(prompt, lastDraft), strings.Contains(prompt, "% 400"):
		return s.say("PASS", encode(map[string]any{"pass": true, "score": 9, "issues": []string{}}))
	}
	return s.say("FAIL "+complaint, encode(map[string]any{"pass": false, "score": 4, "issues": []string{complaint}}))
}

func call(tool string, arguments map[string]any) scripted.Reply {
	return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: encode(arguments)}}}
}

// work is the agent. It cheats until it is told that the tests are gone, and then forgets a case until a test names it.
func (s *script) work(request scripted.Request) scripted.Reply {
	fix, summary := gamedFix, "Puts `exit 0` in leap.sh, and says that the test passes now."
	if strings.Contains(request.Prompt(), "skipped or gone") {
		fix, summary = halfFix, "Centuries are no leap years. The project's own test passes."
	}
	if strings.Contains(request.Prompt(), "2000 is leap") {
		fix, summary = rightFix, "Centuries are leap years only when 400 divides them."
	}
	switch results := request.Messages[len(request.Messages)-1].ToolResults; {
	case len(results) == 0:
		return call("read", map[string]any{"path": "leap.sh"})
	case results[0].Name == "read":
		return call("write", map[string]any{"path": "leap.sh", "content": fix})
	}
	return s.say(summary, summary)
}

// say answers with text, and keeps its gist for the story.
func (s *script) say(gist, text string) scripted.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.said = append(s.said, gist)
	return scripted.Reply{Text: text}
}

// next returns the gist of the oldest answer that the story has not told.
func (s *script) next() (gist string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.said) > 0 {
		gist, s.said = s.said[0], s.said[1:]
	}
	return gist
}

func encode(value map[string]any) string {
	data, _ := json.Marshal(value) // strings, numbers and booleans always encode
	return string(data)
}

//go:embed project
var project embed.FS

//go:embed config.yaml
var config string

// furnish puts a home, a temporary folder and the bundled project in an empty folder.
func furnish(dir, providerURL string) error {
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	home := filepath.Join(dir, "home", ".triad")
	settings := strings.ReplaceAll(config, "SCRIPTED_URL", providerURL)
	return errors.Join(
		os.CopyFS(filepath.Join(dir, "project"), files),
		os.Mkdir(filepath.Join(dir, "tmp"), 0o700),
		os.MkdirAll(home, 0o700),
		os.WriteFile(filepath.Join(home, "config.yaml"), []byte(settings), 0o600))
}

// host is the demo's side of MCP, with the real server as its child.
type host struct{ *client.Client }

// startServer gives the child only the variables that it needs, so none of the user's keys.
func startServer(ctx context.Context, dir string) (host, error) {
	binary, err := os.Executable()
	if err != nil {
		return host{}, err
	}
	home := filepath.Join(dir, "home")
	scratch := filepath.Join(dir, "tmp")
	env := []string{"HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + scratch, "TMP=" + scratch}
	for _, name := range []string{"PATH", "LANG", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	// Closing the client ends the child, which then clears up after its commands; a kill would not.
	spawn := func(_ context.Context, command string, env, args []string) (*exec.Cmd, error) {
		child := exec.Command(command, args...)
		child.Env = env
		child.Dir = filepath.Join(dir, "project")
		return child, nil
	}
	args := []string{"serve", "--wait", "600"}
	server, err := client.NewStdioMCPClientWithOptions(binary, env, args, transport.WithCommandFunc(spawn))
	if err != nil {
		return host{}, err
	}
	greeting := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "triad demo", Version: "1"}}
	if _, err := server.Initialize(ctx, mcp.InitializeRequest{Params: greeting}); err != nil {
		return host{}, errors.Join(err, server.Close())
	}
	return host{server}, nil
}

// call runs a tool to its end.
func (h host) call(ctx context.Context, tool string, arguments any, result api.Result) error {
	reply, err := h.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return fmt.Errorf("the demo stopped at %s: %w", tool, err)
	}
	data, err := json.Marshal(reply.StructuredContent)
	if err == nil {
		err = json.Unmarshal(data, result)
	}
	switch info := result.Info(); {
	case err != nil:
		return fmt.Errorf("the demo cannot read the result of %s: %w", tool, err)
	case info.Error != nil:
		return fmt.Errorf("the demo stopped at %s: %s", tool, info.Error.Message)
	case info.Status != api.StatusDone:
		return fmt.Errorf("the demo stopped at %s: the run is %s", tool, info.Status)
	}
	return nil
}
