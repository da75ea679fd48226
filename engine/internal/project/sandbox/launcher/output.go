package launcher

import (
	"fmt"
	"strings"
)

// The tail gets more room, since test runners sum up at the end. With the note between them the
// two stay within 64,000 bytes.
const (
	headBytes = 16_000
	tailBytes = 47_900
)

// headAndTail keeps the two ends of a stream of any length.
type headAndTail struct {
	head, tail []byte
	total      int64
}

func (h *headAndTail) Write(data []byte) (int, error) {
	h.total += int64(len(data))
	room := min(headBytes-len(h.head), len(data))
	h.head, h.tail = append(h.head, data[:room]...), append(h.tail, data[room:]...)
	if len(h.tail) > 4*tailBytes {
		h.tail = append(h.tail[:0], h.tail[len(h.tail)-tailBytes:]...)
	}
	return len(data), nil
}

func (h *headAndTail) String() string {
	tail := h.tail[max(0, len(h.tail)-tailBytes):]
	note := ""
	if dropped := h.total - int64(len(h.head)+len(tail)); dropped > 0 {
		note = fmt.Sprintf("\n[... %d bytes left out ...]\n", dropped)
	}
	return strings.ToValidUTF8(string(h.head)+note+string(tail), "?")
}
