package dispatch

import (
	"cmp"
	"fmt"

	"triad/adapters"
	"triad/engine/internal/runs/journal"
)

// The bounds of a believable count are wide, since relays add prompts and tokenizers differ.
const (
	// unseenTokens may be billed beyond what a request shows, for a relay's own prompt or for hidden reasoning.
	unseenTokens = 131072
	// largestContext bounds the output of a model whose context is not known.
	largestContext = 1 << 20
	// A count of under a twentieth of a text's words is false, for a text of at least this many.
	longAnswer, longPrompt = 200, 2000
	// bytesPerToken is on the dear side for code and prose alike.
	bytesPerToken = 3
)

// bill works out what an attempt is charged, and says where the provider's counts were not taken.
func (x *exchange) bill(sent attempt, reply adapters.Reply, partial bool) (journal.Settlement, []string) {
	settlement := journal.Settlement{CostUSD: reply.Bill.CostUSD, Partial: partial}
	var warnings []string
	prompt := int64(0)
	if reply.Bill.Usage != nil {
		settlement.Usage = new(*reply.Bill.Usage)
		warnings = x.doubtCounts(sent, reply.Message, &settlement)
		prompt = cmp.Or(settlement.Usage.Prompt(), settlement.EstimatedInput)
	}
	prices := x.target.Tariff.Charge(sent.at, x.now(), prompt)
	if prompt == 0 {
		prices = x.target.Tariff.Hold(sent.at, x.now(), x.inputBound(sent.body))
	}
	settlement.Prices = new(journal.Prices(prices))
	return settlement, warnings
}

// doubtCounts strikes out a count that cannot be true of what was sent or received. One that is too low
// gives way to an estimate from the text, and one that is too high to the hold.
func (x *exchange) doubtCounts(sent attempt, answer adapters.Message, s *journal.Settlement) (warnings []string) {
	strike := func(how string) {
		s.Partial = true
		warnings = append(warnings, fmt.Sprintf("model %q: its endpoint counted impossibly %s tokens, "+
			"so an estimate was charged; check what it really bills", x.target.ID, how))
	}
	usage, weight := s.Usage, weigh(x.request, sent.body)
	switch prompt := usage.Prompt(); {
	case prompt > 2*weight+unseenTokens:
		*usage, s.CostUSD = adapters.Usage{Output: usage.Output}, ""
		strike("many input")
	case prompt < smallestCutPrompt && tooFew(prompt, fewestInPrompt(x.request), longPrompt):
		*usage, s.EstimatedInput = adapters.Usage{Output: usage.Output}, weight/bytesPerToken+1
		strike("few input")
	}
	written := answer.Text
	for _, call := range answer.ToolCalls {
		written += " " + call.Name + " " + call.Arguments
	}
	fullContext := int64(cmp.Or(x.target.Caps.ContextTokens, largestContext))
	switch held := sent.held.Output(); {
	case usage.Output > max(2*held+int64(len(written))+unseenTokens, fullContext):
		usage.Output, s.CostUSD = 0, ""
		strike("many output")
	case tooFew(usage.Output, fewestTokens(written), longAnswer):
		usage.Output, s.EstimatedOutput = 0, int64(len(written))/bytesPerToken+1
		strike("few output")
	case usage.Output > held:
		warnings = append(warnings, fmt.Sprintf("model %q was billed for more output than its cap allowed, "+
			"so the spend can pass a cap by that much; later holds allow for it", x.target.ID))
	}
	return warnings
}

func tooFew(count, words, long int64) bool {
	return count == 0 && words > 0 || words >= long && count < words/20
}
