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
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"triad/engine/api"
)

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
	return errors.Join(
		os.CopyFS(filepath.Join(dir, "project"), files),
		os.Mkdir(filepath.Join(dir, "tmp"), 0o700),
		os.MkdirAll(filepath.Join(dir, "home", ".triad"), 0o700),
		os.WriteFile(filepath.Join(dir, "home", ".triad", "config.yaml"), []byte(strings.ReplaceAll(config, "SCRIPTED_URL", providerURL)), 0o600))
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
		child.Env, child.Dir = env, filepath.Join(dir, "project")
		return child, nil
	}
	server, err := client.NewStdioMCPClientWithOptions(binary, env, []string{"serve", "--wait", "600"}, transport.WithCommandFunc(spawn))
	if err != nil {
		return host{}, err
	}
	if _, err := server.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "triad demo", Version: "1"}}}); err != nil {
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
