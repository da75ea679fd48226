package adapters_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

// recordings is beside the repository, which does not carry other projects' files.
const recordings = "../../shared/wire"

type recordedCall struct {
	Name      string
	Arguments any
}

type recording struct {
	File, ContentType string
	Protocol          adapters.Protocol
	Status            int
	Expect            struct {
		Text, Parameter string
		ToolCalls       []recordedCall
		Truncated       bool
		Usage           *adapters.Usage
		Error           adapters.ErrorKind
	}
}

func TestRecordedReplies(t *testing.T) {
	index, err := os.ReadFile(filepath.Join(recordings, "cases.json"))
	if os.IsNotExist(err) {
		t.Skip("recorded vendor replies are read from ../shared/wire beside the repository, which is absent")
	}
	var cases []recording
	if err := json.Unmarshal(index, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		t.Run(c.File, c.check)
	}
}

func (c recording) check(t *testing.T) {
	body, err := os.ReadFile(filepath.Join(recordings, c.File))
	if err != nil {
		t.Fatal(err)
	}
	server := provider(t, scripted.Reply{Status: c.Status, Header: http.Header{"Content-Type": {c.ContentType}}, Body: string(body)})
	model, want := modelAt(c.Protocol, server.URL, ""), c.Expect
	if want.Error != "" {
		failure := failureOf(t, model, askAll(), want.Error)
		same(t, failure.Parameter, want.Parameter)
		same(t, failure.Unbilled, true)
		return
	}
	reply := replyOf(t, model, askAll())
	calls := []recordedCall{}
	for _, call := range reply.Message.ToolCalls {
		parsed := recordedCall{Name: call.Name}
		if err := json.Unmarshal([]byte(call.Arguments), &parsed.Arguments); err != nil {
			t.Errorf("arguments %s: %v", call.Arguments, err)
		}
		calls = append(calls, parsed)
	}
	same(t, strings.TrimSpace(reply.Message.Text), strings.TrimSpace(want.Text))
	same(t, calls, want.ToolCalls)
	same(t, reply.Truncated, want.Truncated)
	same(t, reply.Bill.Usage, want.Usage)

	signatures := regexp.MustCompile(`"(?:signature|thoughtSignature|data)": ?"([^"]+)"`).FindAllStringSubmatch(string(body), -1)
	next := encoded(t, model, continued(askAll(), reply.Message))
	for _, signature := range signatures {
		holds(t, next, signature[1])
	}
}
