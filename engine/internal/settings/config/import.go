package config

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config/yamldoc"
)

// Imported says what an import took, and what it left out and why.
type Imported struct {
	Source  string   `json:"source"`
	Merged  []string `json:"merged"`
	Dropped []string `json:"dropped"`
	Notes   []string `json:"notes,omitempty"`
}

type importer struct {
	*change
	Imported
	// lost holds the models that could not be imported.
	lost names
}

// Import merges the settings of dsh-tri-model, dsh-agent-router or dsh-agent-model-router, as the
// user, and keeps the old file as a backup. The settings may lie anywhere in a larger document, as
// they do in a DSH profile.
func (s *Store) Import(ctx context.Context, data []byte) (Imported, error) {
	found, err := findPlugins(data)
	if err != nil {
		return Imported{}, fault.New(fault.Config, "cannot import this file: %w", err)
	}
	im := &importer{Imported: Imported{Merged: []string{}, Dropped: []string{}}}
	c, err := s.transact(ctx, true, "", func(c *change) error {
		im.change, c.keepBackup = c, true
		if err := c.begin(); err != nil {
			return err
		}
		for _, p := range found {
			im.Source = strings.TrimPrefix(im.Source+", "+p.name, ", ")
			if err := im.plugin(p); err != nil {
				return err
			}
		}
		return im.refusePrograms()
	})
	if err != nil {
		return Imported{}, err
	}
	im.Notes = c.notes
	return im.Imported, nil
}

// refusePrograms keeps a file that someone else wrote from choosing what is started on this machine.
func (im *importer) refusePrograms() error {
	after, err := build(im.doc.Root, im.stored)
	if err != nil {
		return err
	}
	if change := programChange(im.before, after); change != "" {
		return fault.New(fault.Guard, "an import may not %s. Nothing was changed. Take that out of the file, and write it in %s yourself", change, im.store.Path())
	}
	return nil
}

func (im *importer) drop(format string, args ...any) {
	im.Dropped = append(im.Dropped, im.store.keys.Redact(fmt.Sprintf(format, args...)))
}

func (im *importer) plugin(p plugin) error {
	sections := respelled(reflect.TypeFor[Config](), p.settings)
	if p.name == modelRouter {
		sections = im.fromRevisions(p.settings)
	}
	if len(entries(sections[layers])) > 0 {
		if err := im.clearLayers(sections[layers]); err != nil {
			return err
		}
	}
	for _, section := range []string{endpoints, models, layers, roles} {
		if list, ok := sections[section].([]any); (!ok && sections[section] != nil) || len(list) > yamldoc.MaxEntries {
			return problem(section, "must be a list of at most %d entries", yamldoc.MaxEntries)
		}
		for i, given := range entries(sections[section]) {
			if err := im.entry(section, i, specOf(section, given)); err != nil {
				return err
			}
		}
		delete(sections, section)
	}
	return im.settings(sections)
}

// clearLayers makes room: two pipelines merged by id would be neither.
func (im *importer) clearLayers(imported any) error {
	for _, l := range im.before.Layers {
		comes := slices.ContainsFunc(entries(imported), func(e map[string]any) bool { return specOf(layers, e).text("id") == l.ID })
		if !comes && !im.before.isDefault(layers) {
			im.drop("your layer %q: the imported pipeline replaces yours", l.ID)
		}
	}
	return im.patch(map[string]any{layers: []Layer{}})
}

func (im *importer) entry(section string, i int, s spec) error {
	noun := strings.TrimSuffix(section, "s")
	id := s.text(idKey(section))
	if id == "" {
		im.drop("%s[%d]: it has no %s", section, i, idKey(section))
		return nil
	}
	name := fmt.Sprintf("%s %q", noun, id)
	var err error
	switch section {
	case endpoints:
		err = im.endpoint(name, id, s)
	case models:
		err = im.model(name, id, s)
	case layers:
		im.layer(name, s)
	default:
		im.role(name, s)
	}
	if err != nil || (section == models && im.lost.index(id) >= 0) {
		return err
	}
	im.prune(name, section, s)
	im.Merged = append(im.Merged, name)
	return im.upsert(section, id, s)
}

// settings takes what is left at the top level, where dsh-agent-router keeps its limits.
func (im *importer) settings(rest spec) error {
	nested, _ := rest[settings].(map[string]any)
	for _, key := range []string{settings, "version"} {
		delete(rest, key)
	}
	maps.Copy(rest, nested)
	for theirs, ours := range map[string]string{"lastMainModelId": "mainModelId", "lastWorkerModelId": "workerModelId"} {
		if rest.text(theirs) != "" {
			rest[ours] = rest[theirs]
		}
		delete(rest, theirs)
	}
	values := specOf(settings, rest)
	im.prune(settings, settings, values)
	if len(values) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		im.Merged = append(im.Merged, "settings."+key)
	}
	return im.patch(map[string]any{settings: values})
}

// prune removes the fields that are empty, that triad lacks, or that name a model which was lost.
func (im *importer) prune(name, section string, s spec) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		_, known := yamldoc.Field(entryType(section), key)
		namesModel := strings.HasSuffix(strings.ToLower(key), "modelid") || (section == layers && key == "model")
		switch {
		case isEmpty(s[key]):
		case !known:
			im.drop("%s: %.40s has no counterpart in triad", name, key)
		case namesModel && im.lost.index(s.text(key)) >= 0:
			im.drop("%s: %s, since model %q was dropped; the default model stands in", name, key, s.text(key))
		default:
			continue
		}
		delete(s, key)
	}
}
