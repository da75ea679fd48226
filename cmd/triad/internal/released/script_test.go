package released

import (
	"fmt"
	"slices"
	"strings"

	"triad/adapters"
	"triad/adapters/scripted"
)

// The scripts here answer from the request alone, so that a resumed run gets the replies of an unbroken one.

// usage is the same for every reply, so that a run's cost does not depend on the length of a path.
var usage = &adapters.Usage{Input: 1000, Output: 50}

var (
	passes    = say(`{"pass": true, "score": 9, "summary": "It is sound.", "issues": []}`)
	noBalance = always(scripted.Reply{Status: 402, Body: `{"error": {"message": "Insufficient Balance"}}`})
)

func always(reply scripted.Reply) script {
	return func(scripted.Request) scripted.Reply { return reply }
}

func say(text string) script { return always(scripted.Reply{Text: text, Usage: usage}) }

func fails(issues ...object) script {
	return say(encode(object{"pass": false, "score": 3, "summary": "It needs work.", "issues": issues}))
}

func issue(text, file, quote string) object {
	return object{"text": text, "severity": "major", "file": file, "quote": quote}
}

// when chooses a script by whether the prompt holds a text.
func when(text string, then, otherwise script) script {
	return func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Prompt(), text) {
			return then(request)
		}
		return otherwise(request)
	}
}

// turns answers each turn of a conversation with the next script, and then repeats the last.
func turns(scripts ...script) script {
	return func(request scripted.Request) scripted.Reply {
		return scripts[min(len(request.Messages)/2, len(scripts)-1)](request)
	}
}

// use calls tools, under ids that follow from the turn.
func use(calls ...adapters.ToolCall) script {
	return func(request scripted.Request) scripted.Reply {
		named := slices.Clone(calls)
		for i := range named {
			named[i].ID = fmt.Sprintf("call%03d%02d", len(request.Messages), i)
		}
		return scripted.Reply{ToolCalls: named, Usage: usage}
	}
}

func tool(name string, arguments object) adapters.ToolCall {
	return adapters.ToolCall{Name: name, Arguments: encode(arguments)}
}

func read(path string) adapters.ToolCall { return tool("read", object{"path": path}) }

func write(path, content string) adapters.ToolCall {
	return tool("write", object{"path": path, "content": content})
}

func report(status, summary string, blocking ...string) adapters.ToolCall {
	return tool("report", object{"status": status, "summary": summary, "blocking": append([]string{}, blocking...)})
}

func offers(request scripted.Request, name string) bool {
	return strings.Contains(string(request.Body), `"name":"`+name+`"`)
}

// checksAChange reports whether a request is a verifier's, or that of the author of independent tests.
func checksAChange(request scripted.Request) bool {
	return strings.HasPrefix(request.System, "You verify work") || offers(request, "write_test")
}

// reviews answers the first release's reviewer, which reported through a tool, and the later ones, which give a verdict.
func reviews(byReport, byVerdict script) script {
	return func(request scripted.Request) scripted.Reply {
		if offers(request, "report") {
			return byReport(request)
		}
		return byVerdict(request)
	}
}
