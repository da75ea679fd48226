// Package server is triad's MCP door: its tools and prompts, over stdio.
package server

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"triad/engine"
)

//go:embed instructions.md
var instructions string

// Serve answers MCP messages until in ends or ctx does. It then closes the engine, which leaves
// unfinished runs ready to be resumed, and returns within a second.
func Serve(ctx context.Context, e *engine.Engine, version string, in io.Reader, out io.Writer) error {
	d := &door{engine: e, link: newLink(out)}
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(d.hideAgentTools)
	hooks.AddAfterListTools(d.nameShell)
	handler := server.NewMCPServer("triad", version,
		server.WithInstructions(strings.TrimSpace(instructions)),
		server.WithToolCapabilities(true), server.WithPromptCapabilities(false),
		server.WithHooks(hooks), server.WithRecovery())
	for _, tool := range tools() {
		handler.AddTool(tool, d.call)
	}
	handler.AddPrompts(prompts()...)
	return d.link.serve(ctx, handler, in, e.Close)
}

type door struct {
	engine *engine.Engine
	link   *link
	// listedAgents is whether the last tools/list had the agent tools; nil before the first.
	listedAgents atomic.Pointer[bool]
}

// hideAgentTools only hides them: a call still reaches the engine, whose refusal names the setting.
func (d *door) hideAgentTools(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
	enabled := d.engine.AgentsEnabled()
	d.listedAgents.Store(&enabled)
	if !enabled {
		isAgentTool := func(t mcp.Tool) bool { return !strings.HasPrefix(t.Name, "tri_") }
		result.Tools = slices.DeleteFunc(slices.Clone(result.Tools), isAgentTool)
	}
}

// nameShell tells a host's model in which syntax to write commands.
func (d *door) nameShell(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
	sentence := " Commands run in " + d.engine.Shell() + "."
	result.Tools = slices.Clone(result.Tools)
	for i, tool := range result.Tools {
		if bytes.Contains(bytes.ToLower(tool.RawInputSchema), []byte(`commands":`)) {
			result.Tools[i].Description += sentence
		}
	}
}

func (d *door) call(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	params := request.Params
	reply := d.engine.Call(ctx, engine.Request{
		Tool: params.Name, Arguments: params.RawArguments, Progress: d.progress(params.Meta),
	})
	d.noteChangedTools(ctx)
	return &mcp.CallToolResult{
		Content:           []mcp.Content{mcp.NewTextContent(reply.Text)},
		StructuredContent: reply.Structured,
		IsError:           reply.IsError,
	}, nil
}

// progress writes each notice before it returns, so that none can arrive after the result.
func (d *door) progress(meta *mcp.Meta) func(string) {
	if meta == nil || meta.ProgressToken == nil {
		return nil
	}
	sent := 0
	return func(line string) {
		sent++
		notice := map[string]any{"progressToken": meta.ProgressToken, "progress": sent, "message": line}
		d.link.notify("notifications/progress", notice)
	}
}

// noteChangedTools tells a host that the agents switch has moved since it listed the tools. Hosts of
// the newer protocol take no notice that they have not subscribed to.
func (d *door) noteChangedTools(ctx context.Context) {
	listed := d.listedAgents.Load()
	if listed == nil || *listed == d.engine.AgentsEnabled() {
		return
	}
	isFirstToTell := d.listedAgents.CompareAndSwap(listed, nil)
	if !isFirstToTell {
		return
	}
	if server.RequestProtocolInfoFromContext(ctx).Modern {
		d.link.tellListeners()
	} else {
		d.link.notify(mcp.MethodNotificationToolsListChanged, map[string]any{})
	}
}

// toolsJSON is the tools as hosts see them. It is written by hand, since its words are what a host's
// model goes by; a test holds it to the api types, and docs/tools.md is generated from it.
//
//go:embed tools.json
var toolsJSON []byte

func tools() []mcp.Tool {
	var definitions []struct {
		Name, Description string
		Annotations       mcp.ToolAnnotation
		InputSchema       json.RawMessage
	}
	if err := json.Unmarshal(toolsJSON, &definitions); err != nil {
		panic(err) // the file is embedded, so any test would have shown this
	}
	all := make([]mcp.Tool, len(definitions))
	for i, definition := range definitions {
		all[i] = mcp.NewToolWithRawSchema(definition.Name, definition.Description, definition.InputSchema)
		all[i].Annotations = definition.Annotations
	}
	return all
}

//go:embed prompts/*.md
var promptFiles embed.FS

func prompts() []server.ServerPrompt {
	return []server.ServerPrompt{
		prompt("tri", "Run a task through plan, execute, review and rework.",
			mcp.PromptArgument{Name: "task", Description: "What to make", Required: true}),
		prompt("tri-doctor", "Check that the models and the sandbox work.",
			mcp.PromptArgument{Name: "model", Description: "One model's id; all by default"}),
		prompt("tri-models", "List the models that an endpoint offers.",
			mcp.PromptArgument{Name: "endpoint", Description: "One endpoint's id; all by default"}),
	}
}

// prompt is an embedded text, followed by its one argument.
func prompt(name, description string, argument mcp.PromptArgument) server.ServerPrompt {
	return server.ServerPrompt{
		Prompt: mcp.Prompt{Name: name, Description: description, Arguments: []mcp.PromptArgument{argument}},
		Handler: func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text, err := promptFiles.ReadFile("prompts/" + name + ".md")
			if value := strings.TrimSpace(request.Params.Arguments[argument.Name]); value != "" {
				text = fmt.Appendf(text, "\n%s: %s", argument.Name, value)
			}
			message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(string(text)))
			return mcp.NewGetPromptResult(description, []mcp.PromptMessage{message}), err
		},
	}
}
