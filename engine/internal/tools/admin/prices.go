package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret/homefile"
)

// ShowPrices lists the prices of one configured model or, for an empty id, of all.
func ShowPrices(configs *config.Store, modelID string) (api.PriceList, error) {
	cfg, err := configs.Load()
	if err != nil {
		return api.PriceList{}, err
	}
	ids := modelIDs(cfg)
	if modelID != "" {
		ids = []string{modelID}
	}
	list := api.PriceList{Currency: cfg.Settings.Currency, Warnings: []string{}}
	now := time.Now()
	for _, id := range ids {
		target, err := cfg.Target(id)
		if err != nil {
			return api.PriceList{}, err
		}
		list.Models = append(list.Models, api.ModelPrices{
			ID: target.ID, Endpoint: target.EndpointID, Model: target.Name,
			PriceSource: target.Prices.Source, PriceDate: target.Prices.Date, Rates: rates(target.Tariff.Since(now)),
		})
		for _, warning := range append(cfg.PriceWarnings(target, now), target.RelayWarning()) {
			if warning != "" && !slices.Contains(list.Warnings, warning) {
				list.Warnings = append(list.Warnings, warning)
			}
		}
	}
	return list, cfg.Ready()
}

func modelIDs(cfg *config.Config) (ids []string) {
	for _, model := range cfg.Models {
		ids = append(ids, model.ID)
	}
	return ids
}

func rates(tariff catalog.Tariff) []api.Rate {
	all := []api.Rate{}
	for _, rule := range tariff.Rules {
		for _, tier := range rule.Tiers {
			all = append(all, api.Rate{
				When: conditions(rule,
					tier), Input: json.Number(tier.Input.String()), Output: json.Number(tier.Output.String()),
				CacheRead: json.Number(tier.CacheRead.String()), CacheWrite: json.Number(tier.CacheWrite.String()),
			})
		}
	}
	return all
}

func conditions(rule catalog.Rule, tier catalog.Tier) string {
	var parts []string
	if rule.From != "" {
		parts = append(parts, "from "+rule.From)
	}
	if rule.Weekdays {
		parts = append(parts, "weekdays")
	}
	for _, hours := range rule.Hours {
		parts = append(parts, hours[0]+"-"+hours[1]+" UTC")
	}
	if tier.Above > 0 {
		parts = append(parts, fmt.Sprintf("prompt over %d tokens", tier.Above))
	}
	return strings.Join(parts, ", ")
}

const feedWithin = 2 * time.Minute

// UpdatePrices replaces prices.json with the feed at from, whole or not at all.
func UpdatePrices(ctx context.Context, configs *config.Store, from string, takeFalls bool) (api.PriceUpdate, error) {
	from, now := cmp.Or(strings.TrimSpace(from), catalog.FeedURL), time.Now()
	book, saved, err := readFeed(ctx, from, now)
	if err != nil {
		return api.PriceUpdate{},
			fault.New(fault.Argument, "the price feed was not taken, and nothing was changed: %w. "+
				"Try again, or give a copy of the feed with --from", err)
	}
	unlock, err := homefile.Lock(ctx, configs.PricesPath())
	if err != nil {
		return api.PriceUpdate{}, err
	}
	defer unlock()
	cfg, err := configs.Load()
	if err != nil {
		return api.PriceUpdate{}, err
	}
	if from != catalog.FeedURL {
		book.Backdate(saved, cfg.Book())
	}
	if stored := cfg.Book(); stored != nil && book.Date < stored.Date {
		return api.PriceUpdate{}, fault.New(fault.Argument,
			"nothing was changed, because this copy of the feed is older than the prices of %s that triad has; "+
				"give a newer copy, or delete %s first", stored.Date, configs.PricesPath())
	}
	update := api.PriceUpdate{Path: configs.PricesPath(), PriceDate: book.Date}
	if !takeFalls {
		if falls := moves(cfg, book, now, catalog.FellSteeply); len(falls) > 0 {
			return api.PriceUpdate{}, fault.New(fault.Guard,
				"nothing was changed, because the feed has a price fall to zero or to under a fifth, "+
					"which would all but switch the caps off:\n- %s\nIf the vendor's own page agrees, "+
					"run the command again with --yes", strings.Join(falls, "\n- "))
		}
		update.Kept = book.KeepBefore(cfg.Book(), now)
	}
	update.Models = book.Size()
	update.Moved = moves(cfg, book, now, func(before, after catalog.Tariff, now time.Time) bool {
		return span(before, now, true) != span(after, now, true)
	})
	data, err := json.Marshal(book)
	if err != nil {
		return api.PriceUpdate{}, err
	}
	return update, homefile.Write(update.Path, data)
}

func readFeed(ctx context.Context, from string, now time.Time) (_ *catalog.Book, saved time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, feedWithin)
	defer cancel()
	source, saved, err := openFeed(ctx, from)
	if err != nil {
		return nil, saved, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)),
		catalog.MaxFeedBytes+1))
	if err != nil {
		return nil, saved, fmt.Errorf("it could not be read to its end: %w", err)
	}
	if len(data) > catalog.MaxFeedBytes {
		return nil, saved, fmt.Errorf("it is past the limit of %d MiB", catalog.MaxFeedBytes>>20)
	}
	book, err := catalog.ReadFeed(data, now)
	if err != nil {
		return nil, saved, fmt.Errorf("it is cut off or malformed: %w", err)
	}
	return book, saved, nil
}

// openFeed also returns when the feed was last changed, if its file or its server says so.
func openFeed(ctx context.Context, from string) (_ io.ReadCloser, saved time.Time, _ error) {
	if catalog.Origin(from) == "" {
		if info, err := os.Stat(from); err == nil {
			saved = info.ModTime()
		}
		file, err := os.Open(from)
		return file, saved, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return nil, saved, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, saved, err
	}
	if response.StatusCode != http.StatusOK {
		refusal := fmt.Errorf("%s answered %d", catalog.Origin(from), response.StatusCode)
		return nil, saved, errors.Join(refusal, response.Body.Close())
	}
	saved, _ = http.ParseTime(response.Header.Get("Last-Modified"))
	return response.Body, saved, nil
}

// moves describes each configured model whose change of price under a new book passes a test.
func moves(
	cfg *config.Config, book *catalog.Book, now time.Time, test func(before, after catalog.Tariff, now time.Time) bool,
) []string {
	moved, updated := []string{}, cfg.WithBook(book)
	for _, id := range modelIDs(cfg) {
		// Every model of a config that has loaded resolves.
		before, _ := cfg.Target(id)
		after, _ := updated.Target(id)
		if test(before.Tariff, after.Tariff, now) {
			low, _ := after.Tariff.Range(now)
			withCache := span(before.Tariff, now, false) == span(after.Tariff, now, false) || low.Known &&
				low.CacheRead.Mul(low.CacheWrite).IsZero()
			moved = append(moved, fmt.Sprintf("%s: was %s; now %s", id, span(before.Tariff, now, withCache),
				span(after.Tariff, now, withCache)))
		}
	}
	return moved
}

// span gives a tariff's prices from the lowest to the highest, as in "0.66-1.32 in, 1.98-3.96 out".
func span(tariff catalog.Tariff, now time.Time, withCache bool) string {
	low, high := tariff.Range(now)
	if !low.Known {
		return "unknown"
	}
	between := func(low, high fmt.Stringer) string {
		if low.String() == high.String() {
			return low.String()
		}
		return low.String() + "-" + high.String()
	}
	text := between(low.Input, high.Input) + " in, " + between(low.Output, high.Output) + " out"
	if withCache {
		text += ", " + between(low.CacheRead, high.CacheRead) + " cache read, " + between(low.CacheWrite,
			high.CacheWrite) + " cache write"
	}
	return text
}
