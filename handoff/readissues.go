package handoff

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// What one verdict keeps of a reply that runs on.
const (
	maxIssues     = 50
	maxIssueBytes = 4000
)

// textKeys are the names under which models put what an issue says.
var textKeys = []string{"text", "description", "message", "issue", "problem"}

// issuesOf reads a list of issues, a lone one, or lists of them by severity.
func issuesOf(value json.RawMessage, stated Outcome) []Issue {
	var items []json.RawMessage
	if err := json.Unmarshal(value, &items); err != nil {
		if value[0] == '{' && fieldsOf(value).text(textKeys...) == "" {
			if grouped := blockersBeside(fieldsOf(value)); len(grouped) > 0 {
				return grouped
			}
		}
		items = []json.RawMessage{value}
	}
	unstated := Minor
	if stated == Fail {
		unstated = Major
	}
	var issues []Issue
	for _, item := range items {
		issue := issueOf(item)
		switch strings.ToLower(strings.TrimRight(issue.Text, ".。")) {
		case "", "{}", "[]", "none", "n/a", "无":
			continue
		}
		issue.Text = clipped(issue.Text)
		issue.Severity = cmp.Or(issue.Severity, unstated)
		issues = append(issues, issue)
	}
	return issues
}

// blockersBeside finds blocking issues in lists that nobody asked for: one named for their severity,
// such as "blockers" or "critical_issues", or one such as "comments" whose items state theirs.
func blockersBeside(f fields) (blockers []Issue) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		severity, _ := knownSeverity(listSuffix().ReplaceAllString(name, ""))
		grave := severity.isGrave() && name != "errors" // that is as likely to be quoted data
		for _, list := range f[name] {
			if list[0] != '[' || !grave && !slices.Contains([]string{"comments", "bugs", "concerns", "defects"}, name) {
				continue
			}
			for _, issue := range issuesOf(list, Pass) {
				if grave {
					issue.Severity = severity
				}
				if issue.Blocks() {
					blockers = append(blockers, issue)
				}
			}
		}
	}
	return blockers
}

var listSuffix = pattern(`(issue|finding|problem|bug)?s$`)

func issueOf(item json.RawMessage) Issue {
	if item[0] != '{' {
		return labelled(scalar(item))
	}
	fields := fieldsOf(item)
	line, _ := strconv.Atoi(fields.text("line"))
	earlier, _ := strconv.Atoi(fields.text("earlier"))
	text := cmp.Or(fields.text(textKeys...), string(item))
	severity := severityOf(fields.text("severity", "priority", "level"))
	if severity == "" && (fields.text("blocking") == "true" || labelled(text).Severity.isGrave()) {
		severity = Major
	}
	return Issue{
		Text:     text,
		Severity: severity,
		File:     clipped(fields.text("file", "path")),
		Line:     max(line, 0),
		Quote:    clipped(quoteOf(fields)),
		Test:     clipped(fields.text("test")),
		Earlier:  max(earlier, 0),
	}
}

// quoteOf also takes a quote that came as a list of lines.
func quoteOf(f fields) string {
	quotes := f["quote"]
	if len(quotes) == 0 {
		return ""
	}
	var lines []string
	if err := json.Unmarshal(quotes[0], &lines); err != nil {
		return f.text("quote")
	}
	return strings.Join(lines, "\n")
}

// gravest drops repeats and, from a list that is still too long, the least severe.
func gravest(issues []Issue) []Issue {
	type identity struct {
		text, file, quote string
		line              int
		severity          Severity
	}
	seen := map[identity]bool{}
	issues = slices.DeleteFunc(issues, func(issue Issue) bool {
		key := identity{issue.Text, issue.File, issue.Quote, issue.Line, issue.Severity}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
	if len(issues) > maxIssues {
		slices.SortStableFunc(issues, CompareIssues)
		issues = issues[:maxIssues]
	}
	return issues
}

func clipped(text string) string {
	if len(text) <= maxIssueBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxIssueBytes], "") + "…"
}

// scales holds the words of the usual scales of severity. A word in the middle of its scale has no
// severity of its own: it blocks if its reviewer failed the work.
var scales = map[Severity]string{
	Blocker: "blocker blocking critical fatal showstopper p0 s0 s1 sev0 sev1 致命 阻塞 阻断",
	Major:   "major high severe serious important error p1 s2 sev2 严重 高 重要",
	"":      "medium moderate normal warning warn p2 s3 sev3 中 中等 一般 警告",
	Minor: "minor low nit nitpick trivial cosmetic style info informational note hint suggestion optional " +
		"nonblocking none p3 p4 p5 s4 sev4 sev5 轻微 建议 低 次要 提示",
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
