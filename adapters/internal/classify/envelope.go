package classify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// envelope is what could be read from an error body, whichever vendor shaped it.
type envelope struct {
	message, param string
	// codes holds every code, type and status word.
	codes []string
	// status is an HTTP status given inside the body.
	status     int
	quotaIDs   []string
	retryDelay time.Duration
}

func parse(body []byte) envelope {
	var e envelope
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		value = string(bytes.TrimSpace(body))
	}
	e.read(value)
	return e
}

func (e *envelope) read(value any) {
	switch v := value.(type) {
	case string:
		e.add(v)
	case []any:
		for _, item := range v[:min(len(v), 8)] {
			e.read(item)
		}
	case map[string]any:
		if inner := nestedError(v); inner != nil {
			e.read(inner)
			if _, whole := inner.(map[string]any); whole {
				return
			}
		}
		e.readObject(v)
	}
}

func (e *envelope) add(text string) {
	if e.message != "" && text != "" {
		e.message += ": "
	}
	e.message += text
}

func (e *envelope) readObject(v map[string]any) {
	for _, key := range []string{"code", "status_code", "type", "status"} {
		e.readCode(v[key])
	}
	param, _ := v["param"].(string)
	e.param = cmp.Or(e.param, param)
	if location, ok := v["loc"].([]any); ok {
		e.add(strings.Trim(fmt.Sprint(location), "[]"))
	}
	for _, key := range []string{"message", "msg", "status_msg", "detail", "failed_generation"} {
		e.read(v[key])
	}
	// OpenRouter wraps the real cause as text.
	if metadata, ok := v["metadata"].(map[string]any); ok {
		if raw, ok := metadata["raw"].(string); ok {
			cause := parse([]byte(raw))
			e.add(cause.message)
			e.param = cmp.Or(e.param, cause.param)
			e.codes = append(e.codes, cause.codes...)
		}
	}
	for _, detail := range objects(v["details"]) {
		if delay, ok := detail["retryDelay"].(string); ok {
			e.retryDelay, _ = time.ParseDuration(delay)
		}
		for _, violation := range objects(detail["violations"]) {
			e.quotaIDs = append(e.quotaIDs, fmt.Sprint(violation["quotaId"]))
		}
	}
}

func (e *envelope) readCode(value any) {
	code, _ := value.(string)
	if number, ok := value.(float64); ok {
		code = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if code == "" || code == "error" {
		return
	}
	e.codes = append(e.codes, code)
	if status, _ := strconv.Atoi(code); status >= 400 && status < 600 {
		e.status = cmp.Or(e.status, status)
	}
}

// nestedError finds the error that a body or frame carries, perhaps beside a normal reply.
func nestedError(v map[string]any) any {
	switch inner := v["error"].(type) {
	case string:
		if inner != "" {
			return inner
		}
	case map[string]any:
		if filled(inner["message"]) || filled(inner["code"]) || filled(inner["type"]) {
			return inner
		}
	}
	if base, ok := v["base_resp"].(map[string]any); ok && filled(base["status_code"]) {
		return base
	}
	if response, ok := v["response"].(map[string]any); ok {
		return nestedError(response)
	}
	if choices := objects(v["choices"]); len(choices) > 0 {
		return nestedError(choices[0])
	}
	return nil
}

func filled(value any) bool { return value != nil && value != "" && value != 0.0 }

func objects(value any) []map[string]any {
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

// HoldsError says whether a frame, or a body that came with status 200, reports a failure.
func HoldsError(frame []byte) bool {
	if !bytes.Contains(frame, []byte(`"error"`)) && !bytes.Contains(frame, []byte(`"base_resp"`)) {
		return false
	}
	var v map[string]any
	if err := json.Unmarshal(frame, &v); err != nil {
		return false
	}
	return v["type"] == "error" || v["object"] == "error" || nestedError(v) != nil
}
