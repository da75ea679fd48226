package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// bookVersion is the newest form of prices.json that this build reads.
const bookVersion = 1

// Book is what a home keeps of the price feed, in prices.json. A nil Book has no prices of its own.
type Book struct {
	Version int `json:"version"`
	// Date is the latest day that the prices can be from, since the feed carries none.
	Date string `json:"date"`
	// Vendors holds models by their vendor's id in the feed, in the feed's order.
	Vendors map[string][]bookEntry `json:"vendors"`
}

// bookEntry has a Source and a Date only where it keeps the prices of before an update.
type bookEntry struct {
	ID    string `json:"id"`
	Match match  `json:"match"`
	Tariff
}

// ReadBook decodes prices.json.
func ReadBook(data []byte) (*Book, error) {
	var book Book
	err := json.Unmarshal(data, &book)
	if book.Version > bookVersion {
		return nil, fmt.Errorf("a newer triad wrote it (version %d, and this one reads up to %d)",
			book.Version, bookVersion)
	}
	if err != nil {
		return nil, err
	}
	if _, err := time.Parse(time.DateOnly, book.Date); err != nil || book.Version < 1 {
		return nil, errors.New("it lacks its version or its date")
	}
	for _, entries := range book.Vendors {
		for _, entry := range entries {
			if slices.ContainsFunc(entry.Rules, flawed) {
				return nil, fmt.Errorf("the prices of %.80q are missing or negative", entry.ID)
			}
		}
	}
	return &book, nil
}

func flawed(rule Rule) bool {
	return len(rule.Tiers) == 0 || slices.ContainsFunc(rule.Tiers, func(t Tier) bool {
		return decimal.Min(t.Input, t.Output, t.CacheRead, t.CacheWrite).IsNegative()
	})
}

// Size counts the models that the book prices.
func (b *Book) Size() (n int) {
	for _, entries := range b.Vendors {
		for _, entry := range entries {
			if entry.Known() {
				n++
			}
		}
	}
	return n
}

// Tariff returns what a preset's vendor charges for a model, in US dollars: by the newer of the book
// and the built-in catalogue, else by the other.
func (b *Book) Tariff(p Preset, name string) Tariff {
	fetched := b.find(p.feed, plainName(name))
	if fetched.Known() && fetched.Date >= table().Date {
		return fetched // no built-in price is newer, so catwalk need not be loaded
	}
	builtIn, _ := Find(p.ID, name)
	if fetched.Known() && fetched.Date >= builtIn.Tariff.Date {
		return fetched
	}
	return builtIn.Tariff
}

// Backdate dates the book of a copy of the feed, which may have been lying about. It is no newer than
// the day on which it was saved, if that is known, nor than a list whose models it has not heard of.
func (b *Book) Backdate(saved time.Time, stored *Book) {
	if !saved.IsZero() {
		b.Date = min(b.Date, dateOf(saved))
	}
	firstChoices := &Book{Date: table().Date, Vendors: map[string][]bookEntry{}}
	for id, vendor := range table().Vendors {
		firstChoices.Vendors[id] = []bookEntry{{ID: strings.ToLower(vendor.Large[0])}}
	}
	lacked, known := b.lacksOf(firstChoices)
	if lacked > known {
		b.Date = min(b.Date, dayBefore(firstChoices.Date))
	}
	if stored == nil {
		return
	}
	lacked, _ = b.lacksOf(stored)
	added, _ := stored.lacksOf(b)
	if lacked > added+wholeList {
		b.Date = min(b.Date, dayBefore(stored.Date))
	}
}

// wholeList is the fewest models of a vendor that are taken for all that a feed knows, and not for a selection.
const wholeList = 5

// lacksOf counts another book's models that b does not list, and those that it does.
func (b *Book) lacksOf(other *Book) (lacked, known int) {
	for vendor, own := range b.Vendors {
		if len(own) < wholeList {
			continue
		}
		for _, theirs := range other.Vendors[vendor] {
			switch {
			case theirs.Date != "": // it was kept from before, and no feed listed it
			case slices.ContainsFunc(own, func(e bookEntry) bool { return e.ID == theirs.ID }):
				known++
			default:
				lacked++
			}
		}
	}
	return lacked, known
}

func dayBefore(date string) string {
	parsed, _ := time.Parse(time.DateOnly, date) // books and the table are checked when they are read
	return dateOf(parsed.Add(-day))
}

func (b *Book) find(vendor, name string) Tariff {
	if b == nil {
		return Tariff{}
	}
	entries := b.Vendors[vendor]
	i := slices.IndexFunc(entries, func(e bookEntry) bool { return e.ID == name })
	if i < 0 {
		i = slices.IndexFunc(entries, func(e bookEntry) bool { return e.Match.holds(name) })
	}
	if i < 0 {
		return Tariff{}
	}
	found := entries[i].Tariff
	found.Source = cmp.Or(found.Source, FromFeed)
	found.Date = cmp.Or(found.Date, b.Date)
	return found
}

// KeepBefore gives back its price under the old book to each model whose price fell steeply, and
// returns how many of them had one.
func (b *Book) KeepBefore(old *Book, now time.Time) (kept int) {
	for vendor, entries := range b.Vendors {
		p := presets[slices.IndexFunc(presets, func(p Preset) bool { return p.feed == vendor })]
		for i, entry := range entries {
			switch before := old.Tariff(p, entry.ID); {
			case !FellSteeply(before, entry.Tariff, now):
			case before.Known():
				entries[i].Tariff = before
				kept++
			case namedFree(entry.ID):
				entries[i].Match = match{} // It is free under that name alone.
			default:
				entries[i].Tariff = Tariff{}
			}
		}
		// A model that the feed does not list can still fall, by matching the rule of a cheaper one.
		for _, name := range old.names(p) {
			if before := old.Tariff(p, name); before.Known() && FellSteeply(before, b.find(vendor, name), now) {
				b.Vendors[vendor] = append(b.Vendors[vendor], bookEntry{ID: name, Tariff: before})
				kept++
			}
		}
	}
	return kept
}

// names lists a preset's models in the book and in the built-in lists.
func (b *Book) names(p Preset) (names []string) {
	for _, m := range Models(p.ID) {
		names = append(names, plainName(m.ID))
	}
	if b != nil {
		for _, entry := range b.Vendors[p.feed] {
			names = append(names, entry.ID)
		}
	}
	return names
}

// FellSteeply reports whether a price has gone to zero or, for input and output, to under a fifth. That is
// more often a slip in a list than a real cut, and it would all but switch the caps off. A cache price may
// fall further, since a list that lacked it had the input's price in its place.
func FellSteeply(before, after Tariff, now time.Time) bool {
	fell := func(was, is Prices) bool {
		zeroed := func(from, to decimal.Decimal) bool { return to.IsZero() && (!was.Known || from.IsPositive()) }
		steep := func(from, to decimal.Decimal) bool {
			return zeroed(from, to) || to.Mul(decimal.NewFromInt(5)).LessThan(from)
		}
		return steep(was.Input, is.Input) || steep(was.Output, is.Output) || zeroed(was.CacheRead, is.CacheRead) ||
			zeroed(was.CacheWrite, is.CacheWrite)
	}
	oldFloor, oldCeiling := before.Range(now)
	floor, ceiling := after.Range(now)
	return after.Known() && (fell(oldFloor, floor) || fell(oldCeiling, ceiling))
}
