package adapters

// Quirks is what a model's refusals have taught about the requests that it takes. The zero value
// changes nothing.
type Quirks struct {
	NoTemperature bool `json:"noTemperature,omitempty"`
}
