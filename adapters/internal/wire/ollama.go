package wire

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"triad/adapters"
)

// checkVision asks Ollama whether a model sees, because it drops images in silence for one that does not.
func (m *model) checkVision(ctx context.Context, name string) *adapters.Error {
	root, failure := m.root()
	if failure != nil {
		return failure
	}
	root.Path = strings.TrimSuffix(root.Path, "/v1")
	question, _ := marshal(Object{"model": name}) // a string always encodes
	var details struct{ Capabilities []string }
	failure = m.exchange(ctx, http.MethodPost, join(root, "api/show", ""), question, func(a answer) *adapters.Error {
		body, failure := a.whole()
		_ = json.Unmarshal(body, &details) // an answer that lists no capabilities rules nothing out
		return failure
	})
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
