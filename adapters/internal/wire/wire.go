// Package wire is the part of a model call that is the same on every protocol: preparing a request,
// the HTTP exchange, limits, listing and the shape of failures.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"triad/adapters"
)

// Object is a JSON object under construction. ExtraBody merges into nested Objects.
type Object = map[string]any

// Spec is what sets one protocol apart.
type Spec struct {
	Protocol adapters.Protocol
	// Path follows the base URL, and may hold {model} and a query.
	Path string
	// KeyHeader carries the key. Without one, the key is a bearer token.
	KeyHeader string
	Headers   map[string]string
	// PageQuery asks the list of models for large pages.
	PageQuery string
	// Build gets a prepared request: its quirks are applied, and only its own turns have a Replay.
	Build     func(Prepared) (Object, Cap)
	NewReader func() Reader
}

// Reader gathers one reply.
type Reader interface {
	// Read takes one event, or a whole JSON reply, and says whether it was the last.
	Read(frame []byte) (last bool, err error)
	// Content grows whenever the model has produced something, reasoning included, and at no other time.
	Content() int
	// Turn returns what has arrived so far.
	Turn() Turn
}

type model struct {
	spec     Spec
	endpoint adapters.Endpoint
}

// New joins a protocol to an endpoint. It does no work until the model is used.
func New(spec Spec, endpoint adapters.Endpoint) adapters.Model {
	endpoint.Key = strings.TrimSpace(endpoint.Key)
	return &model{spec, endpoint}
}

func (m *model) Encode(req adapters.Request) (adapters.Body, error) {
	target, failure := m.callURL(req.Model)
	if failure != nil {
		return adapters.Body{}, m.present(failure, nil)
	}
	body, failure := m.encode(req, m.origin(target, req.Model))
	if failure != nil {
		return adapters.Body{}, m.present(failure, target)
	}
	return body, nil
}

func (m *model) encode(req adapters.Request, origin string) (adapters.Body, *adapters.Error) {
	prepared, failure := prepare(req, origin)
	if failure != nil {
		return adapters.Body{}, failure
	}
	object, limit := m.spec.Build(prepared)
	if failure := addExtra(object, req); failure != nil {
		return adapters.Body{}, failure
	}
	maxOutput, failure := limit.in(object)
	if failure != nil {
		return adapters.Body{}, failure
	}
	data, err := marshal(object)
	if err != nil {
		return adapters.Body{}, refuse(adapters.BadRequest, "the request cannot be written as JSON: %v", err)
	}
	return adapters.Body{Model: req.Model, JSON: data, MaxOutput: maxOutput, HasImages: prepared.hasImages()}, nil
}

func (m *model) Send(ctx context.Context, body adapters.Body) (adapters.Reply, error) {
	target, failure := m.callURL(body.Model)
	if failure == nil && body.HasImages && m.endpoint.Vendor == "ollama" {
		failure = m.checkVision(ctx, body.Model)
	}
	if failure != nil {
		return adapters.Reply{}, m.present(failure, target)
	}
	reader := m.spec.NewReader()
	failure = m.exchange(ctx, http.MethodPost, target, body.JSON, func(a answer) *adapters.Error { return a.stream(reader) })
	reply, failure := reader.Turn().settle(failure, body, m.origin(target, body.Model))
	if failure != nil {
		return adapters.Reply{}, m.present(failure, target)
	}
	return reply, nil
}

// origin names who may be sent a turn's reasoning again.
func (m *model) origin(target *url.URL, model string) string {
	return string(m.spec.Protocol) + " " + shown(target) + " " + model
}

// marshal leaves <, > and & alone, since escaping them would swell the size that a call is priced by.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
