package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"triad/engine/api"
)

type preset struct{ ID, Label, BaseURL, EnvKey, Program string }

// connect saves the endpoint with its key in one edit, so that stopping at a question leaves nothing half made.
func (g *Guide) connect() error {
	g.ID, g.BaseURL = strings.TrimSpace(g.ID), strings.TrimSpace(g.BaseURL)
	g.ID = cmp.Or(g.ID, g.impliedEndpoint().ID)
	named := g.ID != ""
	vendor, err := g.chooseVendor()
	if err != nil {
		return err
	}
	old := g.config.endpoint(cmp.Or(g.ID, vendor.ID))
	g.ID = cmp.Or(old.ID, g.ID, vendor.ID)
	if err := g.chooseAddress(vendor, old); err != nil {
		return err
	}
	if !named && g.BaseURL != "" && !old.isAt(g.BaseURL) && g.config.inUse(old.ID) {
		g.ID = cmp.Or(g.impliedEndpoint().ID, g.config.spareID(vendor.ID))
		g.say("The endpoint %s stays as it is, and this one is %s. To move it instead, give --id %[1]s.", old.ID, g.ID)
		old = g.config.endpoint(g.ID)
	}
	key, err := g.chooseKey(vendor, old)
	if err != nil {
		return err
	}
	spec := map[string]any{"preset": vendor.ID}
	for field, value := range map[string]string{"baseUrl": g.BaseURL, "protocol": g.Protocol, "apiKey": key} {
		if value != "" {
			spec[field] = value
		}
	}
	notes, err := g.edit(api.ConfigArgs{Action: "set-endpoint", ID: g.ID, Spec: spec})
	for _, note := range notes {
		if !strings.Contains(note, "add-model") { // adding one is the next step
			g.say("%s", note)
		}
	}
	return err
}

// impliedEndpoint is the endpoint already at the address or, when nothing says or can ask which is meant, the only one.
func (g *Guide) impliedEndpoint() endpoint {
	vendor := strings.TrimSpace(g.Vendor)
	if g.BaseURL == "" && vendor == "" && g.Person == nil && len(g.config.Endpoints) == 1 {
		return g.config.Endpoints[0]
	}
	return find(g.config.Endpoints, func(e endpoint) bool {
		return e.isAt(g.BaseURL) && strings.EqualFold(cmp.Or(vendor, e.Preset), e.Preset)
	})
}

func (g *Guide) chooseVendor() (vendor preset, err error) {
	var ids []string
	for _, p := range g.presets {
		ids = append(ids, p.ID)
	}
	id := cmp.Or(strings.ToLower(strings.TrimSpace(g.Vendor)), g.config.endpoint(g.ID).Preset)
	switch {
	case id != "":
	case g.BaseURL != "":
		isThere := func(p preset) bool { return p.BaseURL == strings.TrimRight(g.BaseURL, "/") }
		id = cmp.Or(find(g.presets, isThere).ID, "custom")
	case g.Person == nil:
		return vendor, errors.New("there is no terminal to ask at; " +
			"give --vendor, as in `triad init --vendor deepseek < key.txt`")
	default:
		g.Person.List("Vendors (ollama and custom serve local models, and NAME-cli an agent program):", ids)
		usual := find(g.config.Endpoints, func(e endpoint) bool { return e.ID == e.Preset })
		id, err = g.Person.Choose("Vendor", ids, usual.ID)
		if err != nil {
			return vendor, err
		}
	}
	if !slices.Contains(ids, id) {
		return vendor, fmt.Errorf("--vendor is unknown; use one of %s", strings.Join(ids, ", "))
	}
	return g.presets[slices.Index(ids, id)], nil
}

func (g *Guide) chooseAddress(vendor preset, old endpoint) (err error) {
	switch {
	case old.ID != "" && old.Preset != vendor.ID:
		return fmt.Errorf("the endpoint %q is already of the vendor %s; give this one another --id", old.ID, old.Preset)
	case g.BaseURL != "" || vendor.BaseURL != "" || vendor.Program != "" || old.isProgram():
	case g.Person != nil:
		g.BaseURL, err = g.Person.Line("Base URL, such as http://127.0.0.1:8080/v1", old.BaseURL)
	case old.ID == "":
		err = fmt.Errorf("the vendor %s has no address of its own; give --base-url", vendor.ID)
	}
	return err
}

// chooseKey returns a key to store, or "" to leave things as they are.
func (g *Guide) chooseKey(vendor preset, old endpoint) (string, error) {
	if vendor.Program != "" || old.isProgram() {
		return "", nil
	}
	address := strings.TrimRight(cmp.Or(g.BaseURL, old.BaseURL, vendor.BaseURL), "/")
	unmoved := address == strings.TrimRight(old.BaseURL, "/")
	own := address == vendor.BaseURL
	variable := ""
	if unmoved {
		variable = old.Key.Variable
	} else if own {
		variable = vendor.EnvKey
	}
	stored := unmoved && old.Key.Backend != "" && old.Key.Status != "unbound"
	if key := strings.TrimSpace(os.Getenv(variable)); key != "" {
		return g.keyFromVariable(variable, key, stored)
	}
	prompt, needed := "API key (hidden)", own && vendor.EnvKey != "" && !stored
	switch {
	case own && vendor.EnvKey == "":
		return "", nil
	case stored:
		prompt = "API key (hidden; Enter keeps the stored one)"
	case !needed:
		prompt = "API key (hidden; Enter for none)"
	}
	key, err := g.ReadKey(prompt)
	key = strings.TrimSpace(key)
	if err == nil && key == "" && needed {
		err = fmt.Errorf("%s needs an API key; type it at the prompt, pipe it to stdin, or set %s",
			vendor.Label, vendor.EnvKey)
	}
	return key, err
}

// keyFromVariable stores a variable's key only when a person agrees to it.
func (g *Guide) keyFromVariable(variable, key string, stored bool) (string, error) {
	g.say("Using the key in %s.", variable)
	switch {
	case stored:
	case g.Person == nil:
		g.say("Most hosts hide it from triad; to store it: printenv %s | triad key set %s", variable, g.ID)
	default:
		agreed, err := g.Person.Confirm("Most hosts hide that variable from triad. Store the key too?")
		if err != nil || agreed {
			return key, err
		}
	}
	return "", nil
}
