package catalog

import (
	_ "embed" // for the table
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tableJSON is triad's own list of the main vendors' current models. .ci/compare-prices checks it
// against two public lists.
//
//go:embed table.json
var tableJSON []byte

// priceTable holds vendors by their id in the price feed.
type priceTable struct {
	Date    string                 `json:"date"`
	Vendors map[string]tableVendor `json:"vendors"`
}

type tableVendor struct {
	// Large and Small are the default models, best first.
	Large []string `json:"large"`
	Small []string `json:"small"`
	// Retires holds the days on which models are shut down, by name.
	Retires map[string]string `json:"retires"`
	Models  []tableModel      `json:"models"`
}

type tableModel struct {
	ID        string `json:"id"`
	Context   int    `json:"context"`
	MaxTokens int    `json:"maxTokens"`
	Thinks    bool   `json:"thinks"`
	Vision    bool   `json:"vision"`
	Prices    []Rule `json:"prices"`
}

var table = sync.OnceValue(func() (t priceTable) {
	if err := json.Unmarshal(tableJSON, &t); err != nil {
		panic(err) // the file is embedded, so this is a bug
	}
	return t
})

// tabled loads the table only for a preset that may be in it.
func (p Preset) tabled() tableVendor {
	if p.feed == "" {
		return tableVendor{}
	}
	return table().Vendors[p.feed]
}

func (v tableVendor) find(name string) (Model, bool) {
	name = Undated(name)
	i := slices.IndexFunc(v.Models, func(m tableModel) bool { return m.ID == name })
	if i < 0 {
		return Model{}, false
	}
	return v.Models[i].model(), true
}

func (m tableModel) model() Model {
	return Model{
		ID: m.ID, Name: m.ID, ContextTokens: m.Context, MaxTokens: m.MaxTokens, Vision: &m.Vision, Thinks: m.Thinks,
		Tariff: Tariff{Rules: m.Prices, Source: FromCatalogue, Date: table().Date},
	}
}

var snapshotDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`) })

// Undated gives one name to a model and to its dated snapshots, such as claude-haiku-4-5-20251001.
func Undated(name string) string { return snapshotDate().ReplaceAllString(plainName(name), "") }

func plainName(name string) string { return strings.TrimPrefix(strings.ToLower(name), "models/") }

// Retirement returns the day on which a preset's vendor shuts a model down, or "" if none is known.
func Retirement(presetID, name string) string {
	p, _ := Lookup(presetID)
	return p.tabled().Retires[Undated(name)]
}

// Thinks reports whether a model of this name reasons before it answers, whoever serves it.
func Thinks(name string) bool {
	for _, vendor := range table().Vendors {
		if m, ok := vendor.find(name); ok {
			return m.Thinks
		}
	}
	return false
}
