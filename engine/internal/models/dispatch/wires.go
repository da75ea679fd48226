package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"triad/adapters"
	"triad/adapters/anthropic"
	"triad/adapters/gemini"
	"triad/adapters/openai"
	"triad/adapters/responses"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// listWithin keeps a silent endpoint from holding its caller past a host's time-out.
const listWithin = 15 * time.Second

// wires has the adapter of each protocol.
var wires = map[adapters.Protocol]func(adapters.Endpoint) adapters.Model{
	adapters.OpenAI:    openai.New,
	adapters.Responses: responses.New,
	adapters.Anthropic: anthropic.New,
	adapters.Gemini:    gemini.New,
}

// wireFor returns the adapter for a target, with the key that belongs to its origin.
func wireFor(ctx context.Context, configs *config.Store, target config.Target) (adapters.Model, error) {
	connect, ok := wires[target.Protocol]
	if !ok {
		return nil, fault.New(fault.Config, "endpoint %q has the protocol %q, which triad cannot speak",
			target.EndpointID, target.Protocol)
	}
	key, err := configs.Key(ctx, target)
	if err != nil {
		return nil, err
	}
	target.Endpoint.Key = key
	return connect(target.Endpoint), nil
}

// List returns an endpoint's own list of models, which costs nothing and so needs no run.
func List(ctx context.Context, configs *config.Store, target config.Target) ([]adapters.Listed, error) {
	if target.Program != nil {
		// An agent program has no list, and takes whatever name it is given.
		return []adapters.Listed{{ID: cmp.Or(target.Name, config.DefaultModel)}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listWithin)
	defer cancel()
	wire, err := wireFor(ctx, configs, target)
	if err != nil {
		return nil, err
	}
	listed, err := wire.List(ctx)
	failure, ok := errors.AsType[*adapters.Error](err)
	if !ok {
		return listed, err
	}
	fix := ""
	if failure.Kind == adapters.Auth {
		fix = remedy(target, failure)
	}
	return nil, fault.New(fault.Kind(failure.Kind), "endpoint %q: %w%s", target.EndpointID, failure, fix)
}

// IsListed reports whether a list has a model. Ollama lists one without a tag as name:latest, and
// Anthropic lists some only under their dated names.
func IsListed(listed []adapters.Listed, name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), "models/")
	return slices.ContainsFunc(listed, func(m adapters.Listed) bool {
		return strings.EqualFold(m.ID, name) || catalog.Undated(strings.TrimSuffix(m.ID, ":latest")) == name
	})
}
