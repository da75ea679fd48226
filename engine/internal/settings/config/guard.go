package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/secret/homefile"
	"triad/internal/yamldoc"
)

// guard compares what the config stood for with what it would, so that it does not matter by which
// action a caller tries to lift a cap or move a key.
func (c *change) guard(after *Config) error {
	if err := c.guardSettings(c.before.Settings, after.Settings); err != nil {
		return err
	}
	if change := programChange(c.before, after); change != "" {
		return c.store.refuse("%s", change)
	}
	for _, e := range after.Endpoints {
		if err := c.guardEndpoint(e); err != nil {
			return err
		}
	}
	for _, m := range after.Models {
		if err := c.guardExtraBody(m); err != nil {
			return err
		}
	}
	return c.guardPrices(after)
}

func (s *Store) refuse(format string, args ...any) error {
	return fault.New(fault.Guard, "a tool call may not %s. Nothing was changed. The user can do it in `triad ui`, "+
		"or by editing %s", fmt.Sprintf(format, args...), s.Path())
}

func (c *change) guardSettings(old, now Settings) error {
	for _, limit := range []struct {
		name     string
		old, now float64
	}{
		{"runBudget", old.RunBudget, now.RunBudget},
		{"dailyBudget", old.DailyBudget, now.DailyBudget},
		{"sessionBudget", old.SessionBudget, now.SessionBudget},
		{"runTokens", float64(old.RunTokens), float64(now.RunTokens)},
		{"dailyTokens", float64(old.DailyTokens), float64(now.DailyTokens)},
		{"runTimeoutMs", float64(old.RunTimeoutMs), float64(now.RunTimeoutMs)},
	} {
		if limit.old > 0 && (limit.now == 0 || limit.now > limit.old) {
			return c.store.refuse("raise or switch off the cap settings.%s, which is %.15g", limit.name, limit.old)
		}
	}
	if old.AutoVerify && !now.AutoVerify {
		return c.store.refuse("switch off settings.autoVerify")
	}
	if old.IndependentTests && !now.IndependentTests {
		return c.store.refuse("switch off settings.independentTests")
	}
	for _, fixed := range []struct {
		name string
		same bool
	}{
		{"sandbox", old.Sandbox.equal(now.Sandbox)},
		{"fetchHosts", slices.Equal(old.FetchHosts, now.FetchHosts)},
		{"currency", old.Currency == now.Currency},
		{"usdRate", old.USDRate == now.USDRate},
		{"timeZone", old.TimeZone == now.TimeZone},
	} {
		if !fixed.same {
			return c.store.refuse("change settings.%s", fixed.name)
		}
	}
	return nil
}

func (c *change) guardEndpoint(e Endpoint) error {
	old, _ := c.before.endpoint(e.ID)
	if e.APIKeyRef != old.APIKeyRef && e.keyRef() != refPrefix+e.ID {
		return c.store.refuse("set the apiKeyRef of endpoint %q, which picks among the user's keys (give "+
			"spec.apiKey, or have the user run `triad key set %s`)", e.ID, e.ID)
	}
	if _, given := c.keys[e.ID]; given && c.sharesKey(e) {
		return c.store.refuse("replace the key of endpoint %q, which another endpoint uses too (`triad key set %s` "+
			"can)", e.ID, e.ID)
	}
	if old.origin() != e.origin() {
		old = Endpoint{} // what the user allowed for one origin says nothing of another
	}
	if p := e.preset(); e.EnvKey != "" && e.EnvKey != old.EnvKey && (e.EnvKey != p.EnvKey || !p.Owns(e.BaseURL)) {
		return c.store.refuse("send the variable %s to %s; envKey may only be a preset's own variable, "+
			"on its own origin (`triad key set %s` stores a key instead)", e.EnvKey, e.origin(), e.ID)
	}
	for name, value := range e.Headers {
		if was, had := old.Headers[name]; (!had || was != value) && steers(name, value) {
			return c.store.refuse("set the header %s, with which a gateway can send a request and its key elsewhere",
				name)
		}
	}
	if e.keyStatus(c.stored).Usable() &&
		(e.Path != old.Path && e.Path != "" || e.BaseURL != old.BaseURL && picksModel(e.BaseURL)) {
		return c.store.refuse("aim the user's key at another path of %s, "+
			"since a path can choose the model and so the price", e.origin())
	}
	return nil
}

// sharesKey reports whether another endpoint reads the stored key that e does.
func (c *change) sharesKey(e Endpoint) bool {
	return slices.ContainsFunc(c.before.Endpoints,
		func(other Endpoint) bool { return other.ID != e.ID && other.keyRef() == e.keyRef() })
}

// steers recognises the headers by which proxies and gateways choose the upstream or the model.
func steers(name, value string) bool {
	name = yamldoc.Fold(name)
	if name == "httpreferer" || name == "referer" {
		return false
	}
	return strings.Contains(value, "//") || containsAny(name,
		"host", "forward", "url", "uri", "target", "proxy", "upstream", "base", "endpoint", "provider",
		"config", "rout", "override", "fallback", "model", "deployment")
}

func picksModel(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err != nil || u.RawQuery != "" || u.ForceQuery ||
		containsAny(strings.ToLower(u.Path), "/models/", "/deployments/", "..", "//")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// guardExtraBody refuses the fields that buy something which token prices leave out, or that tell a
// relay where to send the request.
func (c *change) guardExtraBody(m Model) error {
	var old Model
	if i := c.before.names(models).index(m.ID); i >= 0 && c.before.Models[i].Endpoint == m.Endpoint {
		old = c.before.Models[i]
	}
	for key, value := range m.ExtraBody {
		risky := containsAny(yamldoc.Fold(key), "tier", "speed", "search", "plugin", "provider", "route", "preset",
			"geo", "server", "container", "url", "base", "deployment", "extra")
		if risky && !reflect.DeepEqual(value, old.ExtraBody[key]) {
			return c.store.refuse("set extraBody.%s of model %q, which can change what a request costs or where it "+
				"goes", key, m.ID)
		}
	}
	return nil
}

// offer is a model as it is billed, whatever ids the file gives it.
type offer struct {
	Target
	// service is the origin, and place the service with the vendor's name for the model.
	service, place string
	// payer is which of the user's keys is sent, or "" for none. A key that comes with this very
	// edit is not among them: a caller who holds a key needs no triad to spend it.
	payer string
}

func (c *change) offers(config *Config) (offers []offer) {
	for _, m := range config.Models {
		t, err := config.Target(m.ID)
		if err != nil {
			continue // its endpoint is missing, so it could not be called
		}
		o := offer{Target: t, service: t.source.service()}
		o.Prices = ceiling(t.Tariff)
		o.place = fmt.Sprintf("%s %s %s", config.Settings.Currency, o.service,
			strings.TrimPrefix(strings.ToLower(t.Name), "models/"))
		switch status := t.source.keyStatus(c.stored); status.Status {
		case KeyInVariable:
			o.payer = status.Variable
		case KeyStored:
			o.payer = t.source.keyRef()
		}
		offers = append(offers, o)
	}
	return offers
}

// service is one name for all the spellings of an origin. A subscription is a service of its own.
func (e Endpoint) service() string {
	if p, ok := catalog.At(e.BaseURL); ok && p.Subscription {
		return p.ID
	}
	u, err := url.Parse(e.origin())
	if err != nil {
		return e.origin()
	}
	if e.isLoopback() {
		return "localhost:" + u.Port()
	}
	return strings.TrimSuffix(u.Hostname(), ".") + ":" + u.Port()
}

func (c *change) guardPrices(after *Config) error {
	removed, err := c.store.removedPrices()
	if err != nil {
		return err
	}
	c.before.prices, after.prices = c.store.priceFile, c.store.priceFile
	old, now := c.offers(c.before), c.offers(after)
	for _, o := range now {
		if err := c.guardPrice(after, o, old, removed[o.place]); err != nil {
			return err
		}
	}
	return c.store.rememberRemoved(removed, old, now)
}

func (c *change) guardPrice(after *Config, o offer, old []offer, removed removedPrice) error {
	floors, vouched := []catalog.Prices{removed.Prices}, false
	for _, was := range old {
		own := was.ID == o.ID && was.service == o.service
		if own && was.Prices.Known && !o.Prices.Known {
			return c.store.refuse("make the price of model %q unknown, which would take it out of the money caps", o.ID)
		}
		if was.place != o.place {
			continue
		}
		// The user's own price for this model stands, even below the catalogue's.
		holds := o.Prices.AtLeast(was.Prices) && was.Prices.Known || !o.Prices.Known && !was.Prices.Known
		if own && !holds && was.Prices.Known {
			return c.underpriced(o, was.Prices)
		}
		vouched = vouched || holds && (o.payer == was.payer || o.payer == "")
		floors = append(floors, was.Prices)
	}
	if vouched {
		return nil
	}
	var listed catalog.Prices
	if p, ok := catalog.At(o.source.BaseURL); ok {
		listed = ceiling(after.listTariff(p, o.source, o.Name))
	}
	for _, floor := range append(floors, listed) {
		if floor.Known && !o.Prices.AtLeast(floor) && floor.Source != catalog.Free {
			return c.underpriced(o, floor)
		}
	}
	if listed.Known || (removed.Prices.Known && removed.Payer == o.payer) {
		return nil
	}
	return c.guardFirstPrice(o, old)
}

func (c *change) underpriced(o offer, floor catalog.Prices) error {
	return c.store.refuse("price model %q below what %s is known to cost at %s (input %s, output %s, cache read %s, "+
		"cache write %s), or leave that unknown, since it would dodge the caps",
		o.ID, o.Name, o.source.origin(), floor.Input, floor.Output, floor.CacheRead, floor.CacheWrite)
}

// guardFirstPrice keeps a caller from making up a price for what the user's key pays for: a low one
// would take the model out of dailyTokens and leave it all but outside the money caps.
func (c *change) guardFirstPrice(o offer, old []offer) error {
	if !o.Prices.Known || o.payer == "" {
		return nil
	}
	// A server on this machine may want a key and still be free, unless the file says otherwise.
	mayBePaid := slices.ContainsFunc(old, func(was offer) bool {
		return was.service == o.service &&
			(was.Prices.Output.IsPositive() || (was.place == o.place && !was.Prices.Known))
	})
	if o.source.isLoopback() && (!mayBePaid || o.Prices.Output.IsPositive()) {
		return nil
	}
	return c.store.refuse("say what %s costs at %s, where the user's key pays and the catalogue has no price; "+
		"leave out the prices of model %q, and the token caps cover it",
		o.Name, o.source.origin(), o.ID)
}

type removedPrice struct {
	Prices catalog.Prices `json:"prices"`
	Payer  string         `json:"payer"`
}

func (s *Store) removedPricesPath() string { return filepath.Join(s.home, "removed-prices.json") }

// removedPrices are those of the models that callers have removed, so that none comes back cheaper.
func (s *Store) removedPrices() (map[string]removedPrice, error) {
	byPlace := map[string]removedPrice{}
	data, err := os.ReadFile(s.removedPricesPath())
	if err == nil {
		err = json.Unmarshal(data, &byPlace)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Storage, "cannot read %s (%w); delete it", s.removedPricesPath(), err)
	}
	return byPlace, nil
}

func (s *Store) rememberRemoved(byPlace map[string]removedPrice, old, now []offer) error {
	grew := false
	for _, was := range old {
		stays := slices.ContainsFunc(now, func(o offer) bool { return o.place == was.place })
		if !stays && was.Prices.Source == catalog.FromConfig && was.Prices.Input.Add(was.Prices.Output).IsPositive() {
			byPlace[was.place], grew = removedPrice{was.Prices, was.payer}, true
		}
	}
	if !grew {
		return nil
	}
	data, err := json.Marshal(byPlace)
	if err != nil {
		return err
	}
	return homefile.Write(s.removedPricesPath(), data)
}
