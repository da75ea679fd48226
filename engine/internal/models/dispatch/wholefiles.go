package dispatch

import (
	"context"

	"triad/adapters"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// fewestParametersForTools is the size below which a model does better without tools. One of 1.7
// billion parameters calls them, but edits files that it has not read, and takes far longer.
const fewestParametersForTools = 2_000_000_000

// NeedsWholeFiles reports whether a model has shown that it accepts tools but changes no file with
// them, or is too small to use them well. The user's own `caps.tools` overrules its size.
func (d *Dispatcher) NeedsWholeFiles(ctx context.Context, target config.Target) (bool, error) {
	quirks, err := recall[adapters.Quirks](d, aboutQuirks, target)
	if err != nil || quirks.IgnoresTools || target.Caps.Tools != nil || target.Endpoint.Vendor != catalog.Ollama {
		return quirks.IgnoresTools, err
	}
	ctx, cancel := context.WithTimeout(ctx, listWithin)
	defer cancel()
	wire, _ := wireFor(ctx, d.Configs, target) // the call that follows reports a missing key
	sized, tellsSize := wire.(interface {
		Parameters(ctx context.Context, model string) int64
	})
	if !tellsSize {
		return false, nil
	}
	parameters := sized.Parameters(ctx, target.Name)
	return parameters > 0 && parameters < fewestParametersForTools, nil
}

// LearnWholeFiles remembers that among the model's quirks, until a probe forgets them.
func (d *Dispatcher) LearnWholeFiles(target config.Target) error {
	return d.addQuirks(target, adapters.Quirks{IgnoresTools: true})
}
