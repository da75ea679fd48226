package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"triad/adapters"
	"triad/adapters/internal/classify"
)

const maxPages = 50

// page is a page of any vendor's list of models.
type page struct {
	Data, Models  []entry
	HasMore       bool   `json:"has_more"`
	LastID        string `json:"last_id"`
	NextPageToken string
}

type entry struct {
	ID, Name, DisplayName string
	Label                 string   `json:"display_name"`
	Methods               []string `json:"supportedGenerationMethods"`

	InputTokenLimit, OutputTokenLimit Count
	ContextLength                     Count `json:"context_length"`
	ContextWindow                     Count `json:"context_window"`
	MaxContextLength                  Count `json:"max_context_length"`
	MaxModelLen                       Count `json:"max_model_len"`
	MaxInputTokens                    Count `json:"max_input_tokens"`
	MaxTokens                         Count `json:"max_tokens"`
	MaxCompletionTokens               Count `json:"max_completion_tokens"`
	TopProvider                       struct {
		MaxCompletionTokens Count `json:"max_completion_tokens"`
	} `json:"top_provider"`
}

func (e entry) listed() adapters.Listed {
	if e.ID == "" {
		e.ID, e.Name = e.Name, ""
	}
	return adapters.Listed{
		ID:   strings.TrimPrefix(e.ID, "models/"),
		Name: cmp.Or(e.Label, e.DisplayName, e.Name),
		ContextTokens: int(Largest(e.InputTokenLimit, e.ContextLength, e.ContextWindow, e.MaxContextLength,
			e.MaxModelLen, e.MaxInputTokens).N),
		MaxTokens: int(Largest(e.OutputTokenLimit, e.MaxTokens, e.MaxCompletionTokens,
			e.TopProvider.MaxCompletionTokens).N),
	}
}

// next is the query for the following page, or nothing.
func (p page) next() string {
	switch {
	case p.NextPageToken != "":
		return "pageToken=" + url.QueryEscape(p.NextPageToken)
	case p.HasMore && len(p.Data) > 0:
		return "after_id=" + url.QueryEscape(cmp.Or(p.LastID, p.Data[len(p.Data)-1].ID))
	}
	return ""
}

func (m *model) List(ctx context.Context) ([]adapters.Listed, error) {
	root, failure := m.root()
	if failure != nil {
		return nil, m.present(failure, nil)
	}
	var models []adapters.Listed
	asked := map[string]bool{}
	seen := map[string]bool{"": true}
	// The first cursor is empty, so the end of the list looks like any repeated cursor.
	for cursor := ""; !asked[cursor] && len(asked) < maxPages; {
		asked[cursor] = true
		target := join(root, "models", m.spec.PageQuery+"&"+cursor)
		var p page
		if failure := m.exchange(ctx, http.MethodGet, target, nil, p.read); failure != nil {
			failure.Unbilled = true
			return nil, m.present(failure, target)
		}
		for _, e := range slices.Concat(p.Data, p.Models) {
			listed := e.listed()
			generates := e.Methods == nil || slices.Contains(e.Methods, "generateContent")
			if generates && !seen[listed.ID] {
				seen[listed.ID] = true
				models = append(models, listed)
			}
		}
		cursor = p.next()
	}
	return models, nil
}

func (p *page) read(a answer) *adapters.Error {
	body, failure := a.whole()
	if failure != nil {
		return failure
	}
	if classify.HoldsError(body) {
		return a.failure(body)
	}
	var into any = p
	if body[0] == '[' {
		into = &p.Data
	}
	if err := json.Unmarshal(body, into); err != nil {
		return failed(adapters.BadReply,
			"the list of models cannot be read; check the endpoint's baseUrl and protocol: %v", err)
	}
	return nil
}

// ollamaModel is what Ollama says of one of its models.
type ollamaModel struct {
	Capabilities []string
	Info         struct {
		Parameters int64 `json:"general.parameter_count"`
	} `json:"model_info"`
}

func (m *model) show(ctx context.Context, name string) (details ollamaModel, failure *adapters.Error) {
	root, failure := m.root()
	if failure != nil {
		return details, failure
	}
	root.Path = strings.TrimSuffix(root.Path, "/v1")
	question, _ := marshal(Object{"model": name}) // a string always encodes
	failure = m.exchange(ctx, http.MethodPost, join(root, "api/show", ""), question, func(a answer) *adapters.Error {
		body, failure := a.whole()
		_ = json.Unmarshal(body, &details) // an answer that says nothing rules nothing out
		return failure
	})
	return details, failure
}

// Parameters asks Ollama for a model's size, which is zero if it does not tell.
func (m *model) Parameters(ctx context.Context, name string) int64 {
	details, _ := m.show(ctx, name) // the call that follows reports what is wrong with the server
	return details.Info.Parameters
}

// checkVision asks Ollama whether a model sees, because it drops images in silence for one that does not.
func (m *model) checkVision(ctx context.Context, name string) *adapters.Error {
	details, failure := m.show(ctx, name)
	switch {
	// Behind a proxy that hides /api, or for an unknown model, the call itself tells more.
	case failure != nil && failure.Kind != adapters.NotFound:
		failure.Unbilled = true
		return failure
	case details.Capabilities != nil && !slices.Contains(details.Capabilities, "vision"):
		return refuse(adapters.NoVision, "%s cannot see images", name)
	}
	return nil
}
