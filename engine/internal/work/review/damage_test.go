package review

import (
	"math/rand/v2"
	"testing"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/work/review/reviewtest"
	"triad/handoff"
)

// TestNoDamageMakesARejectionHarmless holds what a panel relies on: a damaged rejection is read with a
// finding that blocks, or is marked so that no other member's pass can outweigh it.
func TestNoDamageMakesARejectionHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(14, 2))
	work := []Piece{{File: "a.go", Text: reviewtest.Faulty}}
	q := question{Call: dispatch.Call{Request: adapters.Request{Messages: []adapters.Message{{Text: Show(work)}}}}}
	quotes, read, failures := newLocator(work), 0, 0
	for range 3000 {
		reply := reviewtest.Damage(random, reviewtest.Rejection(random))
		o := q.read(dispatch.Answer{Message: adapters.Message{Text: reply}})
		holds := o.Outcome == handoff.Inconclusive && (o.rejects || o.breaksOff)
		if o.Outcome == handoff.Fail {
			issue := quotes.place(o.Issues[0], work)
			holds, read = issue.Blocks() || issue.Quote == "", read+1
		}
		if !holds {
			t.Errorf("got %+v of:\n%s", o.Verdict, reply)
			if failures++; failures == 8 {
				t.FailNow()
			}
		}
	}
	if read < 300 {
		t.Errorf("only %d answers were read", read)
	}
}

func TestQuotes(t *testing.T) {
	work := []Piece{{File: "a.go", Text: reviewtest.Faulty}, {File: "b.py", Text: "print('a\\n', *args)  # 注意，这里\nx[...] = a - b\n"}}
	for _, c := range []struct {
		file, quote string
		line        int
	}{
		{"a.go", "return 1/x", 4},
		{"a.go", "`return 1 / x`", 4},
		{"a.go", "```go\nreturn 1 / x\n```", 4},
		{"a.go", "log(“it’s zero”) … return 1 / x", 2},
		{"a.go", "log(\"it's zero\")\n/* ... */\nreturn 1 / x", 2},
		{"a.go", "log(\"it's zero\")\n// ... other lines ...\nreturn 1 / x", 2},
		{"a.go", "log(\"it's zero\")\nreturn 1 / x", 2},
		{"a.go", `log(\"it's zero\")\n[...]\nreturn 1 / x`, 2},
		{"a.go", "4\treturn 1 / x\n5\t}", 4},
		{"elsewhere.go", "return 1 / x", 4},
		{"b.py", `print("a\n", *args) # 注意,这里`, 1},
		{"b.py", "x[...] = a – b", 2},
		{"a.go", "return 1 / y", 0},
		{"a.go", "log(\"it's zero\") ... return 1 / y", 0},
		{"a.go", "return 1 / x ... x[...] = a - b", 0},
		{"a.go", "...", 0},
	} {
		if got := newLocator(work).place(handoff.Issue{File: c.file, Quote: c.quote}, work); got.Line != c.line || got.Unverified != (c.line == 0) {
			t.Errorf("%q: got %+v, want line %d", c.quote, got, c.line)
		}
	}
}
