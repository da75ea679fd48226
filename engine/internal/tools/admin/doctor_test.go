package admin

import (
	"strings"
	"testing"
	"time"

	"triad/adapters"
	"triad/engine/internal/settings/config"
)

func TestARetirementIsToldOfFromAMonthBefore(t *testing.T) {
	target := config.Target{Name: "claude-sonnet-4-5", Endpoint: adapters.Endpoint{Vendor: "anthropic"}}
	retires := time.Date(2026, 11, 30, 0, 0, 0, 0, time.UTC)
	for days, want := range map[int]string{-31: "", -30: "will be retired on 2026-11-30", 0: "past its retirement date"} {
		if got := retirementNotice(target, retires.AddDate(0, 0, days)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("at %d days: %q", days, got)
		}
	}
}
