package config

import (
	"context"
	"os"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret"
	"triad/internal/yamldoc"
)

// The states of an endpoint's key.
const (
	KeyInVariable = "env"
	KeyStored     = "stored"
	// KeyUnbound is a stored key that belongs to another origin, and is not sent.
	KeyUnbound = "unbound"
	KeyMissing = "missing"
	// KeyNone is an endpoint that has no key and may need none.
	KeyNone = "none"
	// KeyUnused is a stored key whose endpoint is gone.
	KeyUnused = "unused"
)

func (e Endpoint) keyStatus(stored []secret.Entry) api.KeyStatus {
	k := api.KeyStatus{Endpoint: e.ID, Status: KeyNone, Variable: e.variable()}
	if e.needsKey() {
		k.Status = KeyMissing
	}
	ref := e.keyRef()
	for _, entry := range stored {
		if entry.Ref == ref {
			k.Status, k.Backend, k.Origin = KeyUnbound, entry.Backend, entry.Origin
			if entry.Origin == e.origin() {
				k.Status = KeyStored
			}
		}
	}
	switch p := e.preset(); {
	case variableValue(k.Variable) != "":
		k.Status = KeyInVariable
	case k.Status != KeyStored && e.EnvKey == "" && p.Owns(e.BaseURL) && variableValue(p.SpareKey) != "":
		k.Status, k.Variable = KeyInVariable, p.SpareKey
	}
	return k
}

// Key returns the key to send to a target: its variable's, else the one stored for its origin, else
// "" if it needs none.
func (s *Store) Key(ctx context.Context, t Target) (string, error) {
	e := t.source
	if relay := e.relay(); relay == "" || relay != t.Endpoint.BaseURL {
		e.BaseURL = t.Endpoint.BaseURL
	} else if checkBaseURL("", relay) != nil {
		return "", fault.New(fault.Config, "%s", e.relayWarning())
	}
	stored, err := s.keys.List()
	if err != nil {
		return "", err
	}
	switch status := e.keyStatus(stored); {
	case status.Status == KeyInVariable:
		key, err := secret.Clean(os.Getenv(status.Variable))
		if err != nil {
			return "", fault.New(fault.Config, "the variable %s: %w", status.Variable, err)
		}
		s.keys.Remember(key)
		return key, nil
	case status.Status == KeyStored:
		return s.keys.Get(ctx, e.keyRef(), e.origin())
	case status.Status == KeyMissing || (status.Status == KeyUnbound && (e.needsKey() || e.preset().NeedsKey())):
		return "", fault.New(fault.Config, "%s", e.keyAdvice(status))
	}
	return "", nil
}

// keyAdvice says how to mend a key that is missing or unbound.
func (e Endpoint) keyAdvice(k api.KeyStatus) string {
	store := "run `triad key set " + e.ID + "`"
	if k.Status == KeyUnbound {
		return "the key of endpoint " + e.ID + " was stored for " + k.Origin + ", " +
			"so it is not sent to " + e.origin() + "; " + store + " to store one for the new address"
	}
	if k.Variable != "" {
		store += ", or set " + k.Variable + " where triad runs"
	}
	return "endpoint " + e.ID + " has no key; " + store
}

// SetKey stores a key for an endpoint, as the user. A preset that is no endpoint yet becomes one.
// The note says where the key went and what protects it.
func (s *Store) SetKey(ctx context.Context, endpointOrPresetID, key string) (note string, err error) {
	id := strings.TrimSpace(endpointOrPresetID)
	c, err := s.transact(ctx, true, func(c *change) error { return c.setKey(id, key) })
	if err != nil {
		return "", err
	}
	return strings.Join(c.notes, "\n"), nil
}

func (c *change) setKey(id, key string) error {
	if c.before == nil {
		return c.broken
	}
	e, exists := c.before.endpoint(id)
	if !exists {
		p, ok := presetNamed(id)
		if !ok {
			return c.before.noSuchEndpoint(id)
		}
		e = Endpoint{ID: p.ID, Preset: p.ID}
	}
	if err := c.addKey(e.ID, key); err != nil {
		return err
	}
	if !exists && c.before.isDefault(endpoints) {
		// Once stored, the key makes its preset a default endpoint; the file need not say so.
		exists = true
		c.stored = append(c.stored, secret.Entry{Ref: e.keyRef(), Origin: e.located().origin()})
	}
	c.keyOnly = exists && (c.before.isDefault(models) || len(c.before.Models) > 0)
	if c.keyOnly {
		return c.offerModels(e.ID)
	}
	if err := c.begin(); err != nil {
		return err
	}
	return c.setEndpoint(e.ID, spec{}, true)
}

func (c *Config) noSuchEndpoint(id string) error {
	if looksLikeKey(id) {
		return fault.New(fault.Argument, "name the endpoint, as in `triad key set deepseek`; "+
			"the key is read from a prompt or stdin, never from the command line")
	}
	nearest := yamldoc.Nearest(id, slices.Concat(c.names(endpoints).ids, presetIDs()))
	return fault.New(fault.NotFound,
		"%.24q is neither an endpoint nor a preset with an address of its own (the nearest name is %q); "+
			"add the endpoint with its baseUrl first, with `triad init` or tri_config set-endpoint", id, nearest)
}

// RemoveKey erases an endpoint's stored key. It works with a broken file, and for an endpoint that is gone.
func (s *Store) RemoveKey(ctx context.Context, endpointID string) error {
	id := strings.TrimSpace(endpointID)
	refs := []string{refPrefix + id, id}
	if c, err := s.Load(); err == nil {
		if e, ok := c.endpoint(id); ok {
			refs = []string{e.keyRef()}
		}
	}
	stored, err := s.keys.List()
	if err != nil {
		return err
	}
	for _, entry := range stored {
		if (names{ids: refs}).index(entry.Ref) >= 0 {
			return s.keys.Remove(ctx, entry.Ref)
		}
	}
	return fault.New(fault.NotFound, "no key is stored under that name; `triad key list` shows those that are, "+
		"and a key in a variable is removed by unsetting it")
}

// ListKeys returns the state of each endpoint's key, and then the stored keys that no endpoint uses.
func (s *Store) ListKeys() ([]api.KeyStatus, error) {
	c, err := s.Load()
	if err != nil {
		return nil, err
	}
	stored, err := s.keys.List()
	if err != nil {
		return nil, err
	}
	list := []api.KeyStatus{}
	for _, e := range c.Endpoints {
		list = append(list, e.keyStatus(stored))
	}
	for _, entry := range stored {
		if !slices.ContainsFunc(c.Endpoints, func(e Endpoint) bool { return e.keyRef() == entry.Ref }) {
			list = append(list, api.KeyStatus{Endpoint: strings.TrimPrefix(entry.Ref, refPrefix), Status: KeyUnused,
				Backend: entry.Backend, Origin: entry.Origin})
		}
	}
	return list, nil
}
