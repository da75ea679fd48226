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
	return Issue{
		Text:     cmp.Or(fields.text("text", "description", "message", "issue", "problem"), string(item)),
		Severity: severityOf(fields.text("severity")),
		File:     clipped(fields.text("file")),
		Line:     max(line, 0),
		Quote:    clipped(fields.text("quote")),
	}
}

// labelled takes the severity from a text such as "[blocker] it crashes", the form in which models
// are shown issues themselves.
func labelled(text string) Issue {
	label, rest, closed := strings.Cut(text, "]")
	if word, opened := strings.CutPrefix(label, "["); opened && closed && severityOf(word) != "" {
		return Issue{Text: strings.TrimSpace(rest), Severity: severityOf(word)}
	}
	return Issue{Text: text}
}

// severityOf also knows the usual synonyms, so that a "critical" under a pass does not become minor.
func severityOf(word string) Severity {
	switch strings.ToLower(word) {
	case "blocker", "blocking", "critical", "fatal", "致命", "阻塞":
		return Blocker
	case "major", "high", "severe", "error", "严重":
		return Major
	case "minor", "low", "nit", "info", "suggestion", "轻微", "建议":
		return Minor
	}
	return ""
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
