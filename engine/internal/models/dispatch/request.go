package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"triad/adapters"
	"triad/adapters/anthropic"
	"triad/adapters/gemini"
	"triad/adapters/openai"
	"triad/adapters/responses"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config"
)

// List returns an endpoint's own list of models, which costs nothing and so needs no run.
func List(ctx context.Context, configs *config.Store, target config.Target) ([]adapters.Listed, error) {
	wire, err := wireFor(ctx, configs, target)
	if err != nil {
		return nil, err
	}
	listed, err := wire.List(ctx)
	failure, ok := errors.AsType[*adapters.Error](err)
	if !ok {
		return listed, err
	}
	fix := ""
	if failure.Kind == adapters.Auth {
		fix = remedy(target, failure.Kind)
	}
	return nil, fault.New(fault.Kind(failure.Kind), "endpoint %q: %w%s", target.EndpointID, failure, fix)
}

// wireFor returns the adapter for a target, with the key that belongs to its origin.
func wireFor(ctx context.Context, configs *config.Store, target config.Target) (adapters.Model, error) {
	endpoint := target.Endpoint
	var err error
	if endpoint.Key, err = configs.Key(ctx, target); err != nil {
		return nil, err
	}
	switch target.Protocol {
	case adapters.Responses:
		return responses.New(endpoint), nil
	case adapters.Anthropic:
		return anthropic.New(endpoint), nil
	case adapters.Gemini:
		return gemini.New(endpoint), nil
	default:
		return openai.New(endpoint), nil
	}
}

func (x *exchange) prepare(ctx context.Context, modelID string) (err error) {
	if x.target, err = x.account.Config.Target(modelID); err != nil {
		return err
	}
	if x.wire, err = wireFor(ctx, x.Configs, x.target); err != nil {
		return err
	}
	x.request = shape(x.call.Request, x.target, x.account.Config.Settings.MaxOutputTokens)
	if x.call.Probe {
		return x.Journal.Learn(quirksKey(x.target), nil)
	}
	x.known, err = x.quirks(x.target)
	x.request.Quirks = x.known
	if len(x.request.Tools) > 0 && isOff(x.target.Caps.Tools) {
		return fault.New(fault.Kind(adapters.NoTools), "model %q cannot call tools", modelID)
	}
	return err
}

// shape fits a request to what the model's config says that it wants and takes.
func shape(request adapters.Request, target config.Target, defaultCap int) adapters.Request {
	request.Model, request.Effort, request.ExtraBody = target.Name, target.Effort, target.ExtraBody
	request.MaxTokens = max(cmp.Or(request.MaxTokens, target.MaxTokens, defaultCap), target.Caps.MinOutputTokens)
	if target.MaxOutputLimit > 0 {
		request.MaxTokens = min(request.MaxTokens, max(target.MaxOutputLimit, target.MaxTokens))
	}
	request.Temperature = cmp.Or(target.FixedTemperature, request.Temperature)
	if target.NoTemperature {
		request.Temperature = nil
	}
	if isOff(target.Caps.Thinking) {
		request.Thinking, request.Effort = nil, ""
	}
	if isOff(target.Caps.JSON) {
		request.JSON = nil
	}
	return request
}

func isOff(capability *bool) bool { return capability != nil && !*capability }

// CallsTools reports whether a model may be offered tools, by its config and by its past refusals.
func (d *Dispatcher) CallsTools(target config.Target) (bool, error) {
	quirks, err := d.quirks(target)
	return !quirks.NoTools && !isOff(target.Caps.Tools), err
}

func quirksKey(target config.Target) string {
	return string(target.Protocol) + " " + target.Endpoint.BaseURL + " " + target.Name
}

func (d *Dispatcher) quirks(target config.Target) (quirks adapters.Quirks, err error) {
	stored, err := d.Journal.Learnt(quirksKey(target))
	if err != nil || stored == nil {
		return quirks, err
	}
	return quirks, json.Unmarshal(stored, &quirks)
}

// remember adds to what is stored: a false or zero quirk is not encoded, so it erases nothing.
func (x *exchange) remember(learnt adapters.Quirks) error {
	quirks, err := x.quirks(x.target)
	if err != nil {
		return err
	}
	added, _ := json.Marshal(learnt)
	if err := json.Unmarshal(added, &quirks); err != nil {
		return err
	}
	merged, _ := json.Marshal(quirks)
	return x.Journal.Learn(quirksKey(x.target), merged)
}
