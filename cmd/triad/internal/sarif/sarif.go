// Package sarif gives a review as a SARIF 2.1.0 log, for code scanning.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"triad/engine/api"
	"triad/handoff"
)

type object = map[string]any

// root stands for the top of the repository, which every file's URI is relative to.
const root = "%SRCROOT%"

// Of returns the log of a review. One that reached no verdict is an execution that did not succeed,
// and has no list of results unless it found some: to SARIF, an empty list means clean.
func Of(review api.ReviewResult, version string) any {
	hasVerdict := review.Verdict == handoff.Pass || review.Verdict == handoff.Fail
	concluded := review.Status == api.StatusDone && review.Error == nil && hasVerdict
	run := object{
		"tool": object{"driver": object{"name": "triad", "version": version, "rules": rules()}},
		"invocations": []object{{
			"executionSuccessful": concluded, "toolExecutionNotifications": notifications(review, concluded),
		}},
		"properties": object{
			"status": review.Status, "verdict": review.Verdict, "score": review.Score,
			"summary": review.Summary, "runId": review.RunID,
		},
	}
	top, folder := splitAtTop(review.Workspace)
	if concluded || len(review.Issues) > 0 {
		run["results"] = results(review, folder)
	}
	if review.Workspace != "" {
		run["originalUriBaseIds"] = object{root: object{"uri": folderURI(top)}}
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}}
}

// splitAtTop finds the repository that holds a workspace, since GitHub reads every path from its top.
func splitAtTop(workspace string) (top, folder string) {
	for top = workspace; top != filepath.Dir(top) && workspace != ""; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, "." + strings.TrimPrefix(workspace, top)
		}
	}
	return workspace, "."
}

func rules() []object {
	const help = "A model made this finding. Check it against the code, unless it is marked as reproduced by a test."
	rule := func(severity handoff.Severity, level, short, full string) object {
		return object{
			"id": severity, "name": severity, "shortDescription": message(short), "fullDescription": message(full),
			"help": message(help), "defaultConfiguration": object{"level": level},
		}
	}
	return []object{
		rule(handoff.Blocker, "error", "A grave defect, which blocks a pass",
			"A reviewer found that this makes the work wrong, harmful or unusable."),
		rule(handoff.Major, "error", "A defect, which blocks a pass",
			"A reviewer found a real defect or an unmet requirement."),
		rule(handoff.Minor, "note", "A remark, which does not block",
			"A reviewer found something that the work can be accepted with."),
	}
}

func results(review api.ReviewResult, folder string) []object {
	issues := review.Issues
	if review.Verdict == handoff.Fail && len(issues) == 0 {
		issues = []handoff.Issue{{Severity: handoff.Major, Text: "The review failed the work without naming an issue."}}
	}
	list := []object{}
	seen := map[string]int{}
	for _, issue := range issues {
		// The quote stays the same from one review to the next, where the wording and the line do not.
		quote := strings.Join(strings.Fields(cmp.Or(issue.Quote, issue.Text)), "")
		sum := sha256.Sum256([]byte(issue.File + "\x00" + quote))
		hash := hex.EncodeToString(sum[:8])
		seen[hash]++
		result := object{
			"ruleId":              cmp.Or(issue.Severity, handoff.Major),
			"level":               "note",
			"message":             message(describe(issue)),
			"properties":          properties(issue),
			"locations":           []object{{"physicalLocation": place(issue, folder)}},
			"partialFingerprints": object{"primaryLocationLineHash": fmt.Sprintf("%s:%d", hash, seen[hash])},
		}
		if issue.Blocks() {
			result["level"] = "error"
		}
		list = append(list, result)
	}
	return list
}

func describe(issue handoff.Issue) string {
	switch {
	case issue.RefutedBy != "":
		return "Refuted as a blocker by " + issue.RefutedBy + ": " + issue.Text
	case issue.Unverified:
		return "Unverified, as its quote is not in the text: " + issue.Text
	case issue.IsReproduced():
		return "Reproduced by a test: " + issue.Text
	}
	return issue.Text
}

func properties(issue handoff.Issue) object {
	all := object{}
	if len(issue.Models) > 0 {
		all["models"] = issue.Models
	}
	if issue.RefutedBy != "" {
		all["refutedBy"] = issue.RefutedBy
	}
	if issue.IsReproduced() {
		all["reproduced"] = true
		all["test"], all["testSource"] = issue.Test, issue.TestSource
	}
	return all
}

// place puts a finding with no file of its own at the workspace, and one with no line at the first,
// since GitHub refuses a log in which a location lacks either.
func place(issue handoff.Issue, folder string) object {
	if !filepath.IsLocal(issue.File) {
		issue.File, issue.Line = ".", 0
	}
	file := url.URL{Path: filepath.ToSlash(filepath.Join(folder, issue.File))}
	// A colon in the first segment of a relative URI would make it a scheme.
	uri := strings.ReplaceAll(file.EscapedPath(), ":", "%3A")
	line := max(issue.Line, 1)
	quoted, _, _ := strings.Cut(issue.Quote, "\n")
	width := max(utf8.RuneCountInString(quoted), 1)
	return object{
		"artifactLocation": object{"uri": uri, "uriBaseId": root},
		"region":           object{"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1 + width},
	}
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
		add("error", strings.TrimSpace("The review is inconclusive. "+review.Summary))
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
	escapes := strings.NewReplacer(`\[`, `\\\[`, `\]`, `\\\]`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	return object{"text": escapes.Replace(text)}
}
