// Package wire is the part of a model call that is the same on every protocol: preparing a request,
// the HTTP exchange, limits, listing and the shape of failures.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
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
	read := func(a answer) *adapters.Error { return a.stream(reader) }
	failure = m.exchange(ctx, http.MethodPost, target, body.JSON, read)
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

func (m *model) parseBase() (*url.URL, *adapters.Error) {
	base, err := url.Parse(strings.TrimSpace(m.endpoint.BaseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, refuse(adapters.BadRequest,
			"the endpoint's baseUrl must be an http or https URL, such as https://api.example.com/v1")
	}
	base.Path = strings.TrimRight(base.Path, "/")
	base.RawPath, base.Fragment = "", ""
	return base, nil
}

// root is the base URL without a call's path that was pasted with it, and with its API version.
func (m *model) root() (*url.URL, *adapters.Error) {
	base, failure := m.parseBase()
	if failure != nil {
		return nil, failure
	}
	if before, call, found := strings.Cut(base.Path, "/models/"); found && strings.Contains(call, ":") {
		base.Path = before
		return base, nil
	}
	for _, suffix := range []string{"/chat/completions", "/responses", "/messages", "/models"} {
		if before, found := strings.CutSuffix(base.Path, suffix); found {
			base.Path = before
			return base, nil
		}
	}
	base.Path += m.missingVersion(base.Path)
	return base, nil
}

func (m *model) missingVersion(basePath string) string {
	last := path.Base(basePath)
	protocol, vendor := m.spec.Protocol, m.endpoint.Vendor
	switch {
	case vendor == "gemini" && protocol == adapters.OpenAI && last == "v1beta":
		return "/openai"
	case len(last) > 1 && last[0] == 'v' && last[1] >= '0' && last[1] <= '9':
		return ""
	// These two vendors' own clients add the version to any base, so relays publish theirs without it.
	case protocol == adapters.Anthropic:
		return "/v1"
	case protocol == adapters.Gemini:
		return "/v1beta"
	case vendor == "azure" && last == "openai":
		return "/v1"
	case basePath != "":
		return ""
	case vendor == "azure":
		return "/openai/v1"
	case vendor == "gemini":
		return "/v1beta/openai"
	}
	return "/v1"
}

func (m *model) callURL(model string) (*url.URL, *adapters.Error) {
	base, tail := m.root, m.spec.Path
	if m.endpoint.Path != "" {
		base, tail = m.parseBase, m.endpoint.Path
	}
	target, failure := base()
	if failure != nil {
		return nil, failure
	}
	tail, query, _ := strings.Cut(tail, "?")
	return join(target, strings.ReplaceAll(tail, "{model}", strings.TrimPrefix(model, "models/")), query), nil
}

// join changes only the path and the query, so no setting can move a request to another host.
func join(base *url.URL, tail, query string) *url.URL {
	joined := *base
	joined.Path += "/" + strings.TrimLeft(tail, "/")
	values := joined.Query()
	added, _ := url.ParseQuery(query)
	for name, value := range added {
		values[name] = value
	}
	joined.RawQuery = values.Encode()
	return &joined
}

// shown leaves out the parts of a URL that may hold a credential.
func shown(u *url.URL) string {
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}
