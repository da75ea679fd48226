package journal

import (
	"github.com/shopspring/decimal"

	"triad/adapters"
)

// Totals sums requests that have ended. Those that were certainly not billed count nowhere, so that
// Calls is KnownCalls plus UnknownCalls, and Amount means nothing while KnownCalls is zero.
type Totals struct {
	// Usage is what providers reported, never an estimate.
	Usage          adapters.Usage  `json:"usage"`
	Amount         decimal.Decimal `json:"amount"`
	Currency       string          `json:"currency"`
	Calls          int             `json:"calls"`
	KnownCalls     int             `json:"knownCalls"`
	UnknownCalls   int             `json:"unknownCalls"`
	EstimatedCalls int             `json:"estimatedCalls"`
}

// What the names of accounts begin with.
const (
	runAccounts     = "run/"
	sessionAccounts = "session/"
	dayAccounts     = "day/"
	modelAccounts   = "model/"
)

// account is the running total of some requests. Its JSON is part of the schema.
type account struct {
	Usage     adapters.Usage `json:"usage,omitzero"`
	Calls     int            `json:"calls,omitzero"`
	Estimated int            `json:"estimated,omitzero"`
	Holds     int            `json:"holds,omitzero"`
	Tokens    tokens         `json:"tokens,omitzero"`
	Unpriced  tokens         `json:"unpriced,omitzero"`
	// Money has one entry for each currency, the one used last at the end.
	Money []currencyTotal `json:"purses,omitempty"`
}

type tokens struct {
	Spent int64 `json:"spent,omitzero"`
	Held  int64 `json:"held,omitzero"`
}

// denomination is a currency with its units to a dollar, or zero where no rate is known.
type denomination struct {
	Currency string          `json:"currency"`
	Rate     decimal.Decimal `json:"rate,omitzero"`
}

type currencyTotal struct {
	denomination
	Spent decimal.Decimal `json:"spent,omitzero"`
	Held  decimal.Decimal `json:"held,omitzero"`
	Calls int             `json:"calls,omitzero"` // those of known cost
}

// convert restates an amount of d in another currency, by way of the dollar.
func (d denomination) convert(amount decimal.Decimal, to denomination) (_ decimal.Decimal, ok bool) {
	switch {
	case d.Currency == to.Currency, amount.IsZero():
		return amount, true
	case d.Rate.IsZero(), to.Rate.IsZero():
		return decimal.Decimal{}, false
	}
	return amount.Mul(to.Rate).DivRound(d.Rate, 24), true
}

// add adds b to a, each currency to its own total.
func (a *account) add(b account) {
	a.Usage = a.Usage.Plus(b.Usage)
	a.Calls += b.Calls
	a.Estimated += b.Estimated
	a.Holds += b.Holds
	a.Tokens = tokens{a.Tokens.Spent + b.Tokens.Spent, a.Tokens.Held + b.Tokens.Held}
	a.Unpriced = tokens{a.Unpriced.Spent + b.Unpriced.Spent, a.Unpriced.Held + b.Unpriced.Held}
	for _, sum := range b.Money {
		others := make([]currencyTotal, 0, len(a.Money)+1)
		for _, p := range a.Money {
			if p.Currency != sum.Currency {
				others = append(others, p)
				continue
			}
			sum.Spent = sum.Spent.Add(p.Spent)
			sum.Held = sum.Held.Add(p.Held)
			sum.Calls = sum.Calls + p.Calls
			if sum.Rate.IsZero() {
				sum.Rate = p.Rate
			}
		}
		a.Money = append(others, sum)
	}
}

// totals states the account in the currency used last.
func (a account) totals() Totals {
	if len(a.Money) == 0 {
		return a.totalsIn(denomination{})
	}
	return a.totalsIn(a.Money[len(a.Money)-1].denomination)
}

// totalsIn counts a cost that cannot be converted as unknown, and rounds one that a rate has divided.
func (a account) totalsIn(shown denomination) Totals {
	t := Totals{Usage: a.Usage, Currency: shown.Currency, Calls: a.Calls, EstimatedCalls: a.Estimated}
	for _, p := range a.Money {
		if amount, ok := p.convert(p.Spent, shown); ok {
			if p.Currency != shown.Currency {
				amount = amount.Round(8)
			}
			t.Amount = t.Amount.Add(amount)
			t.KnownCalls += p.Calls
		}
	}
	t.UnknownCalls = t.Calls - t.KnownCalls
	return t
}

// post adds change to each of the named accounts.
func post(tx *statements, change account, names ...string) error {
	for _, name := range names {
		a, err := loadAccount(tx, name)
		if err != nil {
			return err
		}
		a.add(change)
		saveAccount(tx, name, a)
	}
	return nil
}

// cachedAccounts bounds the cache of a long-lived process.
const cachedAccounts = 1024

// accountCache is the writer's copy of the accounts that it has used. Every request passes through the
// accounts of its session and its day, so a commit that many requests share writes each of those once.
// The writer drops the cache after a rollback, and whenever another process has written.
type accountCache struct {
	known   map[string]account
	changed map[string]bool
}

func newAccountCache() *accountCache {
	return &accountCache{known: map[string]account{}, changed: map[string]bool{}}
}

// get finds nothing in a nil cache.
func (c *accountCache) get(name string) (a account, ok bool) {
	if c != nil {
		a, ok = c.known[name]
	}
	return a, ok
}

// flush writes the accounts that the transaction has changed.
func (c *accountCache) flush(tx *statements) error {
	for name := range c.changed {
		err := tx.exec(`INSERT INTO accounts VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`,
			name, record{c.known[name]})
		if err != nil {
			return err
		}
	}
	clear(c.changed)
	if len(c.known) > cachedAccounts {
		clear(c.known)
	}
	return nil
}

func loadAccount(q *statements, name string) (account, error) {
	a, ok := q.accounts.get(name)
	if ok {
		return a, nil
	}
	_, err := q.row(`SELECT record FROM accounts WHERE name = ?`, name).into(record{&a})
	return a, err
}

// saveAccount takes effect at once for the rest of the transaction, and is written with its commit.
func saveAccount(tx *statements, name string, a account) {
	tx.accounts.known[name], tx.accounts.changed[name] = a, true
}
