package wire

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"triad/adapters"
)

// absurd is more tokens than any one request uses.
const absurd = 1e9

// Count is a token count that a stream may repeat. Decoding into it again overwrites it, except
// with null or zero, which relays send for "nothing new".
type Count struct {
	N        int64
	Reported bool
	invalid  bool
}

// UnmarshalJSON never fails, since a bad count must not cost the reply that it came with.
func (c *Count) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	c.Reported = true
	if n, ok := number(data); !ok || n < 0 || n > absurd {
		c.invalid = true
	} else if n > 0 {
		c.N = int64(math.Ceil(n))
	}
	return nil
}

func number(data []byte) (float64, bool) {
	n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	return n, err == nil && !math.IsNaN(n)
}

// Plus adds two counts.
func (c Count) Plus(d Count) Count {
	return Count{c.N + d.N, c.Reported || d.Reported, c.invalid || d.invalid}
}

// Largest merges the names under which vendors report one count.
func Largest(counts ...Count) Count {
	var c Count
	for _, d := range counts {
		c = Count{max(c.N, d.N), c.Reported || d.Reported, c.invalid || d.invalid}
	}
	return c
}

// Usage makes four disjoint counts from a prompt count that includes the cached tokens. Counts that
// are missing, all zero, negative or absurd give nil: unknown, so that they never pass for cheap.
func Usage(prompt, read, write, output Count) *adapters.Usage {
	all := prompt.Plus(read).Plus(write).Plus(output)
	if all.invalid || all.N == 0 || !prompt.Reported || !output.Reported {
		return nil
	}
	usage := adapters.Usage{Input: prompt.N, CacheRead: read.N, CacheWrite: write.N, Output: output.N}
	// A prompt smaller than its cached part cannot have included it.
	if cached := read.N + write.N; cached <= prompt.N {
		usage.Input -= cached
	}
	return &usage
}

// Cost adds up amounts given in units of which perDollar make a dollar. It is empty unless the sum
// is positive and believable, so that the caller then goes by its own prices.
func Cost(perDollar float64, amounts ...json.RawMessage) string {
	sum := 0.0
	for _, amount := range amounts {
		n, ok := number(amount)
		if !ok || n < 0 {
			return ""
		}
		sum += n / perDollar
	}
	if sum < 1e-10 || sum > 1e5 {
		return ""
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(sum, 'f', 10, 64), "0"), ".")
}
