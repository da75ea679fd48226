package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
)

// rememberedRevisions bounds the files that are kept for merging. An edit of an older one asks about itself.
const rememberedRevisions = 64

// remember keeps a file that a form may be filled in from.
func (s *Store) remember(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = slices.DeleteFunc(s.shown, func(old []byte) bool { return string(old) == string(data) })
	s.shown = append(s.shown[max(0, len(s.shown)-rememberedRevisions+1):], data)
}

func (s *Store) recall(wanted string) (data []byte, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.shown, func(old []byte) bool { return revision(old) == wanted }); i >= 0 {
		return s.shown[i], true
	}
	return nil, false
}

// clashes merges three ways. The user made the edit while looking at an older file, and c has applied it
// to today's. That is right if the result holds both what the edit would have changed in the older file,
// and what was changed in the file since. Comparing results covers every field that an edit moves along
// with another, such as a layer's model and models, or the caps and their currency.
func (c *change) clashes(e Edit) ([]api.Clash, error) {
	theirs, err := c.store.changeOf(c.old, c.stored).values(e)
	if err != nil {
		return nil, err
	}
	result, err := c.values(e)
	if err != nil {
		return nil, err
	}
	base, mine := c.store.replay(e, c)
	all := maps.Clone(theirs)
	maps.Copy(all, result)
	maps.Copy(all, mine)
	var found []api.Clash
	for at := range all {
		overwrites := result[at] != theirs[at] && (theirs[at] != base[at] || base == nil)
		dropped := mine != nil && result[at] != mine[at] && mine[at] != base[at]
		if overwrites || dropped {
			found = append(found, c.clashAt(at, theirs[at], result[at], mine[at]))
		}
	}
	slices.SortFunc(found, func(a, b api.Clash) int {
		return slices.Compare([]string{a.Section, a.ID, a.Field}, []string{b.Section, b.ID, b.Field})
	})
	return found, nil
}

// replay returns the values of the file that the user saw, before and after the edit.
// Either is nil if it cannot be had.
func (s *Store) replay(e Edit, c *change) (base, mine map[place]meaning) {
	data, ok := s.recall(e.Revision)
	if !ok {
		return nil, nil
	}
	then := s.changeOf(data, c.stored)
	base, _ = then.values(e)
	if _, err := then.apply(e); err == nil {
		mine, _ = then.values(e)
	}
	return base, mine
}

func (c *change) clashAt(at place, theirs, result, mine meaning) api.Clash {
	show := func(value meaning) string {
		if value.text != "" && (strings.HasPrefix(at.field, "headers.") || at.field == "sandbox.env") {
			value.text = Masked
		}
		return c.store.keys.Redact(value.text + value.unit)
	}
	return api.Clash{
		Section: at.section, ID: at.id, Field: at.field, File: show(theirs), Typed: show(mine), Saved: show(result),
	}
}

// place names one value of the file. An entry itself has no field, and the settings have no id.
type place struct{ section, id, field string }

// meaning is a value with what it depends on. An amount means something else in another currency, and a key, a
// header or a key's variable at another address.
type meaning struct{ text, unit string }

var moneyFields = []string{
	"runBudget", "dailyBudget", "sessionBudget", "finalReviewReserve", "usdRate",
	"inputPrice", "outputPrice", "cacheReadPrice", "cacheWritePrice",
}

func (c *Config) unitOf(at place, value any) string {
	if amount, _ := value.(float64); amount > 0 && slices.Contains(moneyFields, at.field) {
		return " " + c.Settings.Currency
	}
	if at.field == "apiKey" || at.field == "envKey" || strings.HasPrefix(at.field, "headers.") {
		endpoint, _ := c.endpoint(at.id)
		return " → " + endpoint.located().origin()
	}
	return ""
}

// values lists what the document says, however it is spelt.
func (c *change) values(e Edit) (map[place]meaning, error) {
	written, err := decode(c.doc.Root)
	if err != nil || c.before == nil {
		return nil, err
	}
	values := map[place]meaning{}
	var add func(at place, value any)
	add = func(at place, value any) {
		fields, isMapping := value.(map[string]any)
		if !isMapping {
			values[at] = meaning{textOf(value), written.unitOf(at, value)}
			return
		}
		values[at] = meaning{text: api.Present}
		for key, inner := range fields {
			add(place{at.section, at.id, strings.TrimPrefix(at.field+"."+key, ".")}, inner)
		}
	}
	add(place{section: settings}, plain(written.Settings))
	for _, p := range written.Projects {
		add(place{section: projects, id: p.Path}, plain(p.shown()))
	}
	for _, section := range []string{endpoints, models, layers, roles} {
		entries := c.entriesOf(written, section)
		var order []string
		for _, entry := range entries {
			id := spec(entry).text(idKey(section))
			order = append(order, id)
			add(place{section: section, id: strings.ToLower(id)}, entry)
		}
		if section == layers && e.Action == "move-layer" {
			add(place{section: layers, field: "order"}, strings.Join(order, ", "))
		}
	}
	for id := range c.keys {
		add(place{endpoints, strings.ToLower(id), "apiKey"}, Masked)
	}
	return values, nil
}

// entriesOf returns a section's entries, or the defaults that an edit of it would write out.
func (c *change) entriesOf(written *Config, section string) []map[string]any {
	list := map[string]any{
		endpoints: written.Endpoints, models: written.Models, layers: written.Layers, roles: written.Roles,
	}[section]
	if plain(list) == nil {
		list = c.before.asWritten(section)
	}
	return entries(plain(list))
}

func textOf(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	data, _ := json.Marshal(value) // it was decoded from JSON
	return string(data)
}
