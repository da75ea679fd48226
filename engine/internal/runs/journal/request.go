package journal

import (
	"database/sql"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
)

// Prices are for a million tokens, in Limits.Currency.
type Prices struct {
	Input      decimal.Decimal `json:"input"`
	Output     decimal.Decimal `json:"output"`
	CacheRead  decimal.Decimal `json:"cacheRead"`
	CacheWrite decimal.Decimal `json:"cacheWrite"`
	Known      bool            `json:"known"`
	Source     string          `json:"source,omitempty"`
	Date       string          `json:"priceDate,omitempty"`
}

// RequestState says how far a request has come.
type RequestState string

// A request is in flight until it is settled or released.
const (
	InFlight RequestState = "in_flight"
	Settled  RequestState = "settled"
	Released RequestState = "released"
)

// Request is one line of the ledger. Its JSON is part of the schema.
type Request struct {
	Node     string       `json:"node,omitempty"`
	ModelID  string       `json:"modelId"`
	Model    string       `json:"model"`
	Endpoint string       `json:"endpoint"`
	State    RequestState `json:"state"`
	Started  time.Time    `json:"started"`
	Ms       int64        `json:"ms"`
	// Usage is nil when the provider reported none.
	Usage *adapters.Usage `json:"usage,omitempty"`
	// EstimatedTokens were charged beyond Usage.
	EstimatedTokens int64  `json:"estimatedTokens,omitzero"`
	Prices          Prices `json:"prices"`
	// Cost is nil while it is unknown.
	Cost     *decimal.Decimal `json:"cost"`
	Currency string           `json:"currency"`
	// CostSource is "provider" where the provider's own figure was taken, else Prices.Source.
	CostSource string `json:"costSource,omitempty"`
	Estimated  bool   `json:"estimated,omitzero"`
	Failure    string `json:"failure,omitempty"`
}

// entry is a Request with what it takes to settle it, in any process.
type entry struct {
	Request
	Session    string          `json:"session"`
	Day        string          `json:"day"`
	Rate       decimal.Decimal `json:"rate,omitzero"`
	HeldInput  int64           `json:"heldInput"`
	HeldOutput int64           `json:"heldOutput"`
	// Parent is the parent of the request's run, which is charged too.
	Parent string `json:"parent,omitempty"`

	// heldAt keeps the prices of the hold, once Prices are those of the charge.
	heldAt *Prices

	id    int64
	runID string
}

func (e entry) denomination() denomination { return denomination{e.Currency, e.Rate} }

// Requests returns the newest limit requests of a run, oldest first. An empty node means every node,
// and a limit of zero means all.
func (s *Store) Requests(runID, node string, limit int) ([]Request, error) {
	requests, err := collect(s.read, func(r *Request) []any { return []any{record{r}} },
		`SELECT record FROM requests WHERE run_id = ?1 AND ?2 IN ('', node) ORDER BY id DESC
			LIMIT ?3`, cleanID(runID), node, sqlLimit(limit))
	if err == nil && len(requests) == 0 {
		_, err = storedRun(s.read, runID)
	}
	slices.Reverse(requests)
	return requests, s.explain(err)
}

// NodeTotals sums a run's requests by Hold.Node. A parent's totals do not include its children's.
func (s *Store) NodeTotals(runID string) (map[string]Totals, error) {
	accounts := accountSet[string]{}
	err := s.read.each(func(rows *sql.Rows) error {
		var e entry
		err := rows.Scan(record{&e})
		accounts.add(e.Node, e.spend())
		return err
	}, `SELECT record FROM requests WHERE run_id = ? AND NOT held ORDER BY id`, cleanID(runID))
	if err == nil && len(accounts) == 0 {
		_, err = storedRun(s.read, runID)
	}
	totals := make(map[string]Totals, len(accounts))
	for node, a := range accounts {
		totals[node] = a.totals()
	}
	return totals, s.explain(err)
}

type accountSet[K comparable] map[K]account

func (set accountSet[K]) add(key K, change account) {
	a := set[key]
	a.add(change)
	set[key] = a
}
