package dispatch

import (
	"cmp"
	"context"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/config"
)

// prepare finds the model that is to answer for an id.
func (x *exchange) prepare(ctx context.Context, modelID string) error {
	asked, err := x.account.Config.Target(modelID)
	if err != nil {
		return err
	}
	x.asked = asked
	if x.call.Probe {
		return x.aimAt(ctx, asked)
	}
	target, err := x.rememberedTarget()
	if err != nil {
		return err
	}
	return x.aimAt(ctx, target)
}

// aimAt makes the request for one model, with what earlier calls have learnt of it.
func (x *exchange) aimAt(ctx context.Context, target config.Target) error {
	wire, err := wireFor(ctx, x.Configs, target)
	if err == nil && x.call.Probe {
		err = x.forget(target)
	}
	if err != nil {
		return err
	}
	known, err := recall[adapters.Quirks](x.Dispatcher, aboutQuirks, target)
	if err != nil {
		return err
	}
	x.target, x.wire, x.known = target, wire, known
	x.request = shape(x.call.Request, target, x.account.Config.Settings.MaxOutputTokens)
	x.request.Quirks = known
	if len(x.request.Tools) > 0 && isOff(target.Caps.Tools) {
		return fault.New(fault.Kind(adapters.NoTools), "model %q cannot call tools", target.ID)
	}
	return x.makeRoom()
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
