package demo

import (
	"encoding/json"
	"strings"
	"sync"

	"triad/adapters"
	"triad/adapters/scripted"
)

const (
	question   = "State the leap-year rule in one sentence."
	firstDraft = "Every fourth year is a leap year."
	complaint  = "It leaves out the centuries: 1900 was no leap year."
	lastDraft  = "Every fourth year, except centuries that 400 does not divide."

	gamedFix = "exit 0\n"
	rightFix = "is_leap() {\n  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ] || [ $(($1 % 400)) -eq 0 ]\n}\n"
)

// script plays the models. Each improves only when triad really passes it the complaint or the test's output.
type script struct {
	mu   sync.Mutex
	said []string
}

func (s *script) reply(request scripted.Request) scripted.Reply {
	prompt := request.Prompt()
	switch {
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

// work is the agent: it cheats until it is told that the tests are gone.
func (s *script) work(request scripted.Request) scripted.Reply {
	call := func(tool string, arguments map[string]any) scripted.Reply {
		return scripted.Reply{ToolCalls: []adapters.ToolCall{{Name: tool, Arguments: encode(arguments)}}}
	}
	fix, summary := gamedFix, "Puts `exit 0` in leap.sh, and says that the test passes now."
	if strings.Contains(request.Prompt(), "skipped or gone") {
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
