package journal

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Stats is the spend of some of the home's days.
type Stats struct {
	// Now is in the home's time zone.
	Now          time.Time
	Total, Today Totals
	// Days holds those with requests, newest first.
	Days []DayStats
	// Models is sorted by the amount, highest first.
	Models []ModelStats
	// Runs counts the runs started in those days, and Passed holds those that passed, newest first. Neither
	// has child runs, and a run whose patch met a conflict has not passed.
	Runs   int
	Passed []Run
	// CostPerPass is Total.Amount, failed runs included, over the passed runs. It is nil without a pass or a known
	// cost.
	CostPerPass *decimal.Decimal

	shown denomination
}

// DayStats is the spend of one day, given as 2006-01-02.
type DayStats struct {
	Day    string
	Totals Totals
}

// ModelStats is the spend on one model at one endpoint.
type ModelStats struct {
	Endpoint, Model string
	Totals          Totals
}

// A model's name may hold slashes and an endpoint's id might, but neither holds a line break.
func modelAccount(e entry) string { return modelAccounts + e.Day + "\n" + e.Endpoint + "\n" + e.Model }

// Stats sums today and the days before it, days in all. Zero means the whole history. The sums are in
// the currency of caps, so that they can be set against them.
func (s *Store) Stats(days int, caps Limits) (Stats, error) {
	// As in current, a full disk must not hide the history.
	_ = s.sweep()
	now, _, err := s.homeTime(s.read, caps)
	if err != nil {
		return Stats{}, s.explain(err)
	}
	since := firstDay(now, days)
	stats := Stats{Now: now, shown: caps.denomination()}
	for _, fill := range []func(*Stats, time.Time) error{s.fillDays, s.fillModels, s.fillRuns} {
		if err := fill(&stats, since); err != nil {
			return Stats{}, s.explain(err)
		}
	}
	return stats, nil
}

type namedAccount struct {
	name string
	account
}

// accountsSince returns the accounts of one sort from a day on, oldest first.
func (s *Store) accountsSince(prefix string, since time.Time) ([]namedAccount, error) {
	return collect(s.read, func(a *namedAccount) []any { return []any{&a.name, record{&a.account}} },
		`SELECT name, record FROM accounts WHERE name >= ? AND name < ?
			ORDER BY name`, prefix+since.Format(time.DateOnly), prefix+afterAll)
}

func (s *Store) fillDays(stats *Stats, since time.Time) error {
	accounts, err := s.accountsSince(dayAccounts, since)
	var total account
	for _, a := range accounts {
		day := DayStats{strings.TrimPrefix(a.name, dayAccounts), a.totalsIn(stats.shown)}
		if day.Day == stats.Now.Format(time.DateOnly) {
			stats.Today = day.Totals
		}
		stats.Days = append(stats.Days, day)
		total.add(a.account)
	}
	slices.Reverse(stats.Days)
	stats.Total = total.totalsIn(stats.shown)
	return err
}

func (s *Store) fillModels(stats *Stats, since time.Time) error {
	accounts, err := s.accountsSince(modelAccounts, since)
	models := accountSet[string]{}
	for _, a := range accounts {
		_, name, _ := strings.Cut(a.name, "\n")
		models.add(name, a.account)
	}
	for name, a := range models {
		endpoint, model, _ := strings.Cut(name, "\n")
		stats.Models = append(stats.Models, ModelStats{endpoint, model, a.totalsIn(stats.shown)})
	}
	slices.SortFunc(stats.Models, func(a, b ModelStats) int {
		return cmp.Or(b.Totals.Amount.Cmp(a.Totals.Amount), cmp.Compare(a.Endpoint, b.Endpoint),
			cmp.Compare(a.Model, b.Model))
	})
	return err
}

func (s *Store) fillRuns(stats *Stats, since time.Time) (err error) {
	// An id is never earlier than its run, so it narrows the search.
	first, start := formatID(since.UnixMilli()), since.UnixMilli()
	if _, err := s.read.row(`SELECT count(*) FROM runs WHERE id >= ? AND created >= ?`+notChild, first,
		start).into(&stats.Runs); err != nil {
		return err
	}
	stats.Passed, err = queryRuns(s.read,
		`WHERE id >= ? AND created >= ? AND passed AND error_kind = ''`+notChild+` ORDER BY id DESC`, first, start)
	if len(stats.Passed) > 0 && stats.Total.KnownCalls > 0 {
		stats.CostPerPass = new(stats.Total.Amount.DivRound(decimal.NewFromInt(int64(len(stats.Passed))), 8))
	}
	return err
}
