package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/internal/settings/catalog"
)

// priceFile is prices.json as it was last read. Nothing in it is ever changed.
type priceFile struct {
	info fs.FileInfo
	book *catalog.Book
	// problem says why a file that exists is not used.
	problem string
}

// PricesPath returns where `triad prices update` keeps the feed.
func (s *Store) PricesPath() string { return filepath.Join(s.home, "prices.json") }

// priceFile reads the file again only when it has changed. One that cannot be read leaves the built-in
// prices in force, with a warning, since they still bound the spend.
func (s *Store) priceFile() *priceFile {
	info, err := os.Stat(s.PricesPath())
	if errors.Is(err, fs.ErrNotExist) {
		return &priceFile{}
	}
	if last := s.prices.Load(); err == nil && last != nil && os.SameFile(last.info, info) &&
		last.info.ModTime().Equal(info.ModTime()) {
		return last
	}
	file := &priceFile{info: info}
	data, err := os.ReadFile(s.PricesPath())
	if err == nil {
		file.book, err = catalog.ReadBook(data)
	}
	if err != nil {
		return &priceFile{problem: fmt.Sprintf("%s is not used (%v), so the built-in prices apply; "+
			"`triad prices update` replaces it", s.PricesPath(), err)}
	}
	s.prices.Store(file)
	return file
}

// fetched returns the home's prices.json. A config that no Store has loaded has none.
func (c *Config) fetched() *priceFile {
	if c.prices == nil {
		return &priceFile{}
	}
	return c.prices()
}

// Book returns the prices that the home has fetched, or nil.
func (c *Config) Book() *catalog.Book { return c.fetched().book }

// WithBook returns the config as it would be with other fetched prices.
func (c *Config) WithBook(book *catalog.Book) *Config {
	changed := *c
	changed.prices = func() *priceFile { return &priceFile{book: book} }
	return &changed
}

// PriceWarnings says why a target's prices may be wrong.
func (c *Config) PriceWarnings(t Target, now time.Time) (warnings []string) {
	if t.Prices.Date == "" {
		return nil
	}
	if problem := c.fetched().problem; problem != "" {
		warnings = append(warnings, problem)
	}
	if t.Prices.Stale(now) {
		warnings = append(warnings,
			fmt.Sprintf("the price of model %q dates from %s, so the caps may not hold; run `triad prices update`, "+
				"or give the model inputPrice and outputPrice", t.ID, t.Prices.Date))
	}
	return warnings
}

// listTariff returns what a preset charges for a model at an endpoint, in the user's currency.
func (c *Config) listTariff(p catalog.Preset, e Endpoint, name string) catalog.Tariff {
	if p.ID == catalog.Ollama {
		return catalog.Flat(catalog.Tier{}, catalog.Free)
	}
	if !p.Owns(e.BaseURL) {
		return catalog.Tariff{}
	}
	listed := c.Book().Tariff(p, name)
	switch most := ceiling(listed); {
	case c.Settings.Currency == "USD" || most.Input.Add(most.Output).IsZero():
		return listed
	case c.Settings.USDRate > 0:
		return listed.Times(decimal.NewFromFloat(c.Settings.USDRate))
	}
	return catalog.Tariff{}
}

// tariff lays the file's prices over the vendor's, in every tier and hour. A cache price that nobody
// gives is the input price.
func (c *Config) tariff(m Model, e Endpoint) catalog.Tariff {
	tariff := catalog.Flat(catalog.Tier{}, catalog.FromConfig)
	if m.InputPrice == nil || m.OutputPrice == nil {
		tariff = c.listTariff(e.preset(), e, m.Model)
	}
	for _, price := range []*float64{m.InputPrice, m.OutputPrice} {
		if price != nil && *price < 0 {
			return catalog.Tariff{}
		}
	}
	given := false
	set := func(price *float64, amounts ...*decimal.Decimal) {
		if price != nil && *price >= 0 {
			given = true
			for _, amount := range amounts {
				*amount = decimal.NewFromFloat(*price)
			}
		}
	}
	tariff = tariff.With(func(p *catalog.Tier) {
		set(m.InputPrice, &p.Input, &p.CacheRead, &p.CacheWrite)
		set(m.OutputPrice, &p.Output)
		set(m.CacheReadPrice, &p.CacheRead)
		set(m.CacheWritePrice, &p.CacheWrite)
	})
	if given {
		tariff.Source = catalog.FromConfig
	}
	return tariff
}

// ceiling is the most that a tariff can charge. A flat price must reach it to be no cheaper in any tier or hour.
func ceiling(tariff catalog.Tariff) catalog.Prices {
	_, most := tariff.Range(time.Now())
	return most
}
