package team

import (
	"slices"

	"triad/engine/internal/settings/config"
)

// DefaultVerifier returns the model that reads another's change where the role names no verifier: the
// first review layer's, or else the main one, and never the author itself. It is empty if there is none.
func DefaultVerifier(cfg *config.Config, authorID string) string {
	if !cfg.Settings.AutoVerify {
		return ""
	}
	var choices []string
	reviews := func(l config.Layer) bool { return l.Kind == config.KindReview && l.IsEnabled() }
	if i := slices.IndexFunc(cfg.Layers, reviews); i >= 0 {
		choices = cfg.Layers[i].ModelIDs()
	}
	for _, id := range slices.Concat(choices, []string{cfg.Settings.MainModelID}) {
		if id != "" && !SameModel(cfg, id, authorID) {
			return id
		}
	}
	return ""
}

// SameModel reports whether two ids name one model, which has the same blind spots under either.
func SameModel(cfg *config.Config, a, b string) bool {
	first, _ := cfg.Target(a) // an unknown model is reported by the call to it
	second, _ := cfg.Target(b)
	// "default" leaves the choice to each endpoint.
	return first.Name == second.Name && (first.Name != "default" || first.EndpointID == second.EndpointID)
}

// WhoVerifies says in a sentence which model reads the worker's changes before they are accepted.
func WhoVerifies(cfg *config.Config) string {
	worker, _ := Named(cfg, "worker")
	switch byDefault := DefaultVerifier(cfg, worker.ModelID); {
	case worker.VerifierID != "":
		return worker.VerifierID + " verifies the worker's changes, as the role's verifierModelId"
	case byDefault != "":
		return byDefault + " verifies the worker's changes, as the default verifier"
	case !cfg.Settings.AutoVerify:
		return "nobody verifies the worker's changes, as settings.autoVerify is false"
	default:
		return "nobody verifies the worker's changes: " +
			"give a review layer or mainModelId another model than the worker's"
	}
}
