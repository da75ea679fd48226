// Package secret stores API keys, each bound to the origin that it was given for, and keeps them
// out of text.
package secret

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret/homefile"
)

const indexVersion = 1

// Entry says that a key is stored, without holding it.
type Entry struct {
	Ref     string `json:"ref"`
	Origin  string `json:"origin"`
	Backend string `json:"backend"`
	// Item is the key's name in the backend. Each Set makes a new one, so that the old key stays
	// whole until the index moves on, no cache goes stale, and two homes never collide.
	Item string `json:"item"`
}

type index struct {
	Version int     `json:"version"`
	Keys    []Entry `json:"keys"`
}

// Keys is the key store of one home. It is safe for concurrent use.
type Keys struct {
	home string
	seen seenKeys

	// fetching makes calls that start together share one keychain prompt.
	fetching sync.Mutex
	byItem   sync.Map
}

// NewKeys does no I/O.
func NewKeys(home string) *Keys { return &Keys{home: home} }

func (k *Keys) indexPath() string { return filepath.Join(k.home, "keys.json") }

// List returns the stored keys' entries without touching the keyring.
func (k *Keys) List() ([]Entry, error) {
	data, err := os.ReadFile(k.indexPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stored index
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return nil, fault.New(fault.Storage, "cannot read the list of keys in %s (%w); "+
			"mend or delete it, then store the keys again with `triad key set`", k.indexPath(), err)
	}
	if stored.Version > indexVersion {
		return nil, fault.New(fault.Storage, "%s was written by a newer triad; upgrade triad", k.indexPath())
	}
	return stored.Keys, nil
}

// Get returns the key stored as ref, provided that it was stored for origin.
func (k *Keys) Get(ctx context.Context, ref, origin string) (string, error) {
	entries, err := k.List()
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Ref == ref && e.Origin == origin })
	if i < 0 {
		return "", fault.New(fault.NotFound, "no key %q is stored for %s; store one with `triad key set`", ref, origin)
	}
	entry := entries[i]
	if key, ok := k.byItem.Load(entry.Item); ok {
		return key.(string), nil
	}
	k.fetching.Lock()
	defer k.fetching.Unlock()
	if key, ok := k.byItem.Load(entry.Item); ok {
		return key.(string), nil
	}
	key, err := k.call(ctx, request{Op: opGet, Entry: entry})
	if err != nil {
		return "", fault.New(fault.Storage, "cannot read the key %q from the %s backend (%w); "+
			"unlock it, or store the key again with `triad key set`", ref, entry.Backend, err)
	}
	k.Remember(key)
	k.byItem.Store(entry.Item, key)
	return key, nil
}

// Set stores key as ref, bound to origin. The note says where it went and what protects it.
func (k *Keys) Set(ctx context.Context, ref, origin, key string) (note string, err error) {
	key, err = Clean(key)
	if err != nil {
		return "", err
	}
	k.Remember(key)
	unlock, err := homefile.Lock(ctx, k.indexPath())
	if err != nil {
		return "", err
	}
	defer unlock()
	entries, err := k.List()
	if err != nil {
		return "", err
	}
	entry := Entry{Ref: ref, Origin: origin, Item: "triad-" + rand.Text()}
	entry.Backend, note, err = k.store(ctx, entry, key)
	if err != nil {
		return "", err
	}
	others, replaced := without(entries, ref)
	if err := k.saveIndex(append(others, entry)); err != nil {
		_, _ = k.call(ctx, request{Op: opRemove, Entry: entry})
		return "", err
	}
	if replaced != nil {
		if _, err := k.call(ctx, request{Op: opRemove, Entry: *replaced}); err != nil {
			note += " The key that it replaces could not be erased from the " + replaced.Backend + " backend."
		}
	}
	k.byItem.Store(entry.Item, key)
	return note, nil
}

// Remove erases the key stored as ref.
func (k *Keys) Remove(ctx context.Context, ref string) error {
	unlock, err := homefile.Lock(ctx, k.indexPath())
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := k.List()
	if err != nil {
		return err
	}
	others, removed := without(entries, ref)
	if removed == nil {
		return fault.New(fault.NotFound, "no key %q is stored; `triad key list` shows those that are", ref)
	}
	if err := k.saveIndex(others); err != nil {
		return err
	}
	if _, err := k.call(ctx, request{Op: opRemove, Entry: *removed}); err != nil {
		return fault.New(fault.Storage, "triad no longer uses the key %q, but could not erase it (%w); delete %s "+
			"from the %s backend yourself", ref, err, removed.Item, removed.Backend)
	}
	return nil
}

func without(entries []Entry, ref string) (others []Entry, found *Entry) {
	for _, entry := range entries {
		if entry.Ref == ref {
			found = &entry
		} else {
			others = append(others, entry)
		}
	}
	return others, found
}

func (k *Keys) saveIndex(entries []Entry) error {
	data, err := json.MarshalIndent(index{indexVersion, entries}, "", "  ")
	if err != nil {
		return err
	}
	return homefile.Write(k.indexPath(), data)
}
