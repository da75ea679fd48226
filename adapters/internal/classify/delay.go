package classify

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"triad/adapters"
)

const (
	day          = 24 * time.Hour
	longestDelay = 31 * day
	// Gemini's daily quotas start afresh at midnight Pacific time, which is at this hour in UTC or one before.
	quotaReset = 8 * time.Hour
)

// delay is how long the vendor asked us to wait, or zero.
func delay(header http.Header, body envelope, text string, kind adapters.ErrorKind) time.Duration {
	if kind == adapters.OutOfMoney {
		return untilLifted(text)
	}
	if slices.ContainsFunc(body.quotaIDs, func(id string) bool { return strings.Contains(id, "PerDay") }) {
		return time.Until(time.Now().Add(-quotaReset).Truncate(day).Add(day + quotaReset))
	}
	wait := cmp.Or(count(header.Get("Retry-After-Ms"), time.Millisecond), retryAfter(header), body.retryDelay)
	if wait == 0 && kind == adapters.RateLimit {
		_, rest, _ := strings.Cut(text, "try again in ")
		word, _, _ := strings.Cut(rest, " ")
		wait = cmp.Or(duration(strings.TrimRight(word, ".,")), reset(header))
	}
	return min(max(wait, 0), longestDelay)
}

// liftings are the ways in which vendors say when a usage limit ends. Z.ai and Zhipu give Beijing time without saying so.
var liftings = []struct {
	after, layout string
	zone          *time.Location
}{
	{"regain access on ", "2006-01-02 at 15:04", time.UTC},
	{"regain access on ", time.DateOnly, time.UTC},
	{"will reset at ", time.DateTime, beijing},
	{"将在 ", time.DateTime, beijing},
}

var beijing = time.FixedZone("CST", 8*60*60)

// untilLifted is the time until the moment that a refusal names, or zero if it names none.
func untilLifted(text string) time.Duration {
	for _, l := range liftings {
		_, rest, _ := strings.Cut(text, l.after)
		if at, err := time.ParseInLocation(l.layout, rest[:min(len(rest), len(l.layout))], l.zone); err == nil {
			return min(max(time.Until(at), time.Minute), longestDelay)
		}
	}
	return 0
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return count(value, time.Second)
}

// reset reads OpenAI's two limits. One that has requests left is not the one that was hit.
func reset(header http.Header) time.Duration {
	tokens := duration(header.Get("X-Ratelimit-Reset-Tokens"))
	if left := header.Get("X-Ratelimit-Remaining-Requests"); left != "" && left != "0" {
		return tokens
	}
	return max(tokens, duration(header.Get("X-Ratelimit-Reset-Requests")))
}

func duration(value string) time.Duration {
	d, _ := time.ParseDuration(value)
	return d
}

func count(value string, unit time.Duration) time.Duration {
	if n, _ := strconv.ParseFloat(value, 64); n > 0 {
		return time.Duration(min(n*float64(unit), float64(longestDelay)))
	}
	return 0
}
