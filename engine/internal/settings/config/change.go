package config

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret"
	"triad/engine/internal/settings/secret/homefile"
	"triad/internal/yamldoc"
)

// change is a new version of the file in the making. Nothing is written until all of it is checked.
type change struct {
	store  *Store
	old    []byte
	stored []secret.Entry
	doc    *yamldoc.Doc
	// before is what the old file stood for. It is nil if that cannot be told, and broken says why.
	before *Config
	broken error
	// aliases counts those of the old file.
	aliases int

	// keys are to be stored, by endpoint id.
	keys map[string]string
	// removed is the endpoint that the change takes out, whose key goes with it.
	removed    Endpoint
	keepBackup bool
	// strict refuses new mistakes. An import takes them, as a file does.
	strict bool
	// keyOnly leaves the file alone.
	keyOnly bool
	notes   []string
}

// transact applies mutate under the file's lock, and commits the result if it is valid and allowed.
func (s *Store) transact(ctx context.Context, asUser bool, mutate func(*change) error) (*change, error) {
	unlock, err := homefile.Lock(ctx, s.Path())
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := s.read()
	if err != nil {
		return nil, err
	}
	stored, err := s.keys.List()
	if err != nil {
		return nil, err
	}
	c := s.changeOf(old, stored)
	if err := mutate(c); err != nil {
		return nil, c.refusal(err)
	}
	data, after, err := c.result()
	if err != nil {
		return nil, c.refusal(err)
	}
	if !asUser {
		if err := c.guard(after); err != nil {
			return nil, err
		}
	}
	if err := c.commit(ctx, data, after); err != nil {
		return nil, err
	}
	c.eraseOrphanedKey(ctx, after)
	c.noteLostPrices(after)
	if err := after.Ready(); err != nil && len(after.Endpoints) > 0 {
		c.note("Next, %v", err)
	}
	return c, nil
}

func (s *Store) changeOf(old []byte, stored []secret.Entry) *change {
	c := &change{store: s, old: old, stored: stored, keys: map[string]string{}}
	var err error
	c.doc, err = yamldoc.Parse(old)
	if err == nil {
		c.before, err = build(c.doc.Root, stored)
	}
	c.broken = s.inFile(err)
	return c
}

// begin readies the document for changes, which a file that cannot be read does not take.
func (c *change) begin() error {
	if c.before == nil {
		return c.broken
	}
	c.aliases = len(yamldoc.Aliases(c.doc.Root))
	c.doc.Inline()
	if len(c.doc.Root.Content) == 0 {
		return c.patch(map[string]any{"version": Version})
	}
	return nil
}

// result checks the bytes that will be written, rather than the tree that they were made from.
func (c *change) result() ([]byte, *Config, error) {
	data, inPlace, err := c.doc.Bytes()
	if err != nil {
		return nil, nil, err
	}
	if !inPlace && !c.keyOnly {
		c.keepBackup = true
		c.note("The file's layout could not be kept, so it was written anew, without its comments.")
	}
	doc, err := yamldoc.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	if len(yamldoc.Aliases(doc.Root)) < c.aliases {
		c.note("Some YAML aliases were removed or written out, so those values no longer follow their anchors.")
	}
	after, err := build(doc.Root, c.stored)
	if err != nil {
		return nil, nil, err
	}
	if redact := c.store.keys.Redact; redact(string(data)) != string(data) && redact(string(c.old)) == string(c.old) {
		return nil, nil, problem("", keyAdvice)
	}
	if c.strict {
		err = c.checkMistakes(after)
	}
	return data, after, err
}

// refusal blames a problem on the request, unless the file had one already.
func (c *change) refusal(err error) error {
	p, ok := errors.AsType[*yamldoc.Problem](err)
	if !ok {
		return err
	}
	p.Line = 0 // it is a line of a file that was never written
	text := c.store.keys.Redact(p.Error())
	if c.broken != nil {
		return fault.New(fault.Config, "nothing was changed: %s (the file was already invalid: %w)", text, c.broken)
	}
	return fault.New(fault.Argument, "nothing was changed: %s", text)
}

func (c *change) commit(ctx context.Context, data []byte, after *Config) error {
	storeKeys := func() error {
		for _, e := range after.Endpoints {
			if key, ok := c.keys[e.ID]; ok {
				if err := c.storeKey(ctx, e, key); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if c.keyOnly {
		return storeKeys()
	}
	if c.keepBackup && len(c.old) > 0 {
		backup := c.store.Path() + "." + revision(c.old) + ".bak"
		if len(c.old) > yamldoc.MaxBytes {
			return c.broken // only its start was read, which is no backup
		}
		if err := homefile.Write(backup, c.old); err != nil {
			return err
		}
		c.note("The old file is kept as %s.", backup)
	}
	return homefile.WriteAfter(c.store.Path(), data, storeKeys)
}

func (c *change) storeKey(ctx context.Context, e Endpoint, key string) error {
	if e.IsProgram() {
		return fault.New(fault.Argument, "endpoint %q: %s", e.ID, noStoredKey)
	}
	note, err := c.store.keys.Set(ctx, e.keyRef(), e.origin(), key)
	if err != nil {
		return err
	}
	c.note("%s", note)
	if status := e.keyStatus(nil); status.Status == KeyInVariable {
		c.note("%s is set, and is used instead for as long as it is.", status.Variable)
	}
	return nil
}

// eraseOrphanedKey keeps a removed endpoint's key from being sent again when its id comes back.
func (c *change) eraseOrphanedKey(ctx context.Context, after *Config) {
	ref := c.removed.keyRef()
	inUse := slices.ContainsFunc(after.Endpoints, func(e Endpoint) bool { return e.keyRef() == ref })
	if c.removed.keyStatus(c.stored).Backend == "" || inUse {
		return
	}
	if err := c.store.keys.Remove(ctx, ref); err != nil {
		c.note("Its key could not be erased (%v); try `triad key rm %s`.", err, strings.TrimPrefix(ref, refPrefix))
		return
	}
	c.note("Its stored key was erased.")
}

// addKey checks a key now, and has it stored when the change is committed.
func (c *change) addKey(endpointID, pasted string) error {
	key, err := secret.Clean(pasted)
	if err != nil {
		return err
	}
	c.store.keys.Remember(key)
	c.keys[endpointID] = key
	return nil
}

func (c *change) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// patch merges top-level sections into the document.
func (c *change) patch(sections map[string]any) error {
	return merge(c.doc.Root, sections, reflect.TypeFor[Config]())
}

func merge(into *yamldoc.Node, fields map[string]any, t reflect.Type) error {
	patch, err := yamldoc.FromValue(fields)
	if err == nil {
		yamldoc.Merge(into, patch, t)
	}
	return err
}

// list returns a section to change. One that the file lacks is first written out from its defaults.
func (c *change) list(section string) (*yamldoc.Node, error) {
	if yamldoc.IsNull(yamldoc.Get(c.doc.Root, section)) {
		if err := c.patch(map[string]any{section: c.before.asWritten(section)}); err != nil {
			return nil, err
		}
	}
	return yamldoc.Get(c.doc.Root, section), nil
}

// pinModels writes the default models out once the file names one, since the defaults depend on
// the environment, which differs from host to host.
func (c *change) pinModels(given spec) error {
	names := func(key string) bool { return !isEmpty(given[key]) }
	if len(c.before.Models) == 0 || !slices.ContainsFunc([]string{
		"model", "models", "choices", "modelId", "fallbackModelId", "verifierModelId", "workerModelId", "mainModelId",
	}, names) {
		return nil
	}
	_, err := c.list(models)
	return err
}

// asWritten returns a default section as a person would write it.
func (c *Config) asWritten(section string) any {
	switch section {
	case endpoints:
		written := slices.Clone(c.Endpoints)
		for i, e := range written {
			if e.Preset != "azure" { // its address is from a variable that a host may drop
				written[i].BaseURL = ""
			}
		}
		return written
	case models:
		return c.Models
	case layers:
		return defaultLayers() // their models stay automatic
	}
	return []Role{}
}
