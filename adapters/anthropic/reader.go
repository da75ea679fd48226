package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// usage is repeated as running totals, so each report overwrites the last.
type usage struct {
	Input   wire.Count `json:"input_tokens"`
	Read    wire.Count `json:"cache_read_input_tokens"`
	Written wire.Count `json:"cache_creation_input_tokens"`
	Output  wire.Count `json:"output_tokens"`
}

type ending struct {
	StopReason  string                       `json:"stop_reason"`
	StopDetails struct{ Explanation string } `json:"stop_details"`
}

// event is a frame of a stream, or a whole message.
type event struct {
	Type    string
	Index   int
	Block   *block `json:"content_block"`
	Content []*block
	Message struct{ Usage json.RawMessage }
	Usage   json.RawMessage
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		ending
	}
	ending
}

// block is a content block as it started, and what has streamed into it since.
type block struct {
	start struct {
		Type, ID, Name, Text, Thinking, Signature string
		Input                                     json.RawMessage
	}
	raw             json.RawMessage
	body, signature strings.Builder
}

func (b *block) UnmarshalJSON(data []byte) error {
	return errors.Join(b.raw.UnmarshalJSON(data), json.Unmarshal(data, &b.start))
}

type reader struct {
	blocks  []*block
	byIndex map[int]*block
	usage   usage
	ending  ending
	stopped bool
	// streamed counts the bytes of the deltas.
	streamed int
}

func (r *reader) Read(frame []byte) (bool, error) {
	var e event
	if err := json.Unmarshal(frame, &e); err != nil {
		return false, err
	}
	// The output count at the start is a placeholder, and must not pass for the final one.
	if e.Type == "message_delta" && r.ending.StopReason == "" {
		r.usage.Output.Reported = false
	}
	for _, report := range []json.RawMessage{e.Message.Usage, e.Usage} {
		if report != nil {
			_ = json.Unmarshal(report, &r.usage) // usage of an odd shape stays unknown
		}
	}
	switch e.Type {
	case "content_block_start":
		r.open(e.Index, e.Block)
	case "content_block_delta":
		b := r.byIndex[e.Index]
		if b == nil {
			return false, errors.New("a delta came for a block that never started")
		}
		n, _ := b.body.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.PartialJSON)
		r.streamed += n
		b.signature.WriteString(e.Delta.Signature)
	case "message_delta":
		r.ending = cmp.Or(e.Delta.ending, r.ending)
	case "message_stop":
		r.stopped = true
	case "message", "":
		for i, b := range e.Content {
			r.open(i, b)
		}
		r.ending = e.ending
		r.stopped = e.Content != nil
	}
	return r.stopped, nil
}

func (r *reader) open(index int, b *block) {
	if b != nil {
		r.blocks = append(r.blocks, b)
		r.byIndex[index] = b
	}
}

func (r *reader) Content() int { return r.streamed + len(r.byIndex) }

func (r *reader) Turn() wire.Turn {
	u := r.usage
	turn := wire.Turn{
		Finish:   r.ending.StopReason,
		Detail:   r.ending.StopDetails.Explanation,
		Complete: r.stopped,
		Wrote:    len(r.blocks) > 0,
		CutAtCap: r.ending.StopReason == "",
		Bill:     adapters.Bill{Usage: wire.Usage(u.Input.Plus(u.Read).Plus(u.Written), u.Read, u.Written, u.Output)},
	}
	var text strings.Builder
	var replay []any
	for _, b := range r.blocks {
		start, body := b.start, b.body.String()
		switch start.Type {
		case "text":
			text.WriteString(start.Text + body)
			// The API sends blank text blocks, but refuses them.
			if strings.TrimSpace(start.Text+body) != "" {
				replay = append(replay, textBlock(start.Text+body))
			}
		case "thinking":
			replay = append(replay, wire.Object{"type": "thinking", "thinking": start.Thinking + body,
				"signature": cmp.Or(b.signature.String(), start.Signature)})
		case "tool_use":
			arguments := cmp.Or(body, string(start.Input))
			call := adapters.ToolCall{ID: cmp.Or(start.ID, wire.NewID()), Name: start.Name, Arguments: arguments}
			turn.Calls = append(turn.Calls, call)
			replay = append(replay, toolUseBlock(call))
		default:
			replay = append(replay, b.raw)
		}
	}
	turn.Text = text.String()
	if replay != nil {
		turn.Replay = replay
	}
	return turn
}
