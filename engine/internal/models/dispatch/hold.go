package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/catalog"
)

// longestReasoning is taken as the output limit of a Grok model that no list knows.
const longestReasoning = 250_000

// attempt is one HTTP request, with its hold.
type attempt struct {
	body adapters.Body
	held *journal.Held
	// hold is what was asked of the ledger.
	hold journal.Hold
	at   time.Time
	// lowered says that the body's output cap was cut down to fit the budget.
	lowered bool
}

// overrun is the most by which a model has been billed past its holds. It is stored, and later holds allow for it.
type overrun struct {
	// Input and Output are tokens beyond the estimate of the prompt, and beyond the output cap.
	Input  int64 `json:"input,omitempty"`
	Output int64 `json:"output,omitempty"`
	// Markup is the provider's own cost, as a multiple of the cost at the prices that triad has.
	Markup float64 `json:"markup,omitempty"`
}

// admit encodes the request, and holds the most that it can cost. Where only less output fits under
// the caps, and the request's room allows that, its body asks for less.
func (x *exchange) admit(ctx context.Context) (attempt, error) {
	allowed, err := recall[overrun](x.Dispatcher, aboutOverrun, x.target)
	if err != nil {
		return attempt{}, err
	}
	body, err := x.wire.Encode(x.request)
	if err != nil {
		return attempt{}, err
	}
	input, now := x.inputBound(body)+allowed.Input, x.now()
	tariff := x.target.Tariff.Times(decimal.NewFromFloat(max(allowed.Markup, 1)))
	held := func(outputCap int) int64 { return max(int64(outputCap)+allowed.Output, x.uncappedOutput()) }
	hold := journal.Hold{
		Prices:      journal.Prices(tariff.Hold(now, now.Add(timeLeft(ctx)), input)),
		InputTokens: input, OutputTokens: held(body.MaxOutput),
	}
	if least := x.leastOutput(body); least > 0 {
		hold.LeastOutput = held(least)
	}
	granted, err := x.hold(ctx, hold)
	if err != nil {
		return attempt{}, x.explainHold(err, allowed)
	}
	sent := attempt{body: body, held: granted, hold: hold, at: x.now(), lowered: granted.Output() < hold.OutputTokens}
	if sent.lowered {
		sent.body, err = x.wire.Encode(x.withCap(int(granted.Output() - allowed.Output)))
	}
	if err != nil {
		return attempt{}, errors.Join(err, granted.Release(string(adapters.BadRequest)))
	}
	return sent, nil
}

// uncappedOutput is the most output that a model can bill if its output cap leaves reasoning out, as
// xAI's does. For other models it is zero.
func (x *exchange) uncappedOutput() int64 {
	listed, isListed := catalog.Anywhere(x.target.Name)
	if x.target.Family != "grok" || !x.target.Thinks && (isListed || x.target.MaxOutputLimit > 0) {
		return 0
	}
	limit := cmp.Or(listed.MaxTokens, longestReasoning)
	return int64(min(limit, cmp.Or(x.target.Caps.ContextTokens, limit)))
}

// explainHold adds to a cap's refusal why the hold is larger than the output cap suggests.
func (x *exchange) explainHold(err error, allowed overrun) error {
	_, capped := errors.AsType[*journal.CapError](err)
	switch {
	case capped && allowed != overrun{}:
		return fmt.Errorf("%w. The model has been billed past a hold before, so its holds are larger; "+
			"`triad doctor` forgets that", err)
	case capped && x.uncappedOutput() > 0:
		return fmt.Errorf("%w. No output cap bounds this model's reasoning, so %d output tokens are held",
			err, x.uncappedOutput())
	}
	return err
}

// settle replaces a hold with its cost. An overrun is stored first, so that no later hold misses it.
func (x *exchange) settle(sent attempt, settlement journal.Settlement) error {
	learnErr := x.learnOverrun(x.overrunOf(sent, settlement))
	_, err := sent.held.Settle(settlement)
	return cmp.Or(err, learnErr)
}

func (x *exchange) overrunOf(sent attempt, s journal.Settlement) (seen overrun) {
	usage := cmp.Or(s.Usage, &adapters.Usage{})
	if usage.Prompt() > sent.hold.InputTokens {
		seen.Input = usage.Prompt() - x.inputBound(sent.body)
	}
	if usage.Output > sent.held.Output() {
		seen.Output = usage.Output - int64(sent.body.MaxOutput)
	}
	cost, _ := decimal.NewFromString(s.CostUSD) // without one, it is zero
	if settings := x.account.Config.Settings; settings.Currency != "USD" {
		cost = cost.Mul(decimal.NewFromFloat(settings.USDRate))
	}
	held := costAt(sent.hold.Prices, max(usage.Prompt(), sent.hold.InputTokens), max(usage.Output, sent.held.Output()))
	input := cmp.Or(usage.Prompt(), sent.hold.InputTokens)
	expected := costAt(*s.Prices, input, cmp.Or(usage.Output, sent.held.Output()))
	if expected.IsPositive() && cost.GreaterThan(held) {
		seen.Markup = cost.Div(expected).RoundUp(2).InexactFloat64()
	}
	return seen
}

func costAt(prices journal.Prices, input, output int64) decimal.Decimal {
	dearestInput := decimal.Max(prices.Input, prices.CacheRead, prices.CacheWrite)
	return dearestInput.Mul(decimal.NewFromInt(input)).Add(prices.Output.Mul(decimal.NewFromInt(output))).Shift(-6)
}

func (x *exchange) learnOverrun(seen overrun) error {
	if seen == (overrun{}) {
		return nil
	}
	x.learning.Lock()
	defer x.learning.Unlock()
	known, err := recall[overrun](x.Dispatcher, aboutOverrun, x.target)
	if err != nil {
		return err
	}
	most := overrun{max(known.Input, seen.Input), max(known.Output, seen.Output), max(known.Markup, seen.Markup)}
	return x.learn(aboutOverrun, x.target, most)
}
