package program

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"triad/adapters"
)

// decode keeps what fits of an event, since the programs add and change fields from release to release.
func decode[T any](line []byte) (event T) {
	_ = json.Unmarshal(line, &event)
	return event
}

// subject holds the arguments that say what a tool works on.
type subject struct {
	Command, Pattern, FilePath string
	Path                       string `json:"file_path"`
}

func (s subject) String() string { return cmp.Or(s.Command, s.Path, s.FilePath, s.Pattern) }

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct{ Type, Text, Command string }
	Usage         struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
		Output     int64 `json:"output_tokens"`
	}
}

func readCodex(r *Reader, line []byte) {
	switch e := decode[codexEvent](line); {
	case e.Type == "item.completed" && e.Item.Type == "agent_message":
		r.sayAnew(e.Item.Text)
	case e.Type == "item.started":
		r.use(e.Item.Type, e.Item.Command)
	case e.Type == "turn.completed":
		u := e.Usage
		fresh := u.Input - u.CacheRead - u.CacheWrite
		r.count(adapters.Usage{Input: fresh, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output})
		r.finished = true
	case e.Type == "error" || e.Type == "turn.failed":
		r.complain(cmp.Or(e.Error.Message, e.Message))
		r.Progress(r.complaint)
	}
}

type claudeEvent struct {
	Type, Subtype, Result string
	Errors                []string
	IsError               bool `json:"is_error"`
	Message               struct {
		Content []struct {
			Type, Name string
			Input      subject
		}
	}
	Limit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
	Usage struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
		Output     int64 `json:"output_tokens"`
	}
}

func readClaude(r *Reader, line []byte) {
	switch e := decode[claudeEvent](line); e.Type {
	case "assistant":
		for _, block := range e.Message.Content {
			if block.Type == "tool_use" {
				r.use(block.Name, block.Input.String())
			}
		}
	case "rate_limit_event":
		r.resetsAt = time.Time{}
		if e.Limit.Status == "rejected" {
			r.resetsAt = time.Unix(e.Limit.ResetsAt, 0)
		}
	case "result":
		r.count(adapters.Usage(e.Usage))
		r.sayAnew(e.Result)
		r.finished = true
		if e.IsError || strings.HasPrefix(e.Subtype, "error") {
			r.complain(cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype))
		}
	}
}

type geminiEvent struct {
	Type, Role, Content, Status, Message string
	Tool                                 string `json:"tool_name"`
	Parameters                           subject
	Error                                struct{ Message string }
	Stats                                struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
		Cached int64
	}
}

func readGemini(r *Reader, line []byte) {
	switch e := decode[geminiEvent](line); {
	case e.Type == "message" && e.Role == "assistant":
		r.truncated = false
		r.say(e.Content)
	case e.Type == "tool_use":
		r.use(e.Tool, e.Parameters.String())
	case e.Type == "error":
		// It reports success even after it has stopped for a loop or for its limit on turns.
		r.truncated = true
		r.complain(e.Message)
	case e.Type == "result":
		s := e.Stats // Only the total holds the reasoning.
		r.count(adapters.Usage{Input: s.Input - s.Cached, CacheRead: s.Cached, Output: max(s.Output, s.Total-s.Input)})
		r.finished = true
		if e.Status != "success" {
			r.complain(cmp.Or(e.Error.Message, r.complaint))
		}
	}
}

type opencodeEvent struct {
	Type  string
	Error struct {
		Type, Message string
		Status        json.Number
		// Name and Data are those of version 1.
		Name string
		Data struct {
			Message    string
			StatusCode json.Number
		}
	}
	Part struct {
		Text, Tool, Reason string
		State              struct{ Input subject }
		Tokens             struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
}

func readOpencode(r *Reader, line []byte) {
	switch e := decode[opencodeEvent](line); e.Type {
	case "text":
		r.sayAnew(e.Part.Text)
	case "tool_use":
		r.use(e.Part.Tool, e.Part.State.Input.String())
	case "step_finish":
		t := e.Part.Tokens
		output := t.Output + t.Reasoning
		r.count(adapters.Usage{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: output})
		r.finished = e.Part.Reason != "tool-calls"
		r.truncated = r.truncated || slices.Contains([]string{"length", "content-filter", "error"}, e.Part.Reason)
	case "error":
		f := e.Error
		r.complain(f.Type + f.Name + " " + string(f.Status+f.Data.StatusCode) + " " + f.Message + f.Data.Message)
	}
}

type dshEvent struct {
	Type, Phase, Text, Tool string
	Input                   subject
	Usage                   struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64 }
	Reason                  struct {
		Kind  string
		Error struct {
			Message string
			Status  json.Number
		}
	}
}

func readDSH(r *Reader, line []byte) {
	switch e := decode[dshEvent](line); {
	case e.Type == "tool_call":
		r.use(e.Tool, e.Input.String())
	case e.Phase == "step_end":
		u := e.Usage
		r.count(adapters.Usage{
			Input: u.InputTokens, CacheRead: u.CacheReadTokens, CacheWrite: u.CacheWriteTokens, Output: u.OutputTokens,
		})
	case e.Phase == "turn_end" && e.Reason.Kind != "completed":
		r.complain(string(e.Reason.Error.Status) + " " + cmp.Or(e.Reason.Error.Message, "it stopped: "+e.Reason.Kind))
	case e.Type == "final":
		r.sayAnew(e.Text)
		r.finished = true // after a turn that failed, its status is not 0
	}
}

// readOpencodeLog finds a used-up plan, which opencode 1 reports nowhere else: it sleeps until the reset.
func readOpencodeLog(r *Reader, line string) {
	_, cause, found := strings.Cut(line, "error.error=")
	if found && strings.Contains(line, `message="stream error"`) && usedUp().MatchString(cause) {
		r.complain(strings.Trim(cause, "\"\r\n"))
		r.stopped = true
		r.Stop()
	}
}
