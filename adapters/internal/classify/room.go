package classify

import (
	"regexp"
	"strconv"
	"sync"
)

// leastAllowance is the smallest output cap that is worth paying for under an account's own limit.
const leastAllowance = 512

var (
	perMinutePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\(tpm\): limit (\d{1,12}), requested (\d{1,12})`)
	})
	affordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`can only afford (\d{1,12})`) })
	// A quotation mark inside a prompt is escaped, so this matches only a field of the body.
	sentCapPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[{,]"max_(?:completion_|output_)?tokens":(\d+)`)
	})
)

// allowance reads a refusal that counts the whole output cap against the account's tokens a minute, or
// against its credit. It returns the cap that would fit, or zero if no useful one would.
func allowance(text string, sent []byte) int {
	room := 0
	if afford := affordPattern().FindStringSubmatch(text); afford != nil {
		room = whole(afford[1])
	} else if counts := perMinutePattern().FindStringSubmatch(text); counts != nil {
		excess := whole(counts[2]) - whole(counts[1])
		if sentCap := sentCapPattern().FindSubmatch(sent); sentCap != nil && excess > 0 {
			room = whole(string(sentCap[1])) - excess
		}
	}
	if room < leastAllowance {
		return 0
	}
	return room
}

func whole(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns match digits alone
	return n
}
