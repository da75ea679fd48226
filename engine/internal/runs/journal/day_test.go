package journal

import (
	"testing"
	"time"
)

// openIn opens a home as a process in a time zone would, at a fixed moment.
func openIn(t *testing.T, home, zone string, now time.Time) *Store {
	location, err := time.LoadLocation(zone)
	check(t, err)
	s := open(t, home)
	t.Setenv("TZ", zone)
	s.now = func() time.Time { return now.In(location) }
	return s
}

func TestAHomeHasOneDayWhateverTheZoneOfAProcess(t *testing.T) {
	home, caps := t.TempDir(), Limits{Daily: dec("1.2")}
	winter, summer := time.Date(2030, 1, 15, 20, 0, 0, 0, time.UTC), time.Date(2030, 7, 15, 20, 0, 0, 0, time.UTC)
	_, first := start(t, openIn(t, home, "America/New_York", winter))
	call(t, first, dollarHold(), caps, halfDollar())

	ahead := openIn(t, home, "Pacific/Kiritimati", winter)
	_, second := start(t, ahead)
	equal(t, refused(t, second, dollarHold(), caps, "dailyBudget").RetryAt.UTC(), time.Date(2030, 1, 16, 5, 0, 0, 0, time.UTC))
	stats, err := ahead.Stats(1, caps)
	check(t, err)
	equal(t, stats.Today.Amount.String()+" "+stats.Now.Format(time.DateOnly), "0.5 2030-01-15")

	_, later := start(t, openIn(t, home, "Asia/Tokyo", summer))
	call(t, later, dollarHold(), caps, halfDollar())
	equal(t, refused(t, later, dollarHold(), caps, "dailyBudget").RetryAt.UTC(), time.Date(2030, 7, 16, 4, 0, 0, 0, time.UTC))
	caps.TimeZone = "Europe/London"
	equal(t, refused(t, later, dollarHold(), caps, "dailyBudget").RetryAt.UTC(), time.Date(2030, 7, 15, 23, 0, 0, 0, time.UTC))
}

func TestAZoneWithoutANameKeepsItsOffset(t *testing.T) {
	for _, name := range []string{"", "Local", "CST-8"} {
		equal(t, homeZone{name, 8 * 3600}.location().String(), "UTC+08:00")
	}
}
