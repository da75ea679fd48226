package dispatch

import (
	"triad/adapters"
	"triad/engine/internal/settings/config"
)

// NeedsWholeFiles reports whether a model has shown that it accepts tools but changes no file with them.
func (d *Dispatcher) NeedsWholeFiles(target config.Target) (bool, error) {
	quirks, err := recall[adapters.Quirks](d, aboutQuirks, target)
	return quirks.IgnoresTools, err
}

// LearnWholeFiles remembers that among the model's quirks, until a probe forgets them.
func (d *Dispatcher) LearnWholeFiles(target config.Target) error {
	return d.addQuirks(target, adapters.Quirks{IgnoresTools: true})
}
