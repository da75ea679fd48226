package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (s Shown) endpointWarnings() (warnings []string) {
	for _, e := range s.Endpoints {
		if relayed := e.relayWarning(); relayed != "" {
			warnings = append(warnings, relayed)
		}
		switch {
		case e.IsProgram():
		case e.Key.Status == KeyMissing || e.Key.Status == KeyUnbound:
			warnings = append(warnings, e.Key.advice(e.Endpoint))
		case e.Key.Usable() && strings.HasPrefix(e.origin(), "http:") && !e.isLoopback():
			warnings = append(warnings, fmt.Sprintf("the key of endpoint %q travels unencrypted to %s; use https if the server has it", e.ID, e.origin()))
		}
	}
	return warnings
}

func (s Shown) priceWarnings() (warnings []string) {
	var unknown []string
	for _, m := range s.Models {
		isProgram := slices.ContainsFunc(s.Endpoints, func(e ShownEndpoint) bool { return e.ID == m.Endpoint && e.IsProgram() })
		if !m.Prices.Known && !isProgram {
			unknown = append(unknown, m.ID)
		}
	}
	if len(unknown) > 0 {
		fix := "set inputPrice and outputPrice"
		if s.Settings.Currency != "USD" && s.Settings.USDRate == 0 {
			fix += ", or settings.usdRate to use the catalogue's prices"
		}
		warnings = append(warnings, fmt.Sprintf("the price of %s is unknown, so only the token caps cover it; %s", strings.Join(unknown, ", "), fix))
	}
	reserve := s.Settings.FinalReviewReserve
	if slices.ContainsFunc([]float64{s.Settings.RunBudget, s.Settings.DailyBudget, s.Settings.SessionBudget}, func(limit float64) bool { return limit > 0 && reserve >= limit }) {
		warnings = append(warnings, "settings.finalReviewReserve takes a whole cap, so only reviewers can spend; lower it")
	}
	return warnings
}

func (c *Config) teamWarnings() (warnings []string) {
	if err := c.Ready(); err != nil {
		return []string{err.Error()}
	}
	if !slices.ContainsFunc(c.Layers, Layer.Drafts) {
		warnings = append(warnings, "there is no execute or custom layer, so tri_run has nothing to write its product; add one")
	}
	for i, l := range c.Layers {
		if j := c.names(layers).index(reworkTarget(c.Layers[:i])); j >= 0 && l.Checks() && l.IsEnabled() {
			warnings = append(warnings, c.sameFamily(fmt.Sprintf("layer %q", l.ID), l.ModelIDs(), c.Layers[j].ModelIDs()[0])...)
		}
	}
	if !c.Settings.Agents {
		return warnings
	}
	worker, reviewer := c.roleModel("worker", c.Settings.WorkerModelID), c.roleModel("reviewer", c.Settings.MainModelID)
	warnings = append(warnings, c.sameFamily(`role "reviewer"`, []string{reviewer}, worker)...)
	for _, r := range c.Roles {
		if r.VerifierModelID != "" && r.VerifierModelID == cmp.Or(r.ModelID, c.Settings.WorkerModelID) {
			warnings = append(warnings, fmt.Sprintf("role %q is verified by its own model; give it another verifierModelId", r.Name))
		}
	}
	if t, err := c.Target(c.roleModel("visioner", c.Settings.MainModelID)); err == nil && t.Caps.Vision != nil && !*t.Caps.Vision {
		warnings = append(warnings, fmt.Sprintf("role \"visioner\" has the text-only model %q; give it one that takes images before using the vision stage", t.ID))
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
	return []string{fmt.Sprintf("%s reviews the work of its own model family (%s), and will share its blind spots; another vendor's model catches more", who, family(author))}
}
