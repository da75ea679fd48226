package handoff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// maxVerdicts bounds the work of comparing a reply's verdicts with the prompt.
const maxVerdicts = 16

// ReadVerdict finds the verdict in a checker's reply. shown is what the checker was given to read:
// a pass from there, amid other words, is a quotation and not the checker's own. A reply with no
// verdict, or with verdicts that contradict each other, is Inconclusive.
func ReadVerdict(reply string, shown ...string) Verdict {
	objects, prose := scan(reply)
	if standsAlone(objects, prose) {
		shown = nil // a terse verdict reads like any other, such as the example in a user's own prompt
	}
	passes, fails, echoed := statedVerdicts(objects, shown)
	first, last := edgeWords(prose)
	saysFail := first == Fail || last == Fail
	saysPass := first == Pass || last == Pass
	dissent := saysFail || opensWithNo().MatchString(prose) || statesRejection(prose) ||
		holdsBrokenVerdict(prose) || slices.ContainsFunc(objects, dissents) ||
		slices.ContainsFunc(passes, isBare) && Rejects(prose)
	switch {
	case len(passes)+len(fails)+echoed > maxVerdicts:
		return unusable("the reply holds too many verdicts")
	case len(passes) > 0 && (len(fails) > 0 || dissent):
		return unusable("the reply holds verdicts that contradict each other")
	case len(fails) > 0:
		return joined(fails)
	case len(passes) > 0:
		return joined(passes)
	case saysPass && dissent:
		return unusable("the reply holds verdicts that contradict each other")
	case saysFail:
		return Verdict{Outcome: Fail, Issues: proseIssues(prose)}
	case echoed > 0 || saysPass && slices.ContainsFunc(shown, hasPassLine):
		return unusable("the reply only repeats a verdict that stands in the prompt")
	case saysPass:
		return Verdict{Outcome: Pass}
	}
	return unusable("the reply holds no verdict")
}

// standsAlone reports whether a reply is one object, perhaps fenced, or one word, and nothing else.
func standsAlone(objects []json.RawMessage, prose string) bool {
	if len(objects) == 0 {
		return lineWord(prose) != ""
	}
	return len(objects) == 1 && strings.TrimPrefix(skeleton(prose), "json") == ""
}

// isBare reports whether a verdict says nothing but its outcome, as one does that only shows the form.
func isBare(v Verdict) bool { return v.Score == nil && v.Summary == "" && len(v.Issues) == 0 }

func unusable(reason string) Verdict { return Verdict{Outcome: Inconclusive, Reason: reason} }

// dissents reports whether an object that is no verdict still speaks against a pass beside it.
func dissents(object json.RawMessage) bool {
	fields := fieldsOf(object)
	if strings.EqualFold(fields.text("pass"), "true") {
		// Its issues are weighed with it, and may quote anything.
		return statesFailure().MatchString("verdict: " + fields.text("verdict", "outcome", "decision"))
	}
	return statesFailure().Match(object) || len(verdictOf(Pass, fields).Blocking()) > 0
}

// statedVerdicts sorts the objects that are verdicts by what they say, and counts the echoed passes.
func statedVerdicts(objects []json.RawMessage, shown []string) (passes, fails []Verdict, echoed int) {
	prompt := sync.OnceValue(func() string { return skeleton(strings.Join(shown, "")) })
	for _, object := range objects {
		fields := fieldsOf(object)
		for _, stated := range fields["pass"] {
			switch word := strings.ToLower(scalar(stated)); {
			case len(passes)+len(fails)+echoed > maxVerdicts:
				return passes, fails, echoed
			case word == "false":
				fails = append(fails, verdictOf(Fail, fields))
			case word != "true":
			case strings.Contains(prompt(), skeleton(string(object))):
				echoed++
			default:
				passes = append(passes, verdictOf(Pass, fields))
			}
		}
	}
	return passes, fails, echoed
}

func verdictOf(stated Outcome, fields fields) Verdict {
	verdict := Verdict{Outcome: stated, Score: scoreOf(fields.text("score")),
		Summary: clipped(fields.text("summary", "reason"))}
	for _, issues := range slices.Concat(fields["issues"], fields["findings"], fields["problems"]) {
		verdict.Issues = append(verdict.Issues, issuesOf(issues, stated)...)
	}
	verdict.Issues = append(verdict.Issues, blockersBeside(fields)...)
	if stated == Fail && len(verdict.Issues) == 0 && verdict.Summary != "" {
		verdict.Issues = []Issue{{Text: verdict.Summary, Severity: Major}}
	}
	return verdict
}

// joined makes one verdict of those that agree. A pass that lists a blocking issue is a fail.
func joined(verdicts []Verdict) Verdict {
	whole := Verdict{Outcome: verdicts[0].Outcome}
	var issues []Issue
	for _, verdict := range verdicts {
		whole.Score = cmp.Or(verdict.Score, whole.Score)
		whole.Summary = cmp.Or(verdict.Summary, whole.Summary)
		issues = append(issues, verdict.Issues...)
	}
	whole.Issues = gravest(issues)
	if len(whole.Blocking()) > 0 {
		whole.Outcome = Fail
	}
	return whole
}

// scoreOf reads 8, "8" and "8/10". A number off the scale says nothing.
func scoreOf(text string) *float64 {
	score, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "/10")), 64)
	if err == nil && score >= 0 && score <= 10 {
		return &score
	}
	return nil
}

// edgeWords returns what the first and the last line say, where they are only PASS or FAIL.
func edgeWords(prose string) (first, last Outcome) {
	prose = strings.TrimSpace(prose)
	head, _, _ := strings.Cut(prose, "\n")
	return lineWord(head), lineWord(prose[strings.LastIndexByte(prose, '\n')+1:])
}

func lineWord(line string) Outcome {
	word := strings.Trim(line, " \t\r\n\uFEFF*_#`.!。")
	for _, outcome := range [...]Outcome{Pass, Fail} {
		if strings.EqualFold(word, string(outcome)) {
			return outcome
		}
	}
	return ""
}

func hasPassLine(text string) bool {
	for line := range strings.Lines(text) {
		if lineWord(strings.TrimPrefix(line, "+")) == Pass {
			return true
		}
	}
	return false
}

// proseIssues makes an issue of whatever a FAIL line came with, so that a rework has something to go on.
func proseIssues(prose string) []Issue {
	var rest strings.Builder
	for line := range strings.Lines(prose) {
		if lineWord(line) == "" {
			rest.WriteString(line)
		}
	}
	if text := strings.TrimSpace(rest.String()); text != "" {
		return []Issue{{Text: clipped(text), Severity: Major}}
	}
	return nil
}

// skeleton makes two copies of a text equal, however each was spaced, escaped or marked in a diff.
func skeleton(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '{' || r == '}' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
