package review

import (
	"slices"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config"
)

// DefaultLayer is the first enabled review layer, or else one of the main model.
func DefaultLayer(cfg *config.Config) config.Layer {
	if i := slices.IndexFunc(cfg.Layers, func(l config.Layer) bool { return l.Kind == config.KindReview && l.IsEnabled() }); i >= 0 {
		return cfg.Layers[i]
	}
	return config.Layer{ID: config.KindReview, Kind: config.KindReview, Model: cfg.Settings.MainModelID}
}

// ModelIDs returns the models that an argument names, once each and spelt as in the config.
func ModelIDs(cfg *config.Config, argument string, named []string) (ids []string, _ error) {
	for _, name := range named {
		target, err := cfg.Target(name)
		if err != nil {
			return nil, fault.New(fault.KindOf(err), "%s: %w", argument, err)
		}
		if !slices.Contains(ids, target.ID) {
			ids = append(ids, target.ID)
		}
	}
	return ids, nil
}
