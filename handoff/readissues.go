package handoff

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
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
	if json.Unmarshal(value, &items) != nil {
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
		issue.Text, issue.Severity = clipped(issue.Text), cmp.Or(issue.Severity, unstated)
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
	var lines []string
	if quotes := f["quote"]; len(quotes) == 0 || json.Unmarshal(quotes[0], &lines) != nil {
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
