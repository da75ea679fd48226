package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// row sums one strategy's trials.
type row struct {
	candidates           int
	trials, right, wrong int
	tokens               int64
	cost                 decimal.Decimal
	currency             string
	unknownCalls         int
	requests             int
	seconds              float64
}

func (r *row) add(t trial) {
	r.trials++
	if t.Right {
		r.right++
	} else if t.Accepted {
		r.wrong++
	}
	r.candidates = t.Candidates
	r.tokens += t.Tokens
	r.cost, r.currency = r.cost.Add(t.Cost), cmp.Or(t.Currency, r.currency)
	r.unknownCalls += t.UnknownCalls
	r.requests += t.Requests
	r.seconds += t.Seconds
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

// printTable prints a row for each strategy that has trials.
func printTable(w io.Writer, trials []trial) {
	fmt.Fprintln(w, "| Strategy | Truly right | Accepted but wrong | Tokens | Tokens per right result | Cost per right result | Requests | Seconds per trial |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|")
	for _, s := range strategies {
		var r row
		for _, t := range trials {
			if t.Strategy == s.name {
				r.add(t)
			}
		}
		if r.trials == 0 {
			continue
		}
		title := strings.Replace(s.title, "N", strconv.Itoa(r.candidates), 1)
		tokens, cost := r.perRight()
		fmt.Fprintf(w, "| %s | %s | %s | %d | %s | %s | %d | %.0f |\n",
			title, r.share(r.right), r.share(r.wrong), r.tokens, tokens, cost, r.requests, r.seconds/float64(r.trials))
	}
}
