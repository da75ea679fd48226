package catalog

import (
	"slices"
	"strings"

	"triad/engine/internal/fault"
)

// Defaults returns the names of a preset's large and small models.
func Defaults(presetID string) (large, small string, err error) {
	p, _ := Lookup(presetID)
	larges, smalls := p.defaults()
	if len(larges) == 0 {
		return "", "", fault.New(fault.Config, "the catalogue has no models for %s: "+
			"list the endpoint's own with `triad models`, then add one with tri_config add-model", presetID)
	}
	return larges[0], smalls[0], nil
}

// Successors returns the models that may take the place of a default one, best first: those of its own
// size, and then those of the other. With smallFirst, the small ones lead whatever its size.
func Successors(presetID, name string, smallFirst bool) []string {
	p, _ := Lookup(presetID)
	large, small := p.defaults()
	_, formerSmall := p.catwalkDefaults()
	if smallFirst || slices.Contains(small, name) || slices.Contains(formerSmall, name) {
		large, small = small, large
	}
	var successors []string
	for _, other := range slices.Concat(large, small) {
		if other != name && !slices.Contains(successors, other) {
			successors = append(successors, other)
		}
	}
	return successors
}

// Preferred returns the large and the small models that a team is made of where a file lists them:
// today's defaults, and then the first release's, so that a file which holds those keeps its team.
func Preferred(presetID string) (large, small []string) {
	p, _ := Lookup(presetID)
	large, small = p.defaults()
	if len(p.tabled().Large) == 0 {
		return large, small
	}
	formerLarge, formerSmall := p.catwalkDefaults()
	return slices.Concat(large[:1], formerLarge), slices.Concat(small[:1], formerSmall)
}

// Second returns the model that gives a second opinion on a preset's best one, or "" if its large model serves.
func Second(presetID string) string {
	p, _ := Lookup(presetID)
	return p.tabled().Second
}

// EverDefault finds a model that is, may become or once was one of a preset's defaults, and returns the
// vendor's spelling of it. Configs and stored runs name such a model without defining it, so a name must
// never leave this set.
func EverDefault(presetID, name string) (spelling string, found bool) {
	p, _ := Lookup(presetID)
	for _, defaults := range []func() (large, small []string){p.defaults, p.catwalkDefaults} {
		large, small := defaults()
		for _, known := range slices.Concat(large, small) {
			if strings.EqualFold(known, name) {
				return known, true
			}
		}
	}
	return "", false
}

func (p Preset) defaults() (large, small []string) {
	if own := p.tabled(); len(own.Large) > 0 {
		return own.Large, own.Small
	}
	return p.catwalkDefaults()
}

// catwalkDefaults are the defaults of a vendor that the table lacks, and were those of all in the first release.
func (p Preset) catwalkDefaults() (large, small []string) {
	vendor := p.vendor()
	if len(vendor.Models) == 0 {
		return nil, nil
	}
	// catwalk's defaults sometimes name a model that it no longer lists.
	listedOr := func(name, other string) []string {
		if _, ok := p.inCatwalk(name); ok {
			return []string{name}
		}
		return []string{other}
	}
	large = listedOr(vendor.DefaultLargeModelID, vendor.Models[0].ID)
	return large, listedOr(vendor.DefaultSmallModelID, large[0])
}
