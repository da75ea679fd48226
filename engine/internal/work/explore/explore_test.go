package explore

import (
	"strings"
	"testing"

	"triad/adapters"
	"triad/engine/internal/work/agent"
)

func TestNotesKeepAShareOfEveryResult(t *testing.T) {
	talk := &agent.Conversation{Messages: []adapters.Message{{Role: adapters.User, Text: "the brief"}}}
	for _, path := range []string{"first", "second", "second", "last"} {
		talk.Messages = append(talk.Messages,
			adapters.Message{Role: adapters.Assistant, ToolCalls: []adapters.ToolCall{{Name: "read", Arguments: path}}},
			adapters.Message{Role: adapters.User, ToolResults: []adapters.ToolResult{{Text: strings.Repeat("a line\n", 1000)}}})
	}
	got := notes(talk, 3000)
	for _, path := range []string{"first", "second", "last"} {
		if strings.Count(got, "read "+path+"\na line") != 1 {
			t.Errorf("want one entry for %s", path)
		}
	}
	if len(got) > 3100 || strings.Contains(got, "the brief") || notes(nil, 3000) != "" {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
}
