package gocache

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/project/workspace/treetest"
)

type files = map[string]string

var (
	must           = treetest.Must
	action, output = []byte{0xaa, 1}, []byte{0xbb, 2}
	getting        = request{ID: 7, Command: "get", ActionID: action}
)

// entry is an action's record as the go command writes it.
const entry = "v1 aa01 bb02                    4           1700000000\n"

// serve returns the answers that follow the greeting.
func serve(t *testing.T, warm, private string, messages ...any) (replies []response) {
	t.Helper()
	var in, out bytes.Buffer
	for _, message := range messages {
		must(t, json.NewEncoder(&in).Encode(message))
	}
	must(t, Serve(&in, &out, warm, private))
	for decoder := json.NewDecoder(&out); decoder.More(); {
		var reply response
		must(t, decoder.Decode(&reply))
		replies = append(replies, reply)
	}
	if got := strings.Join(replies[0].KnownCommands, " "); got != "get put" {
		t.Fatalf("the greeting offers %q", got)
	}
	return replies[1:]
}

func TestOnlyAWholeWarmEntryIsAHit(t *testing.T) {
	for name, tree := range map[string]files{
		"whole":         {"aa/aa01-a": entry, "bb/bb02-d": "warm"},
		"empty cache":   {},
		"no output":     {"aa/aa01-a": entry},
		"cut output":    {"aa/aa01-a": entry, "bb/bb02-d": "wa"},
		"cut record":    {"aa/aa01-a": entry[:12], "bb/bb02-d": "warm"},
		"output folder": {"aa/aa01-a": entry, "bb/bb02-d/program": "warm"},
	} {
		warm := t.TempDir()
		treetest.Write(t, warm, tree)
		got := serve(t, warm, t.TempDir(), getting)[0]
		if got.ID != getting.ID || got.Miss != (name != "whole") {
			t.Errorf("%s: %+v", name, got)
		} else if !got.Miss && (got.DiskPath != filepath.Join(warm, "bb", "bb02-d") || got.Size != 4 || !bytes.Equal(got.OutputID, output) || got.Time.UnixNano() != 1700000000) {
			t.Errorf("the hit is %+v", got)
		}
	}
}

func TestAPutIsPrivateAndHidesTheWarmEntry(t *testing.T) {
	for _, body := range []string{"新\r\n\x00", ""} {
		warm, private := t.TempDir(), filepath.Join(t.TempDir(), "缓存")
		treetest.Write(t, warm, files{"aa/aa01-a": entry, "bb/bb02-d": "warm"})
		before := treetest.Read(t, warm)
		messages := []any{request{ID: 1, Command: "put", ActionID: action, OutputID: output, BodySize: int64(len(body))}}
		if body != "" {
			messages = append(messages, []byte(body))
		}
		replies := serve(t, warm, private, append(messages, getting)...)
		data, err := os.ReadFile(replies[1].DiskPath)
		if err != nil || string(data) != body || replies[0].DiskPath != replies[1].DiskPath || !maps.Equal(treetest.Read(t, warm), before) {
			t.Errorf("%q came back as %q (%v) in %+v", body, data, err, replies)
		}
	}
}

func TestAFailedPutIsAnsweredButABrokenRequestEndsTheService(t *testing.T) {
	dir := t.TempDir()
	treetest.Write(t, dir, files{"file": ""})
	replies := serve(t, dir, filepath.Join(dir, "file"), request{Command: "put", ActionID: action, OutputID: output}, getting)
	if replies[0].Err == "" || !replies[1].Miss {
		t.Errorf("got %+v", replies)
	}
	if err := Serve(strings.NewReader(`{"ID":`), &bytes.Buffer{}, dir, dir); err == nil {
		t.Error("half a request passed for the end")
	}
}

func TestExpireTestsWritesTheTimeAsGoReadsIt(t *testing.T) {
	dir, before := filepath.Join(t.TempDir(), "new"), time.Now().UnixNano()
	must(t, ExpireTests(dir))
	text, ended := strings.CutSuffix(treetest.Read(t, dir)["testexpire.txt"], "\n")
	if nanos, err := strconv.ParseInt(text, 10, 64); err != nil || !ended || nanos < before {
		t.Errorf("got %q, with a newline: %t", text, ended)
	}
}
