package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
)

const (
	maxMessage = 16 << 20
	// idWithin is how near to an end of an oversized message its id is looked for.
	idWithin = 256
)

// line is one message or, for one past the limit, only its id.
type line struct {
	data    []byte
	tooLong bool
	id      json.RawMessage
}

func readLines(ctx context.Context, in io.Reader, lines chan<- line) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		next, err := readLine(reader)
		if next.tooLong || len(next.data) > 0 {
			select {
			case lines <- next:
			case <-ctx.Done():
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine keeps no more than the limit in memory, however long the line is.
func readLine(reader *bufio.Reader) (line, error) {
	var chunks [][]byte
	var tail []byte
	for size := 0; ; {
		chunk, err := reader.ReadSlice('\n')
		size += len(bytes.TrimRight(chunk, "\r\n"))
		if size <= maxMessage {
			chunks = append(chunks, bytes.Clone(chunk))
		}
		tail = append(tail[max(len(tail)-idWithin, 0):], chunk[max(len(chunk)-idWithin, 0):]...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > maxMessage:
			return line{tooLong: true, id: findID(chunks[0][:idWithin], tail)}, err
		default:
			// PowerShell starts what it pipes with a byte-order mark.
			return line{data: bytes.TrimSpace(bytes.TrimPrefix(slices.Concat(chunks...), []byte("\ufeff")))}, err
		}
	}
}

// findID finds a request's id before its params or after them, where hosts put it, so that the
// refusal reaches the call that is waiting for it.
func findID(head, tail []byte) json.RawMessage {
	const id = `"id"\s*:\s*(-?\d+|"[^"\\]*")`
	match := regexp.MustCompile(`^\s*\{[^{]*?` + id).FindSubmatch(head)
	if match == nil {
		match = regexp.MustCompile(id + `[^{}]*\}\s*$`).FindSubmatch(tail)
	}
	if match == nil || !json.Valid(match[1]) {
		return nil
	}
	return match[1]
}
