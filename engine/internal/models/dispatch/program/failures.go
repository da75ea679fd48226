package program

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"triad/adapters"
)

// unknownReset is how long a run pauses when the program does not say when its limit lifts.
const unknownReset = 15 * time.Minute

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + text) })
}

var (
	usedUp = pattern(`usage.limit|hit your .{0,20}limit|limit (has been )?(reached|exceeded)` +
		`|quota|exhausted|out of (extra )?usage`)
	// refusal is how a program without a preset is known to have refused, though its status was 0.
	refusal = pattern(`^(error:? )?(you are |you're )?(not (logged|signed) in|please (log|sign) ?in` +
		`|(login|authentication) (required|failed)|invalid api key|` +
		`you.{1,5} (hit|reached) your .{0,20}limit|(usage|rate) limit (reached|exceeded)` +
		`|quota exceeded)\b(?s:.{0,200})$`)
)

// kinds are tried in order on a program's complaint.
var kinds = []struct {
	kind    adapters.ErrorKind
	pattern func() *regexp.Regexp
}{
	{adapters.ContextLength, pattern(`prompt is too long|context (window|length)|maximum number of tokens`)},
	// No wait refills an account, though its message may speak of a quota.
	{adapters.OutOfMoney, pattern(`credit balance|insufficient (balance|credit|funds)|` +
		`out of credits|spend (cap|limit)`)},
	{adapters.RateLimit, usedUp},
	{adapters.RateLimit, pattern(`rate.?limit|too many requests|\b429\b`)},
	{adapters.Auth, pattern(`IneligibleTier|not (logged|signed) in|(log|sign) ?in (again|first|required)` +
		`|please (log|sign) ?in|/login|run \S+ (auth )?login|authenticat|auth method|` +
		`unauthori[sz]ed|authorization is required|\b401\b|ProviderAuthError` +
		`|api.?key|token.{0,20}(expired|revoked|refresh)`)},
}

func kindOf(complaint string) adapters.ErrorKind {
	for _, row := range kinds {
		if row.pattern().MatchString(complaint) {
			return row.kind
		}
	}
	return adapters.Unavailable
}

func isRefusal(text string) bool { return refusal().MatchString(text) }

var (
	waitPhrase = pattern(`(?:again|resets?|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	waitPart   = pattern(`([\d.]+) ?(ms|[dhms])`)
	timePhrase = pattern(`(?:again|resets?) (?:at )?(?:([a-z]{3} \d+)[a-z]*,? (?:\d{4} |at )?)?` +
		`(\d+)(?::(\d\d))? ?([ap]m)`)

	units = map[string]time.Duration{
		"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond,
	}
)

// resetIn reads when a limit lifts from a wait, such as "in 2h 3m",
// or from a local time, such as "at Dec 28th, 2026 7:33 PM".
func resetIn(complaint string, now time.Time) (wait time.Duration) {
	if found := waitPhrase().FindStringSubmatch(complaint); found != nil {
		for _, part := range waitPart().FindAllStringSubmatch(found[1], -1) {
			count, _ := strconv.ParseFloat(part[1], 64)
			wait += time.Duration(min(count, 1e4) * float64(units[strings.ToLower(part[2])]))
		}
	} else if found := timePhrase().FindStringSubmatch(complaint); found != nil {
		wait = nextTime(found[1], found[2], found[3], found[4], now).Sub(now)
	}
	if wait <= 0 {
		return unknownReset
	}
	return wait
}

// nextTime returns the first such time after now. The day and the minute may be empty.
func nextTime(day, hour, minute, half string, now time.Time) time.Time {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	if h %= 12; strings.EqualFold(half, "pm") {
		h += 12
	}
	date, years, days := now, 0, 1
	if named, err := time.Parse("Jan 2", day); err == nil {
		date, years, days = named, 1, 0
	}
	// The programs leave out the seconds, so the limit lifts within the minute that they name.
	at := time.Date(now.Year(), date.Month(), date.Day(), h, m+1, 0, 0, now.Location())
	if at.Before(now) {
		return at.AddDate(years, 0, days)
	}
	return at
}
