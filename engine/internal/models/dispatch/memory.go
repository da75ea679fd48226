package dispatch

import (
	"context"
	"encoding/json"
	"errors"

	"triad/adapters"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// topic is a kind of thing that calls learn of a model. Its value begins the stored key.
type topic string

const (
	aboutQuirks    topic = ""
	aboutRoom      topic = "room "
	aboutOverrun   topic = "overrun "
	aboutSuccessor topic = "successor "
)

func (t topic) key(target config.Target) string {
	return string(t) + string(target.Protocol) + " " + target.Endpoint.BaseURL + " " + target.Name
}

// recall returns the zero value where nothing was learnt.
func recall[T any](d *Dispatcher, about topic, target config.Target) (learnt T, err error) {
	stored, err := d.Journal.Learnt(about.key(target))
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &learnt)
	}
	return learnt, err
}

func (d *Dispatcher) learn(about topic, target config.Target, learnt any) error {
	encoded, err := json.Marshal(learnt)
	if err != nil {
		return err
	}
	return d.Journal.Learn(about.key(target), encoded)
}

func (d *Dispatcher) forget(target config.Target) (err error) {
	for _, about := range []topic{aboutQuirks, aboutRoom, aboutOverrun, aboutSuccessor} {
		err = errors.Join(err, d.Journal.Learn(about.key(target), nil))
	}
	return err
}

// CallsTools reports whether a model may be offered tools, by its config and by its past refusals.
func (d *Dispatcher) CallsTools(target config.Target) (bool, error) {
	quirks, err := recall[adapters.Quirks](d, aboutQuirks, target)
	return !quirks.NoTools && !isOff(target.Caps.Tools), err
}

// addQuirks adds to what is stored: a false or zero quirk is not encoded, so it erases nothing.
func (d *Dispatcher) addQuirks(target config.Target, learnt adapters.Quirks) error {
	quirks, err := recall[adapters.Quirks](d, aboutQuirks, target)
	if err != nil {
		return err
	}
	added, _ := json.Marshal(learnt)
	if err := json.Unmarshal(added, &quirks); err != nil {
		return err
	}
	return d.learn(aboutQuirks, target, quirks)
}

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
