package classify

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"triad/adapters"
)

const sent = `{"max_tokens":4000,"messages":[{"content":"say \"temperature\": 1"}],"store":false}`

func refusal(status int, message string) *adapters.Error {
	return Failure(Answer{Status: status, Body: []byte(`{"error":{"message":` + strconv.Quote(message) + `}}`), Sent: []byte(sent)})
}

func TestEveryFormOfRetryDelayIsRead(t *testing.T) {
	const resets = "x-ratelimit-reset-tokens=1s;x-ratelimit-reset-requests=9s;x-ratelimit-remaining-requests="
	for lines, want := range map[string]time.Duration{
		"Retry-After=1.5": 1500 * time.Millisecond, "retry-after-ms=20;Retry-After=1": 20 * time.Millisecond, "x-ratelimit-reset-tokens=6m0s": 6 * time.Minute,
		"Retry-After=-3": 0, "Retry-After=NaN": 0, "Retry-After=1e99": longestDelay, "Retry-After=Mon, 02 Jan 2006 15:04:05 GMT": 0,
		resets + "0": 9 * time.Second, resets + "5": time.Second,
	} {
		header := http.Header{}
		for line := range strings.SplitSeq(lines, ";") {
			name, value, _ := strings.Cut(line, "=")
			header.Set(name, value)
		}
		if got := Failure(Answer{Status: 429, Header: header}); got.RetryAfter != want || !got.Retryable {
			t.Errorf("%s: %#v", lines, got)
		}
	}
	if got := refusal(429, "Please try again in 1m2.5s. Visit us."); got.RetryAfter != 62500*time.Millisecond {
		t.Errorf("a delay in words: %#v", got)
	}
}

func TestAMomentIsReadInItsVendorsZone(t *testing.T) {
	at := time.Now().Add(5 * time.Hour).UTC()
	for name, got := range map[string]*adapters.Error{
		"header":    Failure(Answer{Status: 429, Header: http.Header{"Retry-After": {at.Format(http.TimeFormat)}}}),
		"Anthropic": refusal(400, "You have reached your API usage limits. You will regain access on "+at.Format("2006-01-02 at 15:04")+" UTC."),
		"Zhipu":     refusal(429, "余额不足，限额将在 "+at.Add(8*time.Hour).Format(time.DateTime)+" 重置"),
	} {
		if got.RetryAfter.Round(time.Hour) != 5*time.Hour {
			t.Errorf("%s: %#v", name, got)
		}
	}
}

func TestGeminiQuotaIsJudgedByItsID(t *testing.T) {
	quota := func(id, limit string) *adapters.Error {
		return Failure(Answer{Status: 429, Body: []byte(`{"error":{"code":429,"message":"You exceeded your current quota, limit: ` + limit + `",` +
			`"details":[{"violations":[{"quotaId":"` + id + `"}]},{"retryDelay":"36s"}]}}`)})
	}
	if got := quota("RequestsPerMinute", "0.5"); got.Kind != adapters.RateLimit || got.RetryAfter != 36*time.Second {
		t.Errorf("per minute: %#v", got)
	}
	if got := quota("RequestsPerDayPerProject", "20"); time.Now().Add(got.RetryAfter).UTC().Round(time.Minute).Format("15:04") != "08:00" {
		t.Errorf("per day: %#v", got)
	}
	if got := quota("RequestsPerMinute", "0"); got.Kind != adapters.NoAccess || got.Retryable || !strings.Contains(Advice(got), "billing") {
		t.Errorf("no quota at all: %#v", got)
	}
}

func TestOnlyAGatewayThatGaveUpMayHaveBilled(t *testing.T) {
	for status, unbilled := range map[int]bool{400: true, 429: true, 500: true, 503: true, 529: true, 408: false, 502: false, 504: false, 520: false, 524: false} {
		if got := refusal(status, "no"); got.Unbilled != unbilled {
			t.Errorf("status %d: %#v", status, got)
		}
	}
}

func TestRefusedCapNamesItsLimit(t *testing.T) {
	for message, limit := range map[string]int{
		"'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.":       0,
		"Invalid max_tokens value, the valid range of max_tokens is [1, 2048]":                      2048,
		"max_tokens参数非法：限制数值范围[1，2048]":                                                             2048,
		"max_tokens is too large: 4000. This model supports at most 2048 completion tokens":         2048,
		"max_tokens: 4000 > 2048, which is the maximum allowed":                                     2048,
		"`max_tokens` must be less than or equal to `2048`":                                         2048,
		"max_tokens must be greater than or equal to 16":                                            0,
		"maxOutputTokens is 4000 but the supported range is from 1 (inclusive) to 2049 (exclusive)": 2048,
	} {
		if got := refusal(400, message); got.Kind != adapters.Parameter || got.Parameter != "max_tokens" || got.Limit != limit {
			t.Errorf("%s: %#v", message, got)
		}
	}
}

func TestACapThatDoesNotFitNamesTheRoomLeftIfItIsOfUse(t *testing.T) {
	const context = "'max_tokens' is too large: 4000. This model's maximum context length is 4096 tokens and your request has "
	const perMinute = "Request too large for m on tokens per min (TPM): Limit 6000, Requested "
	for _, c := range []struct {
		status  int
		message string
		kind    adapters.ErrorKind
		room    int
	}{
		{400, context + "1000 input tokens", adapters.Parameter, 3096},
		{400, context + "3841 input tokens", adapters.ContextLength, 0},
		{400, context + "5000 input tokens", adapters.ContextLength, 0},
		{413, perMinute + "7000", adapters.Parameter, 3000},
		{413, perMinute + "9900", adapters.ContextLength, 0},
		{402, "You can only afford 512", adapters.Parameter, 512},
		{402, "You can only afford 511", adapters.OutOfMoney, 0},
	} {
		if got := refusal(c.status, c.message); got.Kind != c.kind || got.Limit != c.room || (got.Parameter == adapters.ParamRoom) != (c.room > 0) {
			t.Errorf("%s: %#v", c.message, got)
		}
	}
}

func TestOnlyAFieldThatWasSentAndIsNamedIsBlamed(t *testing.T) {
	for message, want := range map[string]string{
		"unknown field store": "store", "cannot restore the session": "", "bad temperature": "", "store cannot go with max_tokens": "max_tokens",
		strings.Repeat(" ", examined) + "max_tokens": "",
	} {
		if got := refusal(400, message); got.Parameter != want {
			t.Errorf("%.40q: blamed %q", message, got.Parameter)
		}
	}
}
