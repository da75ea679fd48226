package handoff

import (
	"encoding/json"
	"strings"
)

// verdictKey finds a verdict's keys in any quotation marks.
var verdictKey = pattern(`(?i)[{,]\s*` + quotes + `(issues|summary|score|pass|text|severity|file|line|quote|test|earlier)` + quotes + `\s*:\s*`)

var unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, "'", `\\`, `\`)

// SalvageIssues reads the issues of a rejection whose JSON is whole but invalid, as with a raw newline
// or an unescaped quotation mark. It goes by the keys, so it may miss or garble an issue, and what it
// returns must never lead to a pass. It returns nothing unless one of the issues blocks.
func SalvageIssues(reply string) []Issue {
	_, prose := scan(reply)
	end := strings.LastIndexByte(prose, '}')
	if end < 0 || !strings.HasSuffix(strings.TrimRight(prose[:end], " \t\r\n,"), "]") && !endsWithVerdictKey(prose[:end]) {
		return nil
	}
	stated := Pass
	if statesFailure().MatchString(prose) {
		stated = Fail
	}
	encoded, _ := json.Marshal(looseIssues(prose[:end])) // maps of strings always encode
	verdict := Verdict{Issues: gravest(issuesOf(encoded, stated))}
	if len(verdict.Blocking()) == 0 {
		return nil
	}
	return verdict.Issues
}

func isIssueKey(key string) bool {
	return key != "issues" && key != "summary" && key != "score" && key != "pass"
}

func endsWithVerdictKey(text string) bool {
	keys := verdictKey().FindAllStringSubmatch(text, -1)
	return len(keys) > 0 && !isIssueKey(strings.ToLower(keys[len(keys)-1][1]))
}

// looseIssues takes each value to reach as far as the next key. A brace before a key starts an issue.
func looseIssues(text string) []map[string]string {
	issues := []map[string]string{}
	keys := verdictKey().FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		key, value := strings.ToLower(text[at[2]:at[3]]), text[at[1]:]
		if i+1 < len(keys) {
			value = text[at[1]:keys[i+1][0]]
		}
		if !isIssueKey(key) {
			continue
		}
		if text[at[0]] == '{' || len(issues) == 0 {
			issues = append(issues, map[string]string{})
		}
		issues[len(issues)-1][key] = unquoted(value)
	}
	return issues
}

func unquoted(value string) string {
	letters := []rune(strings.TrimRight(value, " \t\r\n,}]"))
	if len(letters) > 1 && strings.ContainsRune(`"'“”‘`, letters[0]) {
		letters = letters[1 : len(letters)-1]
	}
	return unescaper.Replace(string(letters))
}
