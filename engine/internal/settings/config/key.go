package config

import (
	"context"
	"os"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret"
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

// KeyStatus says where an endpoint's key comes from, and never what it is.
type KeyStatus struct {
	Endpoint string `json:"endpoint"`
	Status   string `json:"status"`
	// Variable is the environment variable that is looked at first.
	Variable string `json:"variable,omitempty"`
	// Backend and Origin say where a stored key is, and what it is bound to.
	Backend string `json:"backend,omitempty"`
	Origin  string `json:"origin,omitempty"`
}

// Usable reports whether a key will be sent.
func (k KeyStatus) Usable() bool { return k.Status == KeyInVariable || k.Status == KeyStored }

func (e Endpoint) keyStatus(stored []secret.Entry) KeyStatus {
	k := KeyStatus{Endpoint: e.ID, Status: KeyNone, Variable: e.variable()}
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
		return "", fault.New(fault.Config, "%s", status.advice(e))
	}
	return "", nil
}

// advice says how to mend a key that is missing or unbound.
func (k KeyStatus) advice(e Endpoint) string {
	store := "run `triad key set " + e.ID + "`"
	if k.Status == KeyUnbound {
		return "the key of endpoint " + e.ID + " was stored for " + k.Origin + ", so it is not sent to " + e.origin() + "; " + store + " to store one for the new address"
	}
	if k.Variable != "" {
		store += ", or set " + k.Variable + " where triad runs"
	}
	return "endpoint " + e.ID + " has no key; " + store
}
