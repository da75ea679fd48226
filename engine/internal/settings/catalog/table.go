package catalog

import (
	"cmp"
	_ "embed" // for the table
	"encoding/json"
	"maps"
	"path"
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

// priceTable holds vendors by their id in the price feed or, where they have none, by their preset's.
type priceTable struct {
	Date    string                 `json:"date"`
	Vendors map[string]tableVendor `json:"vendors"`
}

type tableVendor struct {
	// Large and Small are the default models, best first.
	Large []string `json:"large"`
	Small []string `json:"small"`
	// Second, if set, is the default reviewer of a vendor whose best model also does the work.
	Second string `json:"second"`
	// Date is that of the vendor's prices, where they are older than the table.
	Date string `json:"date"`
	// Retires holds the days on which models are shut down, by name.
	Retires map[string]string `json:"retires"`
	Models  []tableModel      `json:"models"`
}

type tableModel struct {
	ID        string `json:"id"`
	Context   int    `json:"context"`
	MaxTokens int    `json:"maxTokens"`
	Thinks    bool   `json:"thinks"`
	Vision    *bool  `json:"vision"`
	// Prices are absent where no good source has them.
	Prices []Rule `json:"prices"`
}

var table = sync.OnceValue(func() (t priceTable) {
	if err := json.Unmarshal(tableJSON, &t); err != nil {
		panic(err) // the file is embedded, so this is a bug
	}
	return t
})

// tabled returns what the table has of a preset's vendor. Those are metered prices, so a plan has nothing there.
func (p Preset) tabled() tableVendor {
	if p.Subscription {
		return tableVendor{}
	}
	return table().Vendors[cmp.Or(p.feed, p.ID)]
}

func (v tableVendor) find(name string) (Model, bool) {
	name = Undated(name)
	i := slices.IndexFunc(v.Models, func(m tableModel) bool { return strings.EqualFold(m.ID, name) })
	if i < 0 {
		return Model{}, false
	}
	return v.model(v.Models[i]), true
}

func (v tableVendor) model(m tableModel) Model {
	model := Model{
		ID: m.ID, Name: m.ID, ContextTokens: m.Context, MaxTokens: m.MaxTokens, Vision: m.Vision, Thinks: m.Thinks,
	}
	switch {
	case namedFree(m.ID):
		model.Tariff = Flat(Tier{}, Free)
	case len(m.Prices) > 0:
		model.Tariff = Tariff{Rules: m.Prices, Source: FromCatalogue, Date: cmp.Or(v.Date, table().Date)}
	}
	return model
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

// Anywhere finds a model of the table by its name alone, whoever serves it.
func Anywhere(name string) (Model, bool) {
	name = path.Base(Undated(name))
	for _, id := range slices.Sorted(maps.Keys(table().Vendors)) {
		for _, m := range table().Vendors[id].Models {
			if strings.EqualFold(path.Base(m.ID), name) {
				return table().Vendors[id].model(m), true
			}
		}
	}
	return Model{}, false
}

// Thinks reports whether a model of this name reasons before it answers, whoever serves it.
func Thinks(name string) bool {
	m, _ := Anywhere(name)
	return m.Thinks
}
