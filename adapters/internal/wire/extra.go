package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"triad/adapters"
)

// addExtra merges the user's own fields into a body.
func addExtra(body Object, req adapters.Request) *adapters.Error {
	if len(req.ExtraBody) == 0 {
		return nil
	}
	// The round trip gives one type for every object and number, and a copy that is ours to change.
	var extra Object
	data, err := json.Marshal(req.ExtraBody)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&extra)
	}
	if err != nil {
		return refuse(adapters.BadRequest, "the model's extraBody cannot be written as JSON: %v", err)
	}
	if name, set := extra["model"]; set && name != req.Model {
		return refuse(adapters.BadRequest, "extraBody.model would call one model at the price of another; name it in the model's own model field")
	}
	merge(body, extra)
	return nil
}

func merge(into, from Object) {
	for name, value := range from {
		ours, oursIsObject := into[name].(Object)
		theirs, theirsIsObject := value.(Object)
		switch {
		case value == nil:
			delete(into, name)
		case oursIsObject && theirsIsObject:
			merge(ours, theirs)
		default:
			into[name] = value
		}
	}
}

// Cap says where a body bounds its output. Each entry is a path with dots.
type Cap struct {
	// Field is the cap that was sent, and must still be there.
	Field string
	// Rivals are other fields that a server may obey instead.
	Rivals []string
	// Copies are fields that ask for several replies.
	Copies []string
}

// in returns the most output tokens that the final body can be billed for.
func (c Cap) in(body Object) (int, *adapters.Error) {
	if lookUp(body, c.Field) == nil {
		return 0, refuse(adapters.BadRequest, "the model's extraBody removes %s, on which the spending caps rest; take that out and set maxTokens", c.Field)
	}
	tokens, failure := largest(body, append([]string{c.Field}, c.Rivals...))
	if failure != nil {
		return 0, failure
	}
	copies, failure := largest(body, c.Copies)
	return int(min(tokens*copies, math.MaxInt)), failure
}

func largest(body Object, paths []string) (int64, *adapters.Error) {
	most := int64(1)
	for _, path := range paths {
		value := lookUp(body, path)
		if value == nil {
			continue
		}
		_, quoted := value.(string)
		n, ok := number(fmt.Append(nil, value))
		if quoted || !ok || n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
			return 0, refuse(adapters.BadRequest, "%s must be a whole number from 1 to %d, since the spending caps rest on it; mend the model's extraBody or maxTokens", path, math.MaxInt32)
		}
		most = max(most, int64(n))
	}
	return most, nil
}

func lookUp(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(Object)
		value = object[name]
	}
	return value
}
