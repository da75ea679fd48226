package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"triad/engine/internal/fault"
	"triad/internal/yamldoc"
	builtin "triad/roles"
)

func (s Shown) endpointWarnings() (warnings []string) {
	for _, e := range s.Endpoints {
		if relayed := e.relayWarning(); relayed != "" {
			warnings = append(warnings, relayed)
		}
		switch {
		case e.IsProgram():
		case e.Key.Status == KeyMissing || e.Key.Status == KeyUnbound:
			warnings = append(warnings, e.keyAdvice(e.Key))
		case e.Key.Usable() && strings.HasPrefix(e.origin(), "http:") && !e.isLoopback():
			warnings = append(warnings, fmt.Sprintf("the key of endpoint %q travels unencrypted to %s; "+
				"use https if the server has it", e.ID, e.origin()))
		}
	}
	return warnings
}

func (s Shown) priceWarnings() (warnings []string) {
	var unknown []string
	for _, m := range s.Models {
		isProgram := slices.ContainsFunc(s.Endpoints,
			func(e ShownEndpoint) bool { return e.ID == m.Endpoint && e.IsProgram() })
		if !m.Prices.Known && !isProgram {
			unknown = append(unknown, m.ID)
		}
	}
	if len(unknown) > 0 {
		fix := "set inputPrice and outputPrice"
		if s.Settings.Currency != "USD" && s.Settings.USDRate == 0 {
			fix += ", or settings.usdRate to use the catalogue's prices"
		}
		warnings = append(warnings, fmt.Sprintf("the price of %s is unknown, so only the token caps cover it; %s",
			strings.Join(unknown, ", "), fix))
	}
	reserve := s.Settings.FinalReviewReserve
	if slices.ContainsFunc([]float64{s.Settings.RunBudget, s.Settings.DailyBudget, s.Settings.SessionBudget},
		func(limit float64) bool { return limit > 0 && reserve >= limit }) {
		warnings = append(warnings,
			"settings.finalReviewReserve takes a whole cap, so only reviewers can spend; lower it")
	}
	return warnings
}

func (c *Config) teamWarnings() (warnings []string) {
	if err := c.Ready(); err != nil {
		return []string{err.Error()}
	}
	if !slices.ContainsFunc(c.Layers, Layer.Drafts) {
		warnings = append(warnings,
			"there is no execute or custom layer, so tri_run has nothing to write its product; add one")
	}
	for i, l := range c.Layers {
		if j := c.names(layers).index(reworkTarget(c.Layers[:i])); j >= 0 && l.Checks() && l.IsEnabled() {
			warnings = append(warnings,
				c.sameFamily(fmt.Sprintf("layer %q", l.ID), l.ModelIDs(), c.Layers[j].ModelIDs()[0])...)
		}
	}
	if !c.Settings.Agents {
		return warnings
	}
	worker := c.roleModel("worker", c.Settings.WorkerModelID)
	reviewer := c.roleModel("reviewer", c.Settings.MainModelID)
	warnings = append(warnings, c.sameFamily(`role "reviewer"`, []string{reviewer}, worker)...)
	for _, r := range c.Roles {
		if r.VerifierModelID != "" && r.VerifierModelID == cmp.Or(r.ModelID, c.Settings.WorkerModelID) {
			warnings = append(warnings,
				fmt.Sprintf("role %q is verified by its own model; give it another verifierModelId", r.Name))
		}
	}
	if t, err := c.Target(c.roleModel("visioner", c.SeeingModel())); err == nil && t.Caps.Vision != nil &&
		!*t.Caps.Vision {
		warnings = append(warnings, fmt.Sprintf("role \"visioner\" has the text-only model %q; "+
			"give it one that takes images before using the vision stage", t.ID))
	}
	return warnings
}

func (c *Config) roleModel(name, fallback string) string {
	if i := c.names(roles).index(name); i >= 0 {
		return cmp.Or(c.Roles[i].ModelID, fallback)
	}
	return fallback
}

// sameFamily warns when none of the reviewers comes from another family than the author.
func (c *Config) sameFamily(who string, reviewers []string, author string) []string {
	family := func(id string) string { t, _ := c.Target(id); return t.Family }
	if slices.ContainsFunc(reviewers, func(id string) bool { return family(id) != family(author) }) {
		return nil
	}
	return []string{fmt.Sprintf("%s reviews the work of its own model family (%s), and will share its blind spots; "+
		"another vendor's model catches more", who, family(author))}
}

// mistake is something that a file may hold and nobody can mean. An edit that makes one is refused.
// A file that has one still opens, with a warning, so that it can be mended.
type mistake struct {
	path, advice string
	// subject tells it from other mistakes, wherever its entry has moved. It is never shown.
	subject string
}

func (c *Config) mistakes() []mistake {
	return slices.Concat(c.pastedKeys(), c.unknownPlaceholders(), c.rolesWithoutTools(), c.draftsSwitchedOff(),
		c.mistypedAddresses(), c.shadowedProjects())
}

// mistypedAddresses finds the punctuation that a Chinese keyboard, or the sentence around a pasted address, leaves.
func (c *Config) mistypedAddresses() (found []mistake) {
	look := func(path, address, separators string) {
		if strings.ContainsFunc(address, func(r rune) bool {
			return r > unicode.MaxASCII && unicode.IsPunct(r) || strings.ContainsRune(separators, r)
		}) {
			found = append(found, mistake{path, "must be one address, with ASCII punctuation only", "address " + address})
		}
	}
	for i, e := range c.Endpoints {
		look(fmt.Sprintf("endpoints[%d].baseUrl", i), e.BaseURL, "")
		look(fmt.Sprintf("endpoints[%d].path", i), e.Path, "")
	}
	for i, host := range c.Settings.FetchHosts {
		look(fmt.Sprintf("settings.fetchHosts[%d]", i), host, ";|\t\n\u3000")
	}
	return found
}

// checkMistakes refuses the first mistake that the file did not have before.
func (c *change) checkMistakes(after *Config) error {
	known := map[string]bool{}
	if c.before != nil {
		for _, old := range c.before.mistakes() {
			known[old.subject] = true
		}
	}
	for _, m := range after.mistakes() {
		if !known[m.subject] {
			return problem(m.path, "%s", m.advice)
		}
	}
	return nil
}

func (c *Config) mistakeWarnings() (warnings []string) {
	for _, m := range c.mistakes() {
		warnings = append(warnings, m.path+": "+m.advice)
	}
	return warnings
}

var (
	// prefixedKey is a key of the vendors that mark theirs, in any letter case, since ids are made in lower case.
	prefixedKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(sk[-_]|gsk_|xai-|hf_|AIza)[\w-]*(\d[a-z]|[a-z]\d)[\w-]*`)
	})
	// bareKey is a long run of letters and digits, or a UUID. A model's name may be either, but no label is.
	bareKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[a-z0-9]{28,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	})
)

func holds(pattern *regexp.Regexp, text string) bool {
	const shortestKey = 20
	return slices.ContainsFunc(pattern.FindAllString(text, -1), func(found string) bool {
		return len(found) >= shortestKey && strings.ContainsAny(found, "0123456789")
	})
}

// pastedKeys looks in the fields for names and prose. Those that are sent with a request refuse a key by themselves.
func (c *Config) pastedKeys() (found []mistake) {
	look := func(section string, i int, label string, others ...[2]string) {
		for _, field := range append([][2]string{{"label", label}}, others...) {
			if name, text := field[0], field[1]; holds(prefixedKey(), text) || name == "label" &&
				holds(bareKey(), text) {
				found = append(found, mistake{fmt.Sprintf("%s[%d].%s", section, i, name),
					"this looks like a key, and " + keyAdvice, "key " + text})
			}
		}
	}
	for i, e := range c.Endpoints {
		look(endpoints, i, e.Label, [2]string{"id", e.ID}, [2]string{"baseUrl", e.BaseURL}, [2]string{"path", e.Path})
	}
	for i, m := range c.Models {
		look(models, i, m.Label, [2]string{"model", m.Model}, [2]string{"id", m.ID},
			[2]string{"reasoningEffort", m.ReasoningEffort})
	}
	for i, l := range c.Layers {
		look(layers, i, l.Label, [2]string{"id", l.ID}, [2]string{"system", l.System},
			[2]string{"template", l.Template})
	}
	for i, r := range c.Roles {
		look(roles, i, "", [2]string{"name", r.Name}, [2]string{"system", r.System})
	}
	return found
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *([\pL\pN_.-]{1,40}) *\}\}`) })

func (c *Config) unknownPlaceholders() (found []mistake) {
	names := []string{"task", "plan", "draft", "output", "issuesBlock"}
	for i, l := range c.Layers {
		for _, match := range placeholder().FindAllStringSubmatch(l.Template, -1) {
			if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, match[1]) }) {
				advice := fmt.Sprintf("%s is no placeholder, and would be sent as it stands; the nearest is {{%s}}",
					match[0], yamldoc.Nearest(match[1], names))
				found = append(found, mistake{fmt.Sprintf("layers[%d].template", i), advice, l.ID + " " + match[0]})
				break
			}
		}
	}
	return found
}

func (c *Config) rolesWithoutTools() (found []mistake) {
	for i, r := range c.Roles {
		role, ok := builtin.ByName(r.Name)
		if !ok {
			role = builtin.Custom(r.Name)
		}
		if len(role.Tools) > 0 && !slices.ContainsFunc(role.Tools, r.Allows) {
			advice := "leaves the role without a tool, since it can only narrow the role's own; " +
				"name some of " + strings.Join(role.Tools, ", ") + ", or remove it"
			found = append(found, mistake{fmt.Sprintf("roles[%d].toolAllow", i), advice, "tools " + r.Name})
		}
	}
	return found
}

func (c *Config) draftsSwitchedOff() []mistake {
	i := slices.IndexFunc(c.Layers, Layer.Drafts)
	if i < 0 || slices.ContainsFunc(c.Layers, func(l Layer) bool { return l.Drafts() && l.IsEnabled() }) {
		return nil
	}
	advice := "every execute and custom layer is switched off, so tri_run has nothing to write its product; " +
		"keep one switched on"
	return []mistake{{fmt.Sprintf("layers[%d].enabled", i), advice, "drafts"}}
}

// CheckDrafts refuses a pipeline whose drafting layers are all switched off, since its review would pass the plan.
func (c *Config) CheckDrafts() error {
	for _, m := range c.draftsSwitchedOff() {
		return fault.New(fault.Config, "%s: %s, or name the layers to run", m.path, m.advice)
	}
	return nil
}
