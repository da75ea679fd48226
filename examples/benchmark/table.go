package main

import (
	"fmt"
	"io"

	"github.com/shopspring/decimal"
)

// row sums one strategy's outcomes.
type row struct {
	strategy             string
	trials, right, wrong int
	tokens               int64
	cost                 decimal.Decimal
	currency             string
	unknownCalls         int
}

func (r *row) add(o outcome) {
	r.trials++
	if o.right {
		r.right++
	} else if o.accepted {
		r.wrong++
	}
	for _, box := range o.boxes {
		r.tokens += box.Usage.Prompt() + box.Usage.Output
		r.unknownCalls += box.Cost.UnknownCalls
		if box.Cost.Amount != nil {
			r.cost, r.currency = r.cost.Add(decimal.RequireFromString(box.Cost.Amount.String())), box.Cost.Currency
		}
	}
}

func (r *row) share(count int) string {
	return fmt.Sprintf("%d of %d (%.0f%%)", count, r.trials, 100*float64(count)/float64(r.trials))
}

// perRight spreads all that was spent, on failures too, over the right results.
func (r *row) perRight() (tokens, cost string) {
	if r.right == 0 {
		return "none right", "none right"
	}
	tokens = fmt.Sprint(r.tokens / int64(r.right))
	if r.unknownCalls > 0 {
		return tokens, "unknown"
	}
	return tokens, fmt.Sprintf("%s %s", r.cost.DivRound(decimal.NewFromInt(int64(r.right)), 6), r.currency)
}

func printTable(w io.Writer, rows []row) {
	fmt.Fprintln(w, "| Strategy | Truly right | Accepted but wrong | Tokens | Tokens per right result | Cost per right result |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|")
	for _, r := range rows {
		tokens, cost := r.perRight()
		fmt.Fprintf(w, "| %s | %s | %s | %d | %s | %s |\n", r.strategy, r.share(r.right), r.share(r.wrong), r.tokens, tokens, cost)
	}
}

func (o outcome) String() string {
	switch {
	case o.right:
		return "right"
	case o.accepted:
		return "accepted but wrong"
	}
	return "not accepted"
}
