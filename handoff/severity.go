package handoff

import (
	"slices"
	"strings"
	"unicode"
)

// scales holds the words of the usual scales of severity. A word in the middle of its scale has no
// severity of its own: it blocks if its reviewer failed the work.
var scales = map[Severity]string{
	Blocker: "blocker blocking critical fatal showstopper p0 s0 s1 sev0 sev1 致命 阻塞 阻断",
	Major:   "major high severe serious important error p1 s2 sev2 严重 高 重要",
	"":      "medium moderate normal warning warn p2 s3 sev3 中 中等 一般 警告",
	Minor: "minor low nit nitpick trivial cosmetic style info informational note hint suggestion optional nonblocking none " +
		"p3 p4 p5 s4 sev4 sev5 轻微 建议 低 次要 提示",
}

// knownSeverity looks a word up, however it is spelt or decorated.
func knownSeverity(word string) (_ Severity, known bool) {
	word = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
	for severity, words := range scales {
		if slices.Contains(strings.Fields(words), word) {
			return severity, true
		}
	}
	return "", false
}

func (s Severity) isGrave() bool { return s == Blocker || s == Major }

// severityOf takes a word that it does not know as blocking, since a guess must not make a pass.
func severityOf(word string) Severity {
	if severity, known := knownSeverity(word); known || word == "" {
		return severity
	}
	return Major
}

var labelEnd = pattern(`[\]:：】]| [-–—] `)

// labelled takes the severity from a text such as "[blocker] it crashes", the form in which models
// are shown issues themselves, "P0: it crashes" or "Critical - it crashes".
func labelled(text string) Issue {
	const maxLabelBytes = 20
	if end := labelEnd().FindStringIndex(text[:min(len(text), maxLabelBytes)]); end != nil {
		if severity, _ := knownSeverity(text[:end[0]]); severity != "" {
			return Issue{Text: strings.TrimSpace(text[end[1]:]), Severity: severity}
		}
	}
	return Issue{Text: text}
}
