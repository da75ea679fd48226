package server

import (
	"context"
	"embed"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

//go:embed prompts/*.md
var promptFiles embed.FS

func prompts() []server.ServerPrompt {
	return []server.ServerPrompt{
		prompt("tri", "Run a task through plan, execute, review and rework.", mcp.PromptArgument{Name: "task", Description: "What to make", Required: true}),
		prompt("tri-doctor", "Check that the models and the sandbox work.", mcp.PromptArgument{Name: "model", Description: "One model's id; all by default"}),
		prompt("tri-models", "List the models that an endpoint offers.", mcp.PromptArgument{Name: "endpoint", Description: "One endpoint's id; all by default"}),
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
			return mcp.NewGetPromptResult(description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(string(text)))}), err
		},
	}
}
