// Package testkit gives a test a real engine, with a scratch home and workspace, and a scripted
// provider on loopback.
package testkit

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine"
)

// Models is a config that defines three priced models on the scripted provider, each on its own wire
// and known to the provider by its id. A test appends its own sections.
const Models = `version: 1
endpoints:
  - {id: chat, baseUrl: "$URL/v1", protocol: openai}
  - {id: messages, baseUrl: "$URL", protocol: anthropic}
  - {id: generate, baseUrl: "$URL", protocol: gemini}
models:
  - {id: cheap, endpoint: chat, model: cheap, inputPrice: 1, outputPrice: 2}
  - {id: strong, endpoint: messages, model: strong, inputPrice: 3, outputPrice: 15}
  - {id: other, endpoint: generate, model: other, inputPrice: 2, outputPrice: 4}
`

// Kit is one test's world.
type Kit struct {
	testing.TB
	Engine          *engine.Engine
	Provider        *scripted.Server
	Home, Workspace string
}

// Args are a call's arguments.
type Args = map[string]any

// New starts a provider that answers by script, and an engine with the given config.
func New(tb testing.TB, config string, script func(scripted.Request) scripted.Reply) *Kit {
	tb.Helper()
	workspace, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	kit := &Kit{TB: tb, Provider: scripted.Start(script), Home: tb.TempDir(), Workspace: workspace}
	tb.Cleanup(kit.Provider.Close)
	kit.Configure(config)
	kit.Restart()
	return kit
}

// Configure replaces config.yaml. $URL stands for the provider's address.
func (k *Kit) Configure(config string) {
	k.Helper()
	k.write(filepath.Join(k.Home, "config.yaml"), strings.ReplaceAll(config, "$URL", k.Provider.URL))
}

// Restart closes the engine, which interrupts its runs, and starts another on the same home.
func (k *Kit) Restart() {
	k.Helper()
	if k.Engine != nil {
		k.Must(k.Engine.Close())
	}
	k.Engine = k.Another()
}

// Another returns one more engine on the same home, as a second process would be.
func (k *Kit) Another() *engine.Engine {
	k.Helper()
	another, err := engine.New(engine.Options{Home: k.Home, Workspace: k.Workspace})
	k.Must(err)
	k.Cleanup(func() { _ = another.Close() }) // it may have been closed already
	return another
}

// Must ends the test on an error.
func (k *Kit) Must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

// Write saves a file in the workspace.
func (k *Kit) Write(path, content string) {
	k.Helper()
	k.write(filepath.Join(k.Workspace, path), content)
}

func (k *Kit) write(path, content string) {
	k.Helper()
	k.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	// A rename, so that a run that is reading the file never sees half of it.
	k.Must(os.WriteFile(path+".new", []byte(content), 0o600))
	k.Must(os.Rename(path+".new", path))
}

// Read returns a file of the workspace.
func (k *Kit) Read(path string) string {
	k.Helper()
	content, err := os.ReadFile(filepath.Join(k.Workspace, path))
	k.Must(err)
	return string(content)
}

// Call calls a tool as an MCP host would. It skips the test if the call needs a sandbox that this machine lacks.
func (k *Kit) Call(tool string, args any) engine.Reply {
	k.Helper()
	encoded, err := json.Marshal(args)
	k.Must(err)
	request := engine.Request{Tool: tool, Arguments: encoded}
	// On a busy machine a run may outlast the default wait, so only a test that sets one is answered early.
	config, _ := os.ReadFile(filepath.Join(k.Home, "config.yaml")) // a test may have removed it
	if !strings.Contains(string(config), "waitSeconds") {
		request.Wait = new(engine.ToTheEnd)
	}
	reply := k.Engine.Call(context.Background(), request)
	if strings.Contains(reply.Text, "commands cannot be run") {
		NeedSandbox(k)
	}
	return reply
}

// Refused asserts that a call is refused, in words that hold each of want, with no model asked.
func (k *Kit) Refused(tool string, args any, want ...string) {
	k.Helper()
	before := len(k.Provider.Requests())
	reply := k.Call(tool, args)
	if !reply.IsError || len(k.Provider.Requests()) != before {
		k.Fatalf("%s %v: want a refusal before any request, got %s", tool, args, reply.Text)
	}
	k.Contains(reply.Text, want...)
}

// Contains asserts that text holds each of want.
func (k *Kit) Contains(text string, want ...string) {
	k.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			k.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Asked returns the requests that one model has received.
func (k *Kit) Asked(model string) (requests []scripted.Request) {
	for _, request := range k.Provider.Requests() {
		if request.Model == model {
			requests = append(requests, request)
		}
	}
	return requests
}

// Result calls a tool and decodes its structured result.
func Result[T any](k *Kit, tool string, args any) T {
	k.Helper()
	return Decode[T](k, k.Call(tool, args))
}

// Decode reads a reply's structured result.
func Decode[T any](k *Kit, reply engine.Reply) (result T) {
	k.Helper()
	k.Must(json.Unmarshal(reply.Structured, &result))
	return result
}
