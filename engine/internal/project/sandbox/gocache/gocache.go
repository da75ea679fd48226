// Package gocache lends the user's warm Go build cache to a command that may not write it, by way of
// the go command's GOCACHEPROG protocol. An overlay has no need of it.
package gocache

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"triad/internal/atomicfile"
)

// Argument, as the first argument of this binary, makes it serve the protocol.
const Argument = "triad-go-cache"

// Command returns the value of GOCACHEPROG with which go reads warm and writes private.
func Command(executable, warm, private string) string {
	return `"` + executable + `" ` + Argument + ` "` + warm + `" "` + private + `"`
}

// ExpireTests does to the cache in dir what `go clean -testcache` does. Go reuses a pass even
// when a file that the test read through another process has changed.
func ExpireTests(dir string) error {
	now := time.Now()
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "testexpire.txt"), []byte(strconv.FormatInt(now.UnixNano(), 10)+"\n"), 0o644),
		// Trimming a cache that is about to be thrown away only takes time.
		os.WriteFile(filepath.Join(dir, "trim.txt"), []byte(strconv.FormatInt(now.Unix(), 10)), 0o644),
	)
}

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers the go command until it closes the connection.
func Serve(in io.Reader, out io.Writer, warm, private string) error {
	requests, responses := json.NewDecoder(in), json.NewEncoder(out)
	reply := response{KnownCommands: []string{"get", "put"}}
	for {
		if err := responses.Encode(reply); err != nil {
			return err
		}
		var req request
		var body []byte
		err := requests.Decode(&req)
		if err == nil && req.BodySize > 0 {
			err = requests.Decode(&body)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case req.Command == "put":
			reply = put(private, req, body)
		default:
			reply = get(private, req.ActionID)
			if reply.Miss {
				reply = get(warm, req.ActionID)
			}
		}
		reply.ID = req.ID
	}
}

// entryPath follows the layout of Go's own cache, where kind is "a" for an action and "d" for its output.
func entryPath(dir string, id []byte, kind string) string {
	return filepath.Join(dir, fmt.Sprintf("%.1x", id), fmt.Sprintf("%x-%s", id, kind))
}

func get(dir string, action []byte) response {
	entry, _ := os.ReadFile(entryPath(dir, action, "a"))
	var id, output []byte
	var size, nanos int64
	if _, err := fmt.Sscanf(string(entry), "v1 %x %x %d %d", &id, &output, &size, &nanos); err != nil {
		return response{Miss: true}
	}
	path := entryPath(dir, output, "d")
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return response{Miss: true}
	}
	return response{OutputID: output, Size: size, Time: new(time.Unix(0, nanos)), DiskPath: path}
}

func put(dir string, req request, body []byte) response {
	path := entryPath(dir, req.OutputID, "d")
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", req.ActionID, req.OutputID, len(body), time.Now().UnixNano())
	// Another go command may share the cache, and must never see half a file.
	err := errors.Join(atomicfile.WriteUnsynced(path, body, 0o644),
		atomicfile.WriteUnsynced(entryPath(dir, req.ActionID, "a"), entry, 0o644))
	if err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: path}
}
