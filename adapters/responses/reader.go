package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

type response struct {
	Status     string
	Output     []item
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input   wire.Count `json:"input_tokens"`
		Output  wire.Count `json:"output_tokens"`
		Details struct {
			Cached  wire.Count `json:"cached_tokens"`
			Written wire.Count `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		Cost  json.RawMessage
		Ticks json.RawMessage `json:"cost_in_usd_ticks"`
	}
}

// item is an output item: what we read of it, and all of it for replay.
type item struct {
	known struct {
		Type, Name, Arguments string
		CallID                string `json:"call_id"`
		Encrypted             string `json:"encrypted_content"`
		Content               []struct{ Text, Refusal string }
	}
	fields map[string]json.RawMessage
}

func (i *item) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &i.known) // other kinds of item use these names for other things
	return json.Unmarshal(data, &i.fields)
}

type reader struct {
	deltas strings.Builder
	items  []item
	final  *response
	wrote  bool
	// streamed counts the bytes of the deltas of every kind.
	streamed int
}

func (r *reader) Read(frame []byte) (bool, error) {
	var event struct {
		Type     string
		Delta    any
		Item     item
		Response json.RawMessage
		Output   json.RawMessage
	}
	if err := json.Unmarshal(frame, &event); err != nil {
		return false, err
	}
	r.wrote = r.wrote || event.Delta != nil || event.Item.fields != nil
	text, _ := event.Delta.(string)
	r.streamed += len(text)
	switch event.Type {
	case "response.output_text.delta":
		r.deltas.WriteString(text)
	case "response.output_item.done":
		r.items = append(r.items, event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return true, r.end(event.Response, strings.TrimPrefix(event.Type, "response."))
	case "":
		if event.Output != nil {
			return true, r.end(frame, "completed")
		}
	}
	return false, nil
}

func (r *reader) end(data []byte, status string) error {
	final := response{Status: status}
	if err := json.Unmarshal(data, &final); err != nil {
		return err
	}
	r.final = &final
	// Some relays send the items only one by one, and some only at the end.
	if len(final.Output) >= len(r.items) {
		r.items = final.Output
	}
	return nil
}

func (r *reader) Content() int { return r.streamed + len(r.items) }

func (r *reader) Turn() wire.Turn {
	// Ollama and llama.cpp call a reply "completed" that stopped at the cap.
	turn := wire.Turn{Wrote: r.wrote || len(r.items) > 0, CutAtCap: true}
	if r.final == nil {
		return turn
	}
	usage := r.final.Usage
	turn.Complete = true
	turn.Finish = cmp.Or(r.final.Incomplete.Reason, r.final.Status)
	turn.Bill = adapters.Bill{
		Usage:   wire.Usage(usage.Input, usage.Details.Cached, usage.Details.Written, usage.Output),
		CostUSD: cmp.Or(wire.Cost(1, usage.Cost), wire.Cost(1e10, usage.Ticks)),
	}
	r.readItems(&turn)
	if turn.Text == "" && r.deltas.Len() > 0 {
		turn.Text, turn.Replay = r.deltas.String(), nil
	}
	return turn
}

func (r *reader) readItems(turn *wire.Turn) {
	var text strings.Builder
	var replay []map[string]json.RawMessage
	for _, it := range r.items {
		switch it.known.Type {
		case "message":
			for _, part := range it.known.Content {
				text.WriteString(part.Text)
				if part.Refusal != "" {
					turn.Finish, turn.Detail = "refusal", part.Refusal
				}
			}
		case "function_call":
			if it.known.CallID == "" {
				it.known.CallID = wire.NewID()
				it.fields["call_id"] = json.RawMessage(`"` + it.known.CallID + `"`)
			}
			call := adapters.ToolCall{ID: it.known.CallID, Name: it.known.Name, Arguments: it.known.Arguments}
			turn.Calls = append(turn.Calls, call)
		case "reasoning":
			// Nothing is stored, so an item that holds only an id cannot be looked up again.
			if it.known.Encrypted == "" {
				continue
			}
		}
		replay = append(replay, it.fields)
	}
	turn.Text = text.String()
	if replay != nil {
		turn.Replay = replay
	}
}
