package testreport

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"triad/engine/internal/text/clip"
)

// pattern compiles at first use, since this binary also starts as a helper for every test binary.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	terminalCode = pattern(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-9A-Z])`)
	lastWord     = pattern(`[^\s:.]*$`)
)

// Plain takes colours and other terminal codes out of text.
func Plain(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCode().ReplaceAllString(text, "")
}

const (
	maxLine    = 64 << 10
	maxOutput  = 4000     // of one test
	maxFile    = 64 << 20 // of a log or report
	maxTests   = 200_000  // of one command
	maxName    = 500
	maxMissing = 10
)

// lineWriter passes on each line with its line break, and a longer one than maxLine in pieces.
type lineWriter struct {
	take    func(line string)
	partial []byte
}

func (l *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.partial = append(l.partial, piece...)
		if piece[len(piece)-1] == '\n' || len(l.partial) > maxLine {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lineWriter) flush() {
	if len(l.partial) > 0 {
		l.take(string(l.partial))
		l.partial = l.partial[:0]
	}
}

// excerpt collects text of any length, of which it keeps the two ends.
type excerpt struct{ text []byte }

func (e *excerpt) add(text string) {
	e.text = append(e.text, text...)
	if len(e.text) > 8*maxOutput {
		e.text = []byte(clip.Middle(string(e.text), 2*maxOutput))
	}
}

func (e *excerpt) String() string { return string(e.text) }

// readRegular returns nothing for a file that is too large, or for a pipe that a command left in a file's place.
func readRegular(path string) []byte {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil
	}
	// A running command can still swap the file for a pipe. So the open must not wait, and the read needs an offset.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, info.Size())
	n, _ := file.ReadAt(data, 0)
	return data[:n]
}
