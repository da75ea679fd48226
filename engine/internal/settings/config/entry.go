package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/internal/yamldoc"
)

// spec is the fields of one entry, under their proper names.
type spec map[string]any

func specOf(section string, given map[string]any) spec { return respelled(entryType(section), given) }

func respelled(t reflect.Type, given map[string]any) spec {
	s := spec{}
	for key, value := range given {
		if field, ok := yamldoc.Field(t, key); ok {
			key = yamldoc.KeyOf(field)
		} else if yamldoc.Fold(key) == "apikey" {
			key = "apiKey"
		}
		s[key] = value
	}
	return s
}

func (s spec) text(key string) string {
	if s[key] == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(s[key]))
}

// isEmpty is true of nil, "", and a list or mapping without entries.
func isEmpty(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return v.Len() == 0
	default:
		return value == nil
	}
}

func entryType(section string) reflect.Type {
	field, _ := yamldoc.Field(reflect.TypeFor[Config](), section)
	if section == settings {
		return field.Type
	}
	return field.Type.Elem()
}

func idKey(section string) string {
	if section == roles {
		return "name"
	}
	return "id"
}

func entryIndex(list *yamldoc.Node, section, id string) int {
	return slices.IndexFunc(yamldoc.Items(list), func(entry *yamldoc.Node) bool {
		return strings.EqualFold(yamldoc.Text(yamldoc.Get(entry, idKey(section))), id)
	})
}

func (c *Config) endpoint(id string) (Endpoint, bool) {
	if i := c.names(endpoints).index(id); i >= 0 {
		return c.Endpoints[i], true
	}
	return Endpoint{}, false
}

// presetNamed finds a preset that has an address of its own.
func presetNamed(id string) (catalog.Preset, bool) {
	p, ok := catalog.Lookup(id)
	return p, ok && p.BaseURL != ""
}

// entryID settles which entry an action means, and that it exists or not as the verb needs.
func (c *change) entryID(section, verb, id string, s spec) (string, error) {
	known := c.before.names(section)
	if section == layers && c.before.isDefault(layers) {
		known = (&Config{Layers: defaultLayers()}).names(layers)
	}
	inSpec := s.text(idKey(section))
	if id != "" && inSpec != "" && !strings.EqualFold(id, inSpec) {
		return "", fault.New(fault.Argument, "id and spec.%s differ; give one. To rename a %s, "+
			"add the new one and remove the old", idKey(section), known.noun)
	}
	creates := verb == "add" || verb == "set"
	id = cmp.Or(id, inSpec)
	if id == "" && creates {
		id = madeID(s, known, verb == "add")
	}
	i := known.index(id)
	switch {
	case id == "":
		return "", fault.New(fault.Argument, "id: say which %s is meant", known.noun)
	case i < 0 && !creates && section == roles:
		return "", fault.New(fault.NotFound,
			"the config has no entry for the role %.40q; the seven built-in roles need none, and set-role adds one", id)
	case i < 0 && !creates:
		return "", fault.New(fault.NotFound, "%s", known.unknown(id))
	case i < 0:
		return id, nil
	case verb == "add" && !c.before.isDefault(section):
		return "", fault.New(fault.Conflict,
			"the %[1]s %[2]q exists already; change it with update-%[1]s, or give another id", known.noun, known.ids[i])
	}
	return known.ids[i], nil
}

// madeID makes an id from the label, or else from what the entry is.
func madeID(s spec, known names, fresh bool) string {
	words := strings.FieldsFunc(strings.ToLower(cmp.Or(s.text("label"), s.text("preset"), s.text("kind"),
		s.text("model"))),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' })
	base := strings.Join(words, "-")
	id := base
	for n := 2; fresh && base != "" && known.index(id) >= 0; n++ {
		id = fmt.Sprintf("%s-%d", base, n)
	}
	return id
}

// upsert merges fields into a section's entry, which is added at the end if it is new.
func (c *change) upsert(section, id string, s spec) error {
	list, err := c.list(section)
	if err != nil {
		return err
	}
	fields := maps.Clone(s)
	delete(fields, idKey(section))
	i := entryIndex(list, section, id)
	if i < 0 {
		if body, ok := fields["extraBody"].(map[string]any); ok && len(body) > 0 {
			fields["extraBody"] = textOf(body) // a null in it has nothing to remove, so it is meant as a value
		}
		i, fields[idKey(section)] = len(list.Content), id
		list.Content = append(list.Content, yamldoc.NewMapping())
	}
	text, isText := fields["extraBody"].(string)
	if !isText || text == "" {
		return merge(list.Content[i], fields, entryType(section))
	}
	// Given as JSON text, the extra fields replace the old ones whole, so that a null among them stays.
	body, err := yamldoc.Parse([]byte(text))
	if err != nil {
		return problem("extraBody", `must be a JSON object, such as {"top_p": 0.9}`)
	}
	fields["extraBody"] = map[string]any{}
	if err := merge(list.Content[i], fields, entryType(section)); err != nil {
		return err
	}
	yamldoc.Get(list.Content[i], "extraBody").Content = body.Root.Content
	return nil
}

func (c *change) remove(section, id string) error {
	users, err := c.users(section, id)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return fault.New(fault.Conflict, "the %s %q is used by %s; change or remove those first",
			c.before.names(section).noun, id, strings.Join(users, ", "))
	}
	if section == endpoints {
		c.removed, _ = c.before.endpoint(id)
	}
	list, err := c.list(section)
	if err != nil {
		return err
	}
	i := entryIndex(list, section, id)
	list.Content = slices.Delete(list.Content, i, i+1)
	return nil
}

// users names what would be left pointing at nothing if an entry went.
func (c *change) users(section, id string) (users []string, err error) {
	written, err := decode(c.doc.Root)
	if err != nil {
		return nil, err
	}
	// What triad chose by itself counts too, or another model would take over unnoticed. The last model has
	// no successor.
	switch {
	case section == models && len(c.before.Models) > 1:
		written = c.before
	case section == layers && c.before.isDefault(layers):
		written.Layers = c.before.Layers
	}
	going := map[string]names{section: {ids: []string{id}}}
	if section == endpoints && c.before.isDefault(models) {
		going[models] = (&Config{Models: c.before.modelsOn(id)}).names(models)
	}
	for _, ref := range written.references() {
		if going[ref.section].index(*ref.id) >= 0 {
			users = append(users, ref.user)
		}
	}
	return slices.Compact(users), nil
}
