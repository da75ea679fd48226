package wire

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"triad/adapters"
)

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
