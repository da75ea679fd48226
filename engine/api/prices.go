package api

import "encoding/json"

// PriceList is what `triad prices show` prints.
type PriceList struct {
	Currency string        `json:"currency"`
	Models   []ModelPrices `json:"models"`
	Warnings []string      `json:"warnings"`
}

// ModelPrices is all that a configured model may cost. Rates is empty where that is unknown.
type ModelPrices struct {
	ID          string `json:"id"`
	Endpoint    string `json:"endpoint"`
	Model       string `json:"model"`
	PriceSource string `json:"priceSource,omitempty"`
	PriceDate   string `json:"priceDate,omitempty"`
	Rates       []Rate `json:"rates"`
}

// Rate is the price of a million tokens. Of a model's rates, the last whose conditions hold applies.
type Rate struct {
	// When gives the conditions in words. It is empty for the ordinary rate.
	When       string      `json:"when,omitempty"`
	Input      json.Number `json:"input"`
	Output     json.Number `json:"output"`
	CacheRead  json.Number `json:"cacheRead"`
	CacheWrite json.Number `json:"cacheWrite"`
}

// PriceUpdate is what `triad prices update` did.
type PriceUpdate struct {
	Path      string `json:"path"`
	PriceDate string `json:"priceDate"`
	// Models counts those that the file now prices, and Kept those among them that keep an older price
	// because theirs fell steeply.
	Models int `json:"models"`
	Kept   int `json:"kept"`
	// Moved has a sentence for each configured model whose price changed.
	Moved []string `json:"moved"`
}
