package journal

import (
	"time"

	"github.com/shopspring/decimal"
)

// launchAccounts count each day's launches of agent programs, as their calls.
const launchAccounts = "launches/"

// CountLaunch counts the held request as a launch of an agent program, or returns a *CapError if the
// day's limit is reached. A limit of zero is off. A launch counts from its start, whatever becomes of it.
func (h *Held) CountLaunch(limit int) error {
	var refusal *CapError
	name := launchAccounts + h.entry.Day
	err := h.owner.write(func(tx *statements) error {
		day, err := loadAccount(tx, name)
		if refusal = nil; err != nil {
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
