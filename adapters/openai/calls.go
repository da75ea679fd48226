package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

// calls joins the pieces of tool calls, whose ids and indexes no two vendors use alike.
type calls struct {
	list    []*call
	byID    map[string]*call
	byIndex map[int]*call
	// size counts the bytes of the names and arguments so far.
	size int
}

type call struct {
	id, name  string
	index     *int
	arguments strings.Builder
	// extra keeps unknown fields, such as Gemini's thought signature.
	extra wire.Object
}

type piece struct {
	id       string
	index    *int
	function struct {
		Name      string
		Arguments json.RawMessage
	}
}

func (c *calls) add(fields map[string]json.RawMessage) error {
	var p piece
	err := errors.Join(decode(fields["id"], &p.id), decode(fields["index"], &p.index),
		decode(fields["function"], &p.function))
	if err != nil {
		return err
	}
	current := c.continuedBy(p)
	if current == nil {
		current = &call{index: p.index, extra: wire.Object{}}
		c.list = append(c.list, current)
	}
	if current.name == "" {
		c.size += len(p.function.Name)
	}
	current.id = cmp.Or(current.id, p.id)
	current.name = cmp.Or(current.name, p.function.Name)
	if p.id != "" {
		c.byID[p.id] = current
	}
	if p.index != nil {
		c.byIndex[*p.index] = current
	}
	// A few servers send the arguments as an object instead of its text.
	var arguments string
	if err := decode(p.function.Arguments, &arguments); err != nil {
		arguments = string(p.function.Arguments)
	}
	current.arguments.WriteString(arguments)
	c.size += len(arguments)
	for name, value := range fields {
		if name != "id" && name != "index" && name != "type" && name != "function" && string(value) != "null" {
			current.extra[name] = value
		}
	}
	return nil
}

// continuedBy finds the call that a piece belongs to, or nil if it starts one.
func (c *calls) continuedBy(p piece) *call {
	named := p.function.Name != ""
	known := c.byID[p.id]
	switch {
	case known != nil && (p.index == nil || known.index == nil || *known.index == *p.index):
		return known
	case p.id != "" && known == nil && (named || p.index == nil):
		return nil
	case p.index != nil && (c.byIndex[*p.index] != nil || named || p.id != ""):
		return c.byIndex[*p.index]
	case named || len(c.list) == 0:
		return nil
	}
	return c.list[len(c.list)-1]
}

// finished returns the calls, each with an id of its own, and their unknown fields.
func (c *calls) finished() (list []adapters.ToolCall, extras []wire.Object) {
	taken := map[string]bool{"": true}
	for _, one := range c.list {
		if taken[one.id] {
			one.id = wire.NewID()
		}
		taken[one.id] = true
		list = append(list, adapters.ToolCall{ID: one.id, Name: one.name, Arguments: one.arguments.String()})
		extras = append(extras, one.extra)
	}
	return list, extras
}

func decode(data json.RawMessage, into any) error {
	if data == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}
