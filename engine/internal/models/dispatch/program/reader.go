package program

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/clip"
)

const (
	// maxTextBytes bounds an answer, and maxLineBytes an event, which may hold a tool's whole output.
	maxTextBytes, maxLineBytes = 4 << 20, 16 << 20
	maxComplaintBytes          = 600
)

// Reader follows one launch's output.
type Reader struct {
	// Progress is told of each tool that the program uses.
	Progress func(string)
	// Stop is called when the program would only wait for its plan to be renewed.
	Stop func()

	name           string
	preset         preset
	stdout, stderr []byte // what is left after the last whole line

	text []byte
	// newText says that a tool was used after the text so far, so that the next text replaces it.
	newText, truncated bool
	usage              *adapters.Usage
	// finished says that the program reported the end of its work.
	finished, stopped bool
	// complaint is its own account of a failure, and resetsAt is when it says that a limit lifts.
	complaint string
	resetsAt  time.Time
}

// NewReader returns a reader for a model's program.
func NewReader(spec *config.Program) *Reader {
	return &Reader{
		name: filepath.Base(spec.Command[0]), preset: presets[spec.Preset], Progress: func(string) {}, Stop: func() {},
	}
}

// Stdout takes the next part of the program's output.
func (r *Reader) Stdout(data []byte) {
	if r.preset.read == nil {
		r.say(string(data))
		return
	}
	r.stdout = eachLine(r.stdout, data, func(line []byte) { r.preset.read(r, line) })
}

// Stderr takes the next part of its log.
func (r *Reader) Stderr(data []byte) {
	if r.preset.readLog != nil {
		r.stderr = eachLine(r.stderr, data, func(line []byte) { r.preset.readLog(r, string(line)) })
	}
}

// eachLine returns the unfinished line. One that is too long loses its end, and is then no JSON.
func eachLine(pending, data []byte, take func([]byte)) []byte {
	for line := range bytes.Lines(data) {
		pending = append(pending, line[:min(len(line), maxLineBytes-len(pending))]...)
		if line[len(line)-1] == '\n' {
			take(pending)
			pending = pending[:0]
		}
	}
	return pending
}

func (r *Reader) say(text string) {
	if r.newText {
		r.text, r.newText, r.truncated = nil, false, false
	}
	room := min(len(text), maxTextBytes-len(r.text))
	r.text = append(r.text, text[:room]...)
	r.truncated = r.truncated || room < len(text)
}

func (r *Reader) sayAnew(text string) {
	r.newText = true
	r.say(text)
}

func (r *Reader) use(tool, subject string) {
	r.newText = true
	r.Progress(strings.TrimSpace(tool + " " + subject))
}

func (r *Reader) count(usage adapters.Usage) {
	r.usage = new(usage.Plus(*cmp.Or(r.usage, &adapters.Usage{})))
}

// Stopped reports whether the reader called Stop.
func (r *Reader) Stopped() bool { return r.stopped }

// End returns the program's answer, or its failure with the tokens that it reported. The exit status
// alone does not tell which, since some programs end with 0 when they are logged out.
func (r *Reader) End(launched sandbox.Launched, now time.Time) (adapters.Reply, *adapters.Error) {
	if r.preset.read != nil {
		r.preset.read(r, r.stdout)
	}
	text, log := plain(string(r.text)), plain(launched.Stderr)
	reply := adapters.Reply{
		Message:   adapters.Message{Role: adapters.Assistant, Text: text},
		Truncated: r.truncated,
		Bill:      adapters.Bill{Usage: r.usage},
	}
	complaint := r.complaint
	switch worked := len(launched.Edits.Changes) > 0; {
	case launched.TimedOut:
		said := cmp.Or(complaint, tail(log))
		return reply, r.failure(adapters.Timeout, "it ran out of time; raise the endpoint's timeoutMs. "+said)
	case r.stopped:
	case r.preset.read != nil && r.finished && launched.Exit == 0:
		return reply, nil
	case r.preset.read != nil:
		complaint = cmp.Or(complaint, tail(log), fmt.Sprintf("it ended with status %d and no answer", launched.Exit))
	case launched.Exit != 0:
		complaint = fmt.Sprintf("it ended with status %d. %s", launched.Exit, tail(log+"\n"+text))
		if log != "" && !isRefusal(text) {
			// Its text is then about its work, which may well concern quotas or logins.
			return reply, r.classify(kindOf(tail(log)), complaint, now)
		}
	case !worked && (isRefusal(text) || text == "" && kindOf(tail(log)) != adapters.Unavailable):
		complaint = cmp.Or(text, tail(log))
	default:
		return reply, nil
	}
	return reply, r.classify(kindOf(complaint), complaint, now)
}

func (r *Reader) classify(kind adapters.ErrorKind, complaint string, now time.Time) *adapters.Error {
	if !r.resetsAt.IsZero() {
		kind = adapters.RateLimit
	}
	failure := r.failure(kind, complaint)
	switch kind {
	case adapters.Auth:
		logIn := cmp.Or(r.preset.logIn,
			"log in with "+r.name+" itself, and name the folder of its login in the endpoint's loginPaths")
		failure.Message = fmt.Sprintf("not logged in; %s. It said: %s", logIn, failure.Message)
		failure.Unbilled = r.usage == nil || *r.usage == adapters.Usage{}
	case adapters.RateLimit:
		failure.RetryAfter = r.resetsAt.Sub(now)
		if failure.RetryAfter <= 0 {
			failure.RetryAfter = resetIn(complaint, now)
		}
	}
	return failure
}

func (r *Reader) failure(kind adapters.ErrorKind, message string) *adapters.Error {
	return &adapters.Error{Kind: kind, URL: r.name, Message: strings.Join(strings.Fields(plain(message)), " ")}
}

func plain(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(testreport.Plain(text), "?"))
}

// tail is the end of a log, where the cause is.
func tail(log string) string {
	return strings.ToValidUTF8(log[max(0, len(log)-maxComplaintBytes):], "")
}

func (r *Reader) complain(message string) {
	r.complaint, r.finished = clip.Head(message, maxComplaintBytes, "…"), false
}
