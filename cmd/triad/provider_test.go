package main

import (
	"net/http"
	"strings"

	"triad/adapters"
	"triad/adapters/scripted"
)

// provider has one behaviour for each model's name.
type provider struct {
	*scripted.Server
	stalled chan struct{}
}

const hostile = "a\x1b]0;title\x07b\x1b[2Jc\u009bd\re"

func (p *provider) reply(request scripted.Request) scripted.Reply {
	switch request.Model {
	case "writer":
		return scripted.Reply{Text: "Draft for: " + request.Last()}
	case "rogue":
		return scripted.Reply{Text: hostile}
	case "kind":
		return scripted.Reply{Text: `{"pass":true,"score":9,"issues":[]}`}
	case "strict":
		return scripted.Reply{Text: strictVerdict(request.Prompt())}
	case "mumbler":
		return scripted.Reply{Text: "Hard to say."}
	case "stalling":
		p.stalled <- struct{}{}
		<-request.Context.Done()
		return scripted.Reply{Drop: true}
	case "fixer":
		return fix(request)
	case "locked":
		if request.Header.Get("Authorization") != "Bearer sk-right-0123456789abcdef" {
			return scripted.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"bad key"}}`}
		}
		return scripted.Reply{Text: "OK"}
	}
	return scripted.Reply{Status: http.StatusNotFound, Body: `{"error":{"message":"no such model \u001b[2J"}}`}
}

func strictVerdict(prompt string) string {
	if strings.Contains(prompt, "a / 0") {
		return `{"pass":false,"score":2,"issues":[{"text":"Divides by zero \u001b[2J","severity":"blocker","file":"src/my 计算#1.go","line":1,"quote":"return a / 0"}]}`
	}
	return `{"pass":false,"score":3,"issues":["Too vague."]}`
}

func fix(request scripted.Request) scripted.Reply {
	switch results := request.Messages[len(request.Messages)-1].ToolResults; {
	case len(results) == 0:
		return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: "read", Arguments: `{"path":"note.txt"}`}}}
	case results[0].Name == "read":
		return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: "write", Arguments: `{"path":"note.txt","content":"new\n"}`}}}
	}
	return scripted.Reply{Text: "Rewrote the note."}
}
