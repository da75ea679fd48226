package dispatch

import (
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestGrokIsHeldAtTheMostThatItCanBill(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"grok-4.7": "may take up to 250", "x-ai/grok-4.3": "may take up to 500", "grok-9": "may take up to 250",
		"grok-4.20-non-reasoning": "may take up to 1. ",
	} {
		w := newWorld(t, strings.Replace(plain, "model: thinker", "model: "+name, 1))
		_, err := w.start("0.5").do(Call{ModelID: "thinker", Request: adapters.Request{MaxTokens: 1000}})
		w.holds(err, want)
	}
}

const billsTen = `{"choices": [{"message": {"content": "fine"}, "finish_reason": "stop"}],
	"usage": {"prompt_tokens": 9, "completion_tokens": 500, "cost": 10}}`

func TestLaterHoldsAllowForWhatWasBilledPastAnEarlierOne(t *testing.T) {
	t.Parallel()
	call := Call{ModelID: "thinker", Request: adapters.Request{MaxTokens: 1000}}
	for name, c := range map[string]struct {
		reply scripted.Reply
		want  string
	}{
		"output past the cap": {scripted.Reply{Usage: &adapters.Usage{Input: 9, Output: 30_000}}, "may take up to 30"},
		"very much output":    {scripted.Reply{Usage: &adapters.Usage{Input: 9, Output: 400_000}}, "may take up to 400"},
		"a dearer price":      {scripted.Reply{Status: 200, Body: billsTen}, "may take up to 20"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, plain)
			c.reply.Text = "fine"
			w.answers(always(c.reply))
			w.start("2").ask(call)
			_, err := w.start("2").do(call)
			w.holds(err, c.want, "billed past a hold before")
			w.equal(len(w.provider.Requests()), 1)
		})
	}
}
