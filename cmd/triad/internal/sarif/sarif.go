// Package sarif gives a review as a SARIF 2.1.0 log, for code scanning.
package sarif

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"triad/engine/api"
	"triad/handoff"
)

type object = map[string]any

// root stands for the workspace, which every file's URI is relative to.
const root = "%SRCROOT%"

// Of returns the log of a review. One that reached no verdict is an execution that did not succeed,
// and has no list of results unless it found some: to SARIF, an empty list means clean.
func Of(review api.ReviewResult, version string) any {
	concluded := review.Status == api.StatusDone && review.Error == nil && (review.Verdict == handoff.Pass || review.Verdict == handoff.Fail)
	run := object{
		"tool":        object{"driver": object{"name": "triad", "version": version, "rules": rules()}},
		"invocations": []object{{"executionSuccessful": concluded, "toolExecutionNotifications": notifications(review, concluded)}},
		"properties":  object{"status": review.Status, "verdict": review.Verdict, "score": review.Score, "runId": review.RunID},
	}
	if concluded || len(review.Issues) > 0 {
		run["results"] = results(review)
	}
	if review.Workspace != "" {
		run["originalUriBaseIds"] = object{root: object{"uri": folderURI(review.Workspace)}}
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}}
}

func rules() []object {
	rule := func(severity handoff.Severity, text string) object {
		return object{"id": severity, "shortDescription": message(text)}
	}
	return []object{
		rule(handoff.Blocker, "A grave defect, which blocks a pass"),
		rule(handoff.Major, "A defect, which blocks a pass"),
		rule(handoff.Minor, "A remark, which does not block"),
	}
}

func results(review api.ReviewResult) []object {
	issues := review.Issues
	if review.Verdict == handoff.Fail && len(issues) == 0 {
		issues = []handoff.Issue{{Severity: handoff.Major, Text: "The review failed the work without naming an issue."}}
	}
	list := []object{}
	for _, issue := range issues {
		properties := object{}
		result := object{"ruleId": cmp.Or(issue.Severity, handoff.Major), "level": "note", "message": message(issue.Text), "properties": properties}
		if issue.Blocks() {
			result["level"] = "error"
		}
		if issue.Unverified {
			result["message"] = message("Unverified, as its quote is not in the text: " + issue.Text)
		}
		if len(issue.Models) > 0 {
			properties["models"] = issue.Models
		}
		if issue.RefutedBy != "" {
			result["message"] = message("Refuted as a blocker by " + issue.RefutedBy + ": " + issue.Text)
			properties["refutedBy"] = issue.RefutedBy
		}
		if review.Workspace != "" {
			result["locations"] = []object{{"physicalLocation": place(issue)}}
		}
		list = append(list, result)
	}
	return list
}

// place puts a finding with no file of its own at the workspace, as GitHub refuses a log in which one has no location.
func place(issue handoff.Issue) object {
	if !filepath.IsLocal(issue.File) {
		issue.File, issue.Line = ".", 0
	}
	// A colon in the first segment of a relative URI would make it a scheme.
	uri := strings.ReplaceAll((&url.URL{Path: filepath.ToSlash(filepath.Clean(issue.File))}).EscapedPath(), ":", "%3A")
	location := object{"artifactLocation": object{"uri": uri, "uriBaseId": root}}
	if issue.Line > 0 {
		location["region"] = object{"startLine": issue.Line}
	}
	return location
}

func folderURI(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.Trim(filepath.ToSlash(dir), "/") + "/"}).String()
}

func notifications(review api.ReviewResult, concluded bool) []object {
	list := []object{}
	add := func(level, text string) { list = append(list, object{"level": level, "message": message(text)}) }
	switch {
	case review.Error != nil:
		add("error", "The review did not finish: "+review.Error.Message)
	case review.Status != api.StatusDone:
		add("error", "The review did not finish: it is "+review.Status+".")
	case !concluded:
		add("error", "The review is inconclusive.")
	}
	for _, warning := range review.Warnings {
		add("warning", warning)
	}
	for _, skipped := range review.Skipped {
		add("note", "Skipped "+skipped.File+": "+skipped.Reason)
	}
	return list
}

// message escapes what SARIF would read as a link or a placeholder.
func message(text string) object {
	return object{"text": strings.NewReplacer(`\[`, `\\\[`, `\]`, `\\\]`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)}
}
