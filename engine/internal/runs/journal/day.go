package journal

import (
	"os"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that every process of a home reads a zone's name alike, on Windows too

	"github.com/shopspring/decimal"
)

// zoneKey is where the home keeps the time zone of the first process that asked a model.
const zoneKey = "time zone"

// homeZone is a zone by its name, which follows summer time, or else by its offset in seconds.
type homeZone struct {
	Name   string `json:"name,omitempty"`
	Offset int    `json:"offset"`
}

// localZone describes this process's zone, whose name Go does not give.
func localZone(now time.Time) homeZone {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		name = inDatabase
	}
	_, offset := now.Zone()
	return homeZone{strings.TrimPrefix(name, ":"), offset}
}

var locations sync.Map // homeZone → *time.Location

func (z homeZone) location() *time.Location {
	if known, ok := locations.Load(z); ok {
		return known.(*time.Location)
	}
	location, err := time.LoadLocation(z.Name)
	if err != nil || z.Name == "" || z.Name == "Local" {
		location = time.FixedZone(time.Unix(0, 0).In(time.FixedZone("", z.Offset)).Format("UTC-07:00"), z.Offset)
	}
	locations.Store(z, location)
	return location
}

// homeTime is the present in the home's zone: the one in caps, else the stored one, else this process's.
// The last is returned as unsaved too, for a writer to store.
func (s *Store) homeTime(q *statements, caps Limits) (now time.Time, unsaved *homeZone, err error) {
	now = s.now()
	zone := homeZone{Name: caps.TimeZone}
	if zone.Name == "" {
		found, err := q.row(`SELECT value FROM learnt WHERE key = ?`, zoneKey).into(record{&zone})
		if err != nil {
			return now, nil, err
		}
		if !found {
			zone = localZone(now)
			unsaved = &zone
		}
	}
	return now.In(zone.location()), unsaved, nil
}

// settleHomeTime is homeTime for a request, which fixes the home's zone if it is the first.
func (s *Store) settleHomeTime(tx *statements, caps Limits) (time.Time, error) {
	now, unsaved, err := s.homeTime(tx, caps)
	if err != nil || unsaved == nil {
		return now, err
	}
	return now, tx.exec(`INSERT INTO learnt VALUES (?, ?)`, zoneKey, record{unsaved})
}

// midnight is the start of the day that lies days after t's, in t's zone.
func midnight(t time.Time, days int) time.Time {
	year, month, day := t.Date()
	start := time.Date(year, month, day+days, 0, 0, 0, 0, t.Location())
	if start.Hour() == 23 { // clocks that go forward at midnight skip it
		return start.Add(time.Hour)
	}
	return start
}

// launchAccounts count each day's launches of agent programs, as their calls.
const launchAccounts = "launches/"

// CountLaunch counts the held request as a launch of an agent program, or returns a *CapError if the
// day's limit is reached. A limit of zero is off. A launch counts from its start, whatever becomes of it.
func (h *Held) CountLaunch(limit int) error {
	var refusal *CapError
	name := launchAccounts + h.entry.Day
	err := h.owner.write(func(tx *statements) error {
		day, err := loadAccount(tx, name)
		refusal = nil
		if err != nil {
			return err
		}
		if limit > 0 && day.Calls >= limit {
			refusal = launchesUsedUp(limit, day.Calls, h.entry.Started)
			return nil
		}
		return post(tx, account{Calls: 1}, name)
	})
	if err == nil && refusal != nil {
		return refusal
	}
	return err
}

func launchesUsedUp(limit, spent int, now time.Time) *CapError {
	return &CapError{
		Setting: "dailyCliRuns", Unit: "launches", RetryAt: new(midnight(now, 1)),
		Limit: decimal.NewFromInt(int64(limit)), Spent: decimal.NewFromInt(int64(spent)),
	}
}
