package handoff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// What one verdict keeps of a reply that runs on.
const (
	maxIssues     = 50
	maxIssueBytes = 4000
)

// issuesOf reads a list of issues, or a lone one.
func issuesOf(value json.RawMessage, stated Outcome) []Issue {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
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

func issueOf(item json.RawMessage) Issue {
	if item[0] != '{' {
		return labelled(scalar(item))
	}
	fields := fieldsOf(item)
	line, _ := strconv.Atoi(fields.text("line"))
	earlier, _ := strconv.Atoi(fields.text("earlier"))
	return Issue{
		Text:     cmp.Or(fields.text("text", "description", "message", "issue", "problem"), string(item)),
		Severity: severityOf(fields.text("severity", "priority", "level")),
		File:     clipped(fields.text("file", "path")),
		Line:     max(line, 0),
		Quote:    clipped(fields.text("quote")),
		Test:     clipped(fields.text("test")),
		Earlier:  max(earlier, 0),
	}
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
