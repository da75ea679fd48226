package engine

import (
	"context"

	"triad/engine/api"
	"triad/engine/internal/tools/admin"
)

// Prices returns the prices of one configured model or, for an empty id, of all.
func (e *Engine) Prices(modelID string) (api.PriceList, error) {
	return admin.ShowPrices(e.runner.Configs, modelID)
}

// UpdatePrices reads the price feed from a file or a URL, or from its usual address if from is empty.
// It acts as the user: no tool leads here. A steep fall in a price is taken only with takeFalls.
func (e *Engine) UpdatePrices(ctx context.Context, from string, takeFalls bool) (api.PriceUpdate, error) {
	return admin.UpdatePrices(ctx, e.runner.Configs, from, takeFalls)
}
