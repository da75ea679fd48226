package dispatch

import (
	"cmp"
	"context"
	"encoding/base64"
	"unicode"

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

const (
	// imageTokens is above what vendors charge for their largest picture; its bytes say nothing.
	imageTokens = 12_000
	// toolPreambleTokens covers the instructions that vendors add to a request with tools.
	toolPreambleTokens = 512
	// Below this many tokens, a low count says more about the tokenizer than about a cut prompt.
	smallestCutPrompt = 2000
)

// weigh returns the most tokens that a body can hold: no tokenizer makes more than one of a byte.
func weigh(request adapters.Request, body adapters.Body) int64 {
	weight := len(body.JSON)
	for _, message := range request.Messages {
		for _, image := range message.Images {
			weight += imageTokens - base64.StdEncoding.EncodedLen(len(image.Data))
		}
	}
	if len(request.Tools) > 0 {
		weight += toolPreambleTokens
	}
	return int64(max(weight, 1))
}

// inputBound is the last reported count plus the new bytes, or all the bytes when there is no count.
func (x *exchange) inputBound(body adapters.Body) int64 {
	weight, before := weigh(x.request, body), x.call.Before
	if before.ModelID != x.target.ID || before.Tokens == 0 || weight < before.Bytes {
		return weight
	}
	return before.Tokens + weight - before.Bytes
}

// partlySeen notices a server that cut the prompt down to its context and still answered 200.
func partlySeen(request adapters.Request, reported int64) bool {
	return reported >= smallestCutPrompt && reported < fewestInPrompt(request)*3/4
}

func fewestInPrompt(request adapters.Request) int64 {
	fewest := fewestTokens(request.System)
	for _, message := range request.Messages {
		fewest += fewestTokens(message.Text)
		for _, result := range message.ToolResults {
			fewest += fewestTokens(result.Text)
		}
	}
	return fewest
}

// fewestTokens is a low estimate: a token for each word, or for each twelve letters of a long one,
// and one for each two characters of a script that has no spaces.
func fewestTokens(text string) int64 {
	var words, wide, letters int64
	for _, r := range text {
		switch {
		case r >= 0x2E80 && unicode.IsLetter(r):
			wide++
			letters = 0
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if letters%12 == 0 {
				words++
			}
			letters++
		default:
			letters = 0
		}
	}
	return words + wide/2
}
