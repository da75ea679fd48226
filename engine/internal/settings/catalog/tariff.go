package catalog

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

const (
	day = 24 * time.Hour
	// clock is the layout of a time of day.
	clock = "15:04"
)

// Tariff is all that a model may cost: by date, by time of day and by the size of the prompt.
// One without rules is unknown.
type Tariff struct {
	// Rules are in rising precedence. The first applies whenever no other does.
	Rules []Rule `json:"rules,omitempty"`
	// Source and Date are those of Prices.
	Source string `json:"source,omitempty"`
	Date   string `json:"date,omitempty"`
}

// Rule is a set of prices and when they apply. Dates and times are in UTC.
type Rule struct {
	// From is the first day, as 2006-01-02.
	From string `json:"from,omitempty"`
	// Hours are pairs of a start and an end, as 15:04. An end before its start is on the next day.
	Hours    [][2]string `json:"hours,omitempty"`
	Weekdays bool        `json:"weekdays,omitempty"`
	// Tiers are in rising order of Above.
	Tiers []Tier `json:"tiers"`
}

// Tier prices a million tokens of a request whose whole prompt is longer than Above.
type Tier struct {
	Above      int64           `json:"above,omitempty"`
	Input      decimal.Decimal `json:"input"`
	Output     decimal.Decimal `json:"output"`
	CacheRead  decimal.Decimal `json:"cacheRead"`
	CacheWrite decimal.Decimal `json:"cacheWrite"`
}

// Flat is a tariff that is the same for every request.
func Flat(tier Tier, source string) Tariff {
	return Tariff{Rules: []Rule{{Tiers: []Tier{tier}}}, Source: source}
}

// Known reports whether the tariff has any prices.
func (t Tariff) Known() bool { return len(t.Rules) > 0 }

// Hold returns the dearest prices that a prompt of up to mostPrompt tokens could meet between two times.
func (t Tariff) Hold(from, to time.Time, mostPrompt int64) Prices {
	var tiers []Tier
	for _, rule := range t.during(from, to) {
		tiers = append(tiers, rule.upTo(mostPrompt)...)
	}
	return t.merge(decimal.Max, tiers)
}

// Charge returns the prices of a request that ran between two times. Vendors do not say which moment
// counts, so a request that spans a change of price pays the dearer.
func (t Tariff) Charge(from, to time.Time, prompt int64) Prices {
	var tiers []Tier
	for _, rule := range t.during(from, to) {
		reached := rule.upTo(prompt)
		tiers = append(tiers, reached[len(reached)-1])
	}
	return t.merge(decimal.Max, tiers)
}

// Listed returns the prices to show: those of a short prompt in the dearest hours, as they stand on now's date.
func (t Tariff) Listed(now time.Time) Prices {
	t.Rules = slices.DeleteFunc(slices.Clone(t.Rules), func(r Rule) bool { return r.From > dateOf(now) })
	return t.Hold(now, now.Add(7*day), 0)
}

// Range returns the lowest and the highest prices that any request could meet from now on.
func (t Tariff) Range(now time.Time) (floor, ceiling Prices) {
	var tiers []Tier
	for _, rule := range t.Since(now).Rules {
		tiers = append(tiers, rule.Tiers...)
	}
	return t.merge(decimal.Min, tiers), t.merge(decimal.Max, tiers)
}

// Since leaves out the rules that a later one has replaced for good.
func (t Tariff) Since(now time.Time) Tariff {
	for i, rule := range slices.Backward(t.Rules) {
		if len(rule.Hours) == 0 && !rule.Weekdays && rule.From <= dateOf(now) {
			rule.From = ""
			t.Rules = append([]Rule{rule}, t.Rules[i+1:]...)
			break
		}
	}
	return t
}

// With returns a copy in which change has altered every tier.
func (t Tariff) With(change func(*Tier)) Tariff {
	t.Rules = slices.Clone(t.Rules)
	for i := range t.Rules {
		t.Rules[i].Tiers = slices.Clone(t.Rules[i].Tiers)
		for j := range t.Rules[i].Tiers {
			change(&t.Rules[i].Tiers[j])
		}
	}
	return t
}

// Times converts the tariff to another currency.
func (t Tariff) Times(rate decimal.Decimal) Tariff {
	return t.With(func(p *Tier) {
		p.Input, p.Output = p.Input.Mul(rate), p.Output.Mul(rate)
		p.CacheRead, p.CacheWrite = p.CacheRead.Mul(rate), p.CacheWrite.Mul(rate)
	})
}

// merge picks each of the four amounts from among the tiers.
func (t Tariff) merge(pick func(decimal.Decimal, ...decimal.Decimal) decimal.Decimal, tiers []Tier) Prices {
	if len(tiers) == 0 {
		return Prices{}
	}
	p := Prices{tiers[0].Input, tiers[0].Output, tiers[0].CacheRead, tiers[0].CacheWrite, true, t.Source, t.Date}
	for _, tier := range tiers[1:] {
		p.Input, p.Output = pick(p.Input, tier.Input), pick(p.Output, tier.Output)
		p.CacheRead, p.CacheWrite = pick(p.CacheRead, tier.CacheRead), pick(p.CacheWrite, tier.CacheWrite)
	}
	return p
}

// during returns the rules that are in force at some moment between two times. Prices change only at
// midnight and at the edges of a rule's hours, so those moments are all that it must look at.
func (t Tariff) during(from, to time.Time) []Rule {
	if len(t.Rules) < 2 {
		return t.Rules
	}
	edges := []time.Duration{0}
	for _, rule := range t.Rules {
		for _, hours := range rule.Hours {
			edges = append(edges, sinceMidnight(hours[0]), sinceMidnight(hours[1]))
		}
	}
	rules := []Rule{t.at(from)}
	for midnight := from.Truncate(day); !midnight.After(to); midnight = midnight.Add(day) {
		for _, edge := range edges {
			if moment := midnight.Add(edge); moment.After(from) && !moment.After(to) {
				rules = append(rules, t.at(moment))
			}
		}
	}
	return rules
}

func (t Tariff) at(moment time.Time) Rule {
	for _, rule := range slices.Backward(t.Rules) {
		if rule.appliesAt(moment.UTC()) {
			return rule
		}
	}
	return t.Rules[0]
}

func (r Rule) appliesAt(utc time.Time) bool {
	weekend := utc.Weekday() == time.Saturday || utc.Weekday() == time.Sunday
	if dateOf(utc) < r.From || r.Weekdays && weekend {
		return false
	}
	now := utc.Format(clock)
	return len(r.Hours) == 0 || slices.ContainsFunc(r.Hours, func(hours [2]string) bool {
		if start, end := hours[0], hours[1]; end < start {
			return now >= start || now < end
		}
		return now >= hours[0] && now < hours[1]
	})
}

// upTo returns the first tier, and the others that a prompt of this size reaches.
func (r Rule) upTo(prompt int64) []Tier {
	n := 1
	for n < len(r.Tiers) && prompt > r.Tiers[n].Above {
		n++
	}
	return r.Tiers[:n]
}

func dateOf(moment time.Time) string { return moment.UTC().Format(time.DateOnly) }

func sinceMidnight(timeOfDay string) time.Duration {
	parsed, _ := time.Parse(clock, timeOfDay) // one that cannot be read counts as midnight
	return time.Duration(parsed.Hour())*time.Hour + time.Duration(parsed.Minute())*time.Minute
}
