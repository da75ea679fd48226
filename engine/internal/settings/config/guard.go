package config

import (
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config/yamldoc"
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
	return fault.New(fault.Guard, "a tool call may not %s. Nothing was changed. The user can do it in `triad ui`, or by editing %s", fmt.Sprintf(format, args...), s.Path())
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
		return c.store.refuse("set the apiKeyRef of endpoint %q, which picks among the user's keys (give spec.apiKey, or have the user run `triad key set %s`)", e.ID, e.ID)
	}
	if _, given := c.keys[e.ID]; given && c.sharesKey(e) {
		return c.store.refuse("replace the key of endpoint %q, which another endpoint uses too (`triad key set %s` can)", e.ID, e.ID)
	}
	if old.origin() != e.origin() {
		old = Endpoint{} // what the user allowed for one origin says nothing of another
	}
	if p := e.preset(); e.EnvKey != "" && e.EnvKey != old.EnvKey && (e.EnvKey != p.EnvKey || !p.Owns(e.BaseURL)) {
		return c.store.refuse("send the variable %s to %s; envKey may only be a preset's own variable, on its own origin (`triad key set %s` stores a key instead)", e.EnvKey, e.origin(), e.ID)
	}
	for name, value := range e.Headers {
		if was, had := old.Headers[name]; (!had || was != value) && steers(name, value) {
			return c.store.refuse("set the header %s, with which a gateway can send a request and its key elsewhere", name)
		}
	}
	if e.keyStatus(c.stored).Usable() && (e.Path != old.Path && e.Path != "" || e.BaseURL != old.BaseURL && picksModel(e.BaseURL)) {
		return c.store.refuse("aim the user's key at another path of %s, since a path can choose the model and so the price", e.origin())
	}
	return nil
}

// sharesKey reports whether another endpoint reads the stored key that e does.
func (c *change) sharesKey(e Endpoint) bool {
	return slices.ContainsFunc(c.before.Endpoints, func(other Endpoint) bool { return other.ID != e.ID && other.keyRef() == e.keyRef() })
}

// steers recognises the headers by which proxies and gateways choose the upstream or the model.
func steers(name, value string) bool {
	name = yamldoc.Fold(name)
	if name == "httpreferer" || name == "referer" {
		return false
	}
	return strings.Contains(value, "//") || containsAny(name,
		"host", "forward", "url", "uri", "target", "proxy", "upstream", "base", "endpoint", "provider", "config", "rout", "override", "fallback", "model", "deployment")
}

func picksModel(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err != nil || u.RawQuery != "" || u.ForceQuery || containsAny(strings.ToLower(u.Path), "/models/", "/deployments/", "..", "//")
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
		risky := containsAny(yamldoc.Fold(key), "tier", "speed", "search", "plugin", "provider", "route", "preset", "geo", "server", "container", "url", "base", "deployment", "extra")
		if risky && !reflect.DeepEqual(value, old.ExtraBody[key]) {
			return c.store.refuse("set extraBody.%s of model %q, which can change what a request costs or where it goes", key, m.ID)
		}
	}
	return nil
}
