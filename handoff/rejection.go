package handoff

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// These patterns read replies whose JSON is broken, so they take any quotation marks and escapes.
var (
	statesFailure = pattern(`(?i)\bpass(ed)?` + quotes + `\s*[:=：]\s*` + quotes + `(false|f(a|al|als)?$)` +
		`|` + quote + `(pass(ed)?|approved?|accept(ed)?)` + quote + `\s*[:：]\s*` + quotes + `(no\b|false|fail|0|否|不)` +
		`|\b(verdict|outcome|decision)` + quotes + `\s*[:：][\s*]*` + quotes +
		`(fail|reject|block|request.changes|changes.requested)`)
	statesPass     = pattern(`(?i)\bpass` + quotes + `\s*[:：]\s*` + quotes + `true`)
	statesSeverity = pattern(`(?i)\bseverity` + quotes + `\s*[:：]\s*` + quote + `([\pL\d][\pL\d _-]*)` + quote)
	beginsIssue    = pattern(`(?i)\b(issues|findings)` + quotes + `\s*[:：]\s*\[\s*[^\s\]<]`)
	rejectsInWords = pattern(`\b(FAIL(ED)?|REJECT(ED)?|BLOCKER|P0)\b|不通过|未通过|不合格|驳回` +
		`|(?im:^[\W\d]*(fail|reject(ed)?|blocker|critical|major)\b[*\]]*\s*([:.!,–—-]|$)|\[(blocker|critical|major)\]` +
		`|\b(I|we) (must |have to |would )?(reject|fail)\b|\b(is|be) rejected\b` +
		`|\bthis (change |work |patch )?fails\b|\bis a blocker\b` +
		`|\brequest(ing)? changes\b|\bchanges requested\b|(\bnot|cannot|n't) (be )?(pass|merge|approve|accept|ship))` +
		`|(?i:\b(is|has|found|introduces|contains) (a|one) ` +
		`(critical|serious|severe|major|blocking) (bug|issue|flaw|problem|defect)` +
		`|\b(this|it|that|which) (must|needs to) be (fixed|addressed)\b)|不(能|应|可|建议)合并|必须修复`)
	// opensWithNo is the plain answer to the question that a checker is asked. "No issues" is not one.
	opensWithNo = pattern(`(?i)^\W*(no|nope|not yet|wrong|incorrect|不|不行|不对|没有|否)[*_]*\s*([.,:;!。，：！–—]|- |$)`)
	deniesWork  = pattern(`(?i)\b(task|change|work|patch|fix|code|it|this) (is|remains) (still )?` +
		`(not (yet )?(done|complete|correct|right|fixed|met)|wrong|incorrect|incomplete|broken)\b` +
		`|\b(task|change|work|patch|fix|code|it|this) (still )?(does not|doesn't|fails to) (fix|work|meet|solve|do)\b` +
		`|\bstill (fails|wrong|broken)\b|(未|没有)(完成|修复|解决)|不正确`)
	// rejectsInFields reads forms that nobody asked for: other keys, YAML, XML and Markdown. Code may hold
	// the same words, so it is tried only on a reply that has no verdict.
	rejectsInFields = pattern(`(?i)\b(pass(ed)?|approved?|accept(ed)?|ok|lgtm|correct)` + thenValue +
		`(no|false)[\s"'*]*([,.}<\n]|$)` +
		`|\b(verdict|outcome|decision|status|result|recommendation|conclusion)` + thenValue +
		`(fail|reject|incorrect|needs?.(change|work|fix|revision))` +
		`|\b(severity|priority)` + thenValue + `(blocker|critical|high|major|P[01])\b`)
)

const (
	thenValue = quotes + `\s*[:：>][\s*]*` + quotes
	quote     = `\\*["'“”‘’＂` + "`" + `]`
	quotes    = `[\\*"'“”‘’＂` + "`" + `]*`
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// statesRejection reports whether a text holds a failing verdict or a blocking issue, in however broken a form.
func statesRejection(text string) bool {
	if !strings.ContainsAny(text, ":=：") { // every such statement has one, and the patterns are slow on a long reply
		return false
	}
	return statesFailure().MatchString(text) ||
		slices.ContainsFunc(statesSeverity().FindAllStringSubmatch(text, maxIssues), func(match []string) bool {
			return severityOf(match[1]).isGrave()
		})
}

// Rejects reports whether a reply speaks against the work, even if no verdict can be read from it.
// A list of issues that breaks off before it says how grave they are counts too.
func Rejects(reply string) bool {
	reply = strings.TrimSpace(reply)
	matches := func(form func() *regexp.Regexp) bool { return form().MatchString(reply) }
	forms := []func() *regexp.Regexp{opensWithNo, deniesWork, rejectsInWords, rejectsInFields}
	return statesRejection(reply) || slices.ContainsFunc(forms, matches) || leavesIssuesOpen(reply)
}

// holdsBrokenVerdict reports whether prose starts a verdict that could not be parsed, and may have said
// anything. The form that checkers are shown, with its <placeholders>, is none.
func holdsBrokenVerdict(prose string) bool {
	return !strings.Contains(prose, `": <`) && slices.ContainsFunc(strings.Split(prose, "{")[1:], startsWithVerdictKey)
}

// startsWithVerdictKey is given what follows an opening brace.
func startsWithVerdictKey(text string) bool {
	text = strings.TrimLeft(text[:min(len(text), 32)], " \t\r\n")
	key := strings.ToLower(strings.TrimLeft(text, `\"'“‘`))
	return len(key) < len(text) &&
		slices.ContainsFunc([]string{"pas", "iss", "summary", "score"}, func(start string) bool {
			return strings.HasPrefix(key, start) && !strings.HasPrefix(key, "passw")
		})
}

// leavesIssuesOpen reports whether a text starts to list issues, and shows neither a pass nor that the first is minor.
func leavesIssuesOpen(text string) bool {
	if !beginsIssue().MatchString(text) || statesPass().MatchString(text) {
		return false
	}
	first := statesSeverity().FindStringSubmatch(text)
	return first == nil || severityOf(first[1]) != Minor
}

// verdictKey finds a verdict's keys in any quotation marks.
var verdictKey = pattern(`(?i)[{,]\s*` + quotes +
	`(issues|summary|score|pass|text|severity|file|line|quote|test|earlier)` + quotes + `\s*:\s*`)

var unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, "'", `\\`, `\`)

// SalvageIssues reads the issues of a rejection whose JSON is whole but invalid, as with a raw newline
// or an unescaped quotation mark. It goes by the keys, so it may miss or garble an issue, and what it
// returns must never lead to a pass. It returns nothing unless one of the issues blocks.
func SalvageIssues(reply string) []Issue {
	_, prose := scan(reply)
	end := strings.LastIndexByte(prose, '}')
	if end < 0 || !strings.HasSuffix(strings.TrimRight(prose[:end], " \t\r\n,"), "]") &&
		!endsWithVerdictKey(prose[:end]) {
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
		key := strings.ToLower(text[at[2]:at[3]])
		value := text[at[1]:]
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
