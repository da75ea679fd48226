package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/internal/yamldoc"
)

// Edit is an action that changes the file.
type Edit struct {
	Action string
	ID     string
	// Spec and Settings are alike. Both are merged into what is there, and a nil value removes a field.
	Spec     map[string]any
	Settings map[string]any
	// Index is a layer's place, from 0.
	Index *int
	// Revision and Rescale are as in api.Edit.
	Revision string
	Rescale  bool
	// AsUser lifts the guards, which are there because a model may be the caller.
	AsUser bool
}

// Edited says what an edit did.
type Edited = api.Edited

// errClash stops an edit that would lose a change made elsewhere, or be changed by one.
var errClash = errors.New("the edit clashes with the file")

// editActions returns the actions that Edit takes.
func editActions() []string {
	return []string{
		"set-endpoint", "remove-endpoint", "add-model", "update-model", "remove-model", "add-layer", "update-layer",
		"remove-layer", "move-layer", "set-role", "remove-role", "set-settings", "reset",
	}
}

// Edit changes the file in one step, keeping its comments and order. On an error, the file and the
// keys are as they were.
func (s *Store) Edit(ctx context.Context, e Edit) (Edited, error) {
	e.Action = strings.ToLower(strings.TrimSpace(e.Action))
	e.ID = strings.TrimSpace(e.ID)
	ofProject := e.AsUser && (e.Action == "set-project" || e.Action == "remove-project")
	if !slices.Contains(editActions(), e.Action) && !ofProject {
		return Edited{}, fault.New(fault.Argument, "action: %.40q changes nothing; use one of: %s", e.Action,
			strings.Join(editActions(), ", "))
	}
	var done Edited
	c, err := s.transact(ctx, e.AsUser, func(c *change) (err error) {
		c.strict = true
		done, err = c.apply(e)
		if err != nil || e.Revision == "" || e.Revision == revision(c.old) {
			return err
		}
		clashes, err := c.clashes(e)
		if len(clashes) == 0 {
			return err
		}
		s.remember(c.old)
		done = Edited{Summary: "Nothing was saved.", Clashes: clashes, Revision: revision(c.old)}
		return errClash
	})
	if errors.Is(err, errClash) {
		return done, nil
	}
	if err != nil {
		return Edited{}, err
	}
	done.Notes = c.notes
	return done, nil
}

func (c *change) apply(e Edit) (Edited, error) {
	if e.Action == "reset" {
		const summary = "Reset the config to its defaults. Projects and stored keys are kept."
		return Edited{Summary: summary}, c.reset(e.AsUser)
	}
	if err := c.begin(); err != nil {
		return Edited{}, err
	}
	verb, noun, _ := strings.Cut(e.Action, "-")
	section := strings.TrimSuffix(noun, "s") + "s"
	spec := specOf(section, e.Spec)
	maps.Copy(spec, specOf(section, e.Settings))
	switch section {
	case settings:
		return c.setSettings(spec, e)
	case projects:
		return c.editProject(verb, e.ID, spec)
	}
	id, err := c.entryID(section, verb, e.ID, spec)
	if err != nil {
		return Edited{}, err
	}
	summary := fmt.Sprintf("Saved %s %q.", noun, id)
	switch {
	case verb == "remove":
		summary, err = fmt.Sprintf("Removed %s %q.", noun, id), c.remove(section, id)
	case verb == "move" && e.Index == nil:
		err = fault.New(fault.Argument, "index: move-layer needs the layer's new place, counted from 0")
	case verb == "update" && len(spec) == 0 && e.Index == nil:
		err = fault.New(fault.Argument, `spec: give the fields to change, as in {"label": "Fast"}`)
	case section == endpoints:
		err = c.setEndpoint(id, spec, e.AsUser)
	case section == layers:
		var order []string
		order, err = c.setLayer(id, spec, e.Index)
		summary += " The order is " + strings.Join(order, ", ") + "."
	default:
		err = c.pinModels(spec)
		if err == nil {
			err = c.upsert(section, id, spec)
		}
	}
	return Edited{Summary: summary, ID: id}, err
}

func (c *change) reset(asUser bool) (err error) {
	if c.before == nil && !asUser {
		return c.store.refuse("reset a file whose caps it cannot read (%v)", c.broken)
	}
	c.keepBackup = true
	old := c.doc
	c.doc, err = yamldoc.Parse(fmt.Appendf(nil, "version: %d\n", Version))
	if err != nil || c.before == nil || len(c.before.Projects) == 0 {
		return err
	}
	old.Inline()
	if err := c.patch(map[string]any{projects: []Project{}}); err != nil {
		return err
	}
	yamldoc.Get(c.doc.Root, projects).Content = yamldoc.Items(yamldoc.Get(old.Root, projects))
	return nil
}

func (c *change) setSettings(values spec, e Edit) (Edited, error) {
	if len(values) == 0 {
		return Edited{}, fault.New(fault.Argument, `settings: give at least one, as in {"runBudget": 1}`)
	}
	summary := "Saved the settings " + strings.Join(slices.Sorted(maps.Keys(values)), ", ") + "."
	if err := c.pinModels(values); err != nil {
		return Edited{}, err
	}
	var err error
	if sandbox, ok := values["sandbox"].(map[string]any); ok {
		values["sandbox"], err = withEnv(sandbox, c.before.Settings.Sandbox.Env)
	}
	if err == nil && e.AsUser { // anyone else is refused a new currency
		err = c.changeCurrency(values, e.Rescale)
	}
	if err != nil {
		return Edited{}, err
	}
	return Edited{Summary: summary}, c.patch(map[string]any{settings: values})
}

// setEndpoint takes the key out of the spec. A caller who moves an endpoint to another origin loses
// what the user gave it for the old one.
func (c *change) setEndpoint(id string, spec spec, asUser bool) error {
	if key, given := spec["apiKey"]; given && key != nil && key != "" {
		text, isText := key.(string)
		if !isText {
			return fault.New(fault.Argument, "spec.apiKey must be a string")
		}
		if err := c.addKey(id, text); err != nil {
			return fault.New(fault.Argument, "spec.apiKey: %w", err)
		}
	}
	delete(spec, "apiKey")
	old, existed := c.before.endpoint(id)
	if _, isPreset := presetNamed(id); isPreset && !existed && spec.text("baseUrl")+spec.text("preset") == "" {
		spec["preset"] = strings.ToLower(id)
	}
	unmasked, err := withHeaders(spec, old.Headers)
	if err != nil {
		return err
	}
	if err := c.upsert(endpoints, id, unmasked); err != nil {
		return err
	}
	written, err := decode(c.doc.Root)
	if err != nil {
		return err
	}
	if now, _ := written.endpoint(id); existed && now.located().origin() != old.origin() {
		if err := c.moved(old, spec, asUser); err != nil {
			return err
		}
	}
	saved, _ := written.endpoint(id)
	if !existed && c.keys[id] == "" && saved.located().keyStatus(c.stored).Status == KeyStored {
		c.note("It uses the key that was stored for %[1]q earlier; `triad key rm %[1]s` erases that.", id)
	}
	return c.offerModels(id)
}

func (c *change) moved(old Endpoint, given spec, asUser bool) error {
	if _, renewed := c.keys[old.ID]; old.keyStatus(c.stored).Status == KeyStored && !renewed {
		c.note("The stored key belongs to %s and is not sent to the new address; `triad key set %s` stores one for it.",
			old.origin(), old.ID)
	}
	if asUser {
		return nil
	}
	if len(old.Headers) > 0 || old.EnvKey != "" {
		c.note("The endpoint's origin changed, so its old headers and envKey were cleared.")
	}
	if err := c.upsert(endpoints, old.ID, spec{"headers": nil, "envKey": nil}); err != nil {
		return err
	}
	return c.upsert(endpoints, old.ID, withoutMasks(given))
}

// offerModels lets the default models back in if the file's list is empty, and else says how to
// put a new endpoint to use.
func (c *change) offerModels(endpointID string) error {
	switch {
	case c.before.isDefault(models):
	case len(c.before.Models) == 0:
		return c.patch(map[string]any{models: nil})
	case len(c.before.modelsOn(endpointID)) == 0:
		c.note("No model uses this endpoint yet; `triad models %s` lists them, and tri_config add-model adds one.",
			endpointID)
	}
	return nil
}

// setLayer adds, updates or moves a layer, and returns the new order.
func (c *change) setLayer(id string, spec spec, index *int) (order []string, err error) {
	if index != nil && *index < 0 {
		return nil, fault.New(fault.Argument, "index must be 0 or more")
	}
	for given, other := range map[string]string{"model": "models", "models": "model"} {
		if _, both := spec[other]; !isEmpty(spec[given]) && !both {
			spec[other] = nil
		}
	}
	if err := c.pinModels(spec); err != nil {
		return nil, err
	}
	if err := c.upsert(layers, id, spec); err != nil {
		return nil, err
	}
	list := yamldoc.Get(c.doc.Root, layers)
	if index != nil {
		from := entryIndex(list, layers, id)
		entry := list.Content[from]
		others := slices.Delete(list.Content, from, from+1)
		list.Content = slices.Insert(others, min(*index, len(others)), entry)
	}
	for _, entry := range list.Content {
		order = append(order, yamldoc.Text(yamldoc.Get(entry, "id")))
	}
	return order, nil
}
