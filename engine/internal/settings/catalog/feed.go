package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// The price feed is that of pydantic's genai-prices.
const (
	FeedURL = "https://raw.githubusercontent.com/pydantic/genai-prices/" +
		"refs/heads/main/prices/new_data/v2/data.json"
	MaxFeedBytes = 16 << 20
)

const (
	// dearest is far above any real price of a million tokens.
	dearest = 1e6
	// mostParts bounds a model's rules, and the tiers of one price, which every request searches.
	mostParts = 64
)

type feedProvider struct {
	ID     string          `json:"id"`
	Models json.RawMessage `json:"models"`
}

type feedModel struct {
	ID    string `json:"id"`
	Match match  `json:"match"`
	// Prices is one set of prices, or a list of feedRule.
	Prices json.RawMessage `json:"prices"`
}

type feedRule struct {
	Constraint map[string]any             `json:"constraint"`
	Prices     map[string]json.RawMessage `json:"prices"`
}

// match is the feed's rule for the names under which a model is called.
type match struct {
	Equals     string  `json:"equals,omitempty"`
	StartsWith string  `json:"starts_with,omitempty"`
	EndsWith   string  `json:"ends_with,omitempty"`
	Contains   string  `json:"contains,omitempty"`
	Regex      string  `json:"regex,omitempty"`
	Or         []match `json:"or,omitempty"`
	And        []match `json:"and,omitempty"`
}

// holds takes a name in lower case. A pattern that Go cannot compile matches nothing.
func (m match) holds(name string) bool {
	switch {
	case m.Equals != "":
		return strings.EqualFold(name, m.Equals)
	case m.StartsWith != "":
		return strings.HasPrefix(name, strings.ToLower(m.StartsWith))
	case m.EndsWith != "":
		return strings.HasSuffix(name, strings.ToLower(m.EndsWith))
	case m.Contains != "":
		return strings.Contains(name, strings.ToLower(m.Contains))
	case m.Regex != "":
		matched, _ := regexp.MatchString(m.Regex, name)
		return matched
	case len(m.And) > 0:
		return !slices.ContainsFunc(m.And, func(part match) bool { return !part.holds(name) })
	}
	return slices.ContainsFunc(m.Or, func(part match) bool { return part.holds(name) })
}

// ReadFeed keeps what a feed says of the presets' vendors, dated now. Any flaw in that part refuses the whole.
func ReadFeed(data []byte, now time.Time) (*Book, error) {
	providers, err := feedProviders(bytes.TrimSpace(data))
	if err != nil {
		return nil, err
	}
	book := &Book{Version: bookVersion, Date: dateOf(now), Vendors: map[string][]bookEntry{}}
	for _, provider := range providers {
		if !slices.ContainsFunc(presets, func(p Preset) bool { return p.feed != "" && p.feed == provider.ID }) {
			continue
		}
		book.Vendors[provider.ID], err = provider.entries(now)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", provider.ID, err)
		}
	}
	if book.Size() == 0 {
		return nil, errors.New("it prices no model of any preset")
	}
	return book, nil
}

func feedProviders(data []byte) ([]feedProvider, error) {
	var feed struct {
		Providers []feedProvider `json:"providers"`
	}
	var into any = &feed
	if bytes.HasPrefix(data, []byte("[")) {
		into = &feed.Providers
	}
	err := json.Unmarshal(data, into)
	return feed.Providers, err
}

func (p feedProvider) entries(now time.Time) ([]bookEntry, error) {
	var models []feedModel
	if err := json.Unmarshal(p.Models, &models); err != nil {
		return nil, err
	}
	entries := make([]bookEntry, len(models))
	for i, m := range models {
		rules, err := m.rules()
		// A model that cannot be priced keeps its entry, so that its names match no looser rule of another.
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, fmt.Errorf("model %.80q: %w", m.ID, err)
		}
		entries[i] = bookEntry{ID: strings.ToLower(m.ID), Match: m.Match, Tariff: Tariff{Rules: rules}.Since(now)}
	}
	return entries, nil
}

// rules returns errors.ErrUnsupported for a model that is not billed by text tokens, or under a
// condition that triad does not know.
func (m feedModel) rules() ([]Rule, error) {
	listed := make([]feedRule, 1)
	var into any = &listed[0].Prices
	if bytes.HasPrefix(m.Prices, []byte("[")) {
		into = &listed
	}
	if err := json.Unmarshal(m.Prices, into); err != nil {
		return nil, fmt.Errorf("its prices cannot be read: %w", err)
	}
	if m.ID == "" || len(listed) == 0 || len(listed) > mostParts {
		return nil, fmt.Errorf("it needs an id and from 1 to %d sets of prices", mostParts)
	}
	rules := make([]Rule, len(listed))
	for i, one := range listed {
		rule, err := ruleOf(one.Constraint)
		if err != nil {
			return nil, err
		}
		rule.Tiers, err = tiersOf(one.Prices)
		if err != nil {
			return nil, err
		}
		rules[i] = rule
	}
	if rules[0].From != "" || rules[0].Hours != nil {
		rules = slices.Insert(rules, 0, Rule{Tiers: rules[0].Tiers}) // the feed's first prices also apply when none do
	}
	return rules, nil
}

func ruleOf(constraint map[string]any) (rule Rule, err error) {
	var hours [2]string
	for _, name := range slices.Sorted(maps.Keys(constraint)) {
		text, _ := constraint[name].(string)
		switch name {
		case "start_date":
			_, err = time.Parse(time.DateOnly, text)
			rule.From = text
		case "start_time":
			hours[0], err = utcClock(text)
		case "end_time":
			hours[1], err = utcClock(text)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return Rule{}, err
		}
	}
	if (hours[0] == "") != (hours[1] == "") {
		return Rule{}, errors.New("its hours need both start_time and end_time")
	}
	if hours[0] != "" {
		rule.Hours = [][2]string{hours}
	}
	return rule, nil
}

// utcClock reads a time of day, which is in UTC unless it has an offset.
func utcClock(text string) (string, error) {
	if len(text) == len(time.TimeOnly) {
		text += "Z"
	}
	parsed, err := time.Parse(time.TimeOnly+"Z07:00", text)
	return parsed.UTC().Format(clock), err
}

// feedPrice is one price, which may rise with the size of the prompt.
type feedPrice struct {
	Base  *float64 `json:"base"`
	Tiers []struct {
		Start int64    `json:"start"`
		Price *float64 `json:"price"`
	} `json:"tiers"`
}

func readPrice(data json.RawMessage) (p feedPrice, err error) {
	var into any = &p.Base
	if bytes.HasPrefix(data, []byte("{")) {
		into = &p
	}
	if err := json.Unmarshal(data, into); err != nil {
		return p, err
	}
	wrong := func(price *float64) bool { return price == nil || *price < 0 || *price > dearest }
	flawed := wrong(p.Base) || len(p.Tiers) > mostParts
	for _, tier := range p.Tiers {
		flawed = flawed || wrong(tier.Price) || tier.Start < 0
	}
	if flawed {
		return p, fmt.Errorf("%.80s is no price", data)
	}
	return p, nil
}

// above is the price of a prompt that is just longer than size.
func (p feedPrice) above(size int64) decimal.Decimal {
	price := cmp.Or(p.Base, new(0.0))
	reached := int64(-1)
	for _, tier := range p.Tiers {
		if tier.Start <= size && tier.Start > reached {
			price, reached = tier.Price, tier.Start
		}
	}
	return amount(*price)
}

// tiersOf joins the four prices, each of which has tiers of its own. An empty set is a free model.
func tiersOf(prices map[string]json.RawMessage) ([]Tier, error) {
	if prices == nil {
		return nil, errors.New("it has no prices")
	}
	if len(prices) > 0 && (prices["input_mtok"] == nil || prices["output_mtok"] == nil) {
		return nil, errors.ErrUnsupported
	}
	var read [4]feedPrice
	starts := []int64{0}
	for i, name := range []string{"input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok"} {
		if prices[name] == nil || i > 1 && string(prices[name]) == "null" {
			read[i] = read[0] // cached tokens without a price of their own cost what other input does
			continue
		}
		price, err := readPrice(prices[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		read[i] = price
		for _, tier := range price.Tiers {
			starts = append(starts, tier.Start)
		}
	}
	slices.Sort(starts)
	var tiers []Tier
	for _, start := range slices.Compact(starts) {
		tiers = append(tiers, Tier{start, read[0].above(start), read[1].above(start), read[2].above(start),
			read[3].above(start)})
	}
	return tiers, nil
}
