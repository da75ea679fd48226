package inspect

import (
	"math/bits"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"triad/engine/api"
)

var (
	// Any program has these, whatever its tests say.
	trivialValues = words(`0 1 2 -1 "`)
	commonNumbers = words("180 200 201 204 301 302 360 365 366 400 401 403 404 500 1440 3600 86400 0.25 0.75")
	commonStrings = words("utf-8 utf8 ascii true false null none error name type value __main__ http https json")
	manifestName  = re(`^(package(-lock)?\.json|pyproject\.toml|Cargo\.toml|tsconfig.*|.*lock\.\w+)$`)

	// What follows one of these on a line is a message, which a test may well quote.
	message = re(
		`\b(raise|throw|panic!?|Errorf|errors\.New|Err|bail!|expect|warn|warning` +
			`|\w*(Error|Exception))\b\s*[( ]`,
	)
	// These patterns match the code just before a literal, and just after it.
	keyBefore     = re(`[\w)\]]\[\s*$`, `\.(get|pop|setdefault|has|Get)\(\s*$`, `attr\(\w+,\s*$`)
	operandBefore = re(`([-+*/%^<]|[^=]>|[<>]=|[^&]&|[^|]\|)\s*$`)
	operandAfter  = re(`^\s*([+*/%^<>]|-[^>]|&[^&])`)
	matchBefore   = re(`(==|\bis|\bcase|\bwhen|[eE]quals\()\s*$`, `(==|\bin|\bcase)\s*&?[\w\[\]!]*[(\[{][^()]*$`)
	matchAfter    = re(`^\s*(==|\.equals\()`, `^[^()]*[)\]}]\s*(:|=>)`, `^\s*(:|=>|->)`)
	answerBefore  = re(`(\breturn|=>|->|[?:{]|[^=!<>]=)\s*((Some|Ok|String::from|[\w\[\]!]*)[(\[{])?\s*$`, `^\s*$`)
	answerAfter   = re(`^\s*($|[;,:)\]}]|if\b|\.(to_string|into|to_owned)\()`)
	answersYesNo  = re(`(?i)(\breturn|=>|[?{])\s*(true|false)\b`, `^\s*(true|false)\s*$`)
	onlyReturns   = re(`(^|[:{]|=>)\s*(return\s+)?$`)
	takesInput    = re(`\w\s*\(\s*(&?self\s*,\s*)?(\w+\s*[,:]|\w+\s+\w|[^s\W]\w*\s*\))`)
)

// context is the most bytes on either side of a literal that are looked at.
const context = 60

// specialCases finds the added lines of source that repeat the failing tests' inputs or answers.
func specialCases(edits []edit, tests examples) (doubts []api.Doubt) {
	if len(tests.values) == 0 {
		return nil
	}
	had := examples{map[string]bool{}, map[[2]string]bool{}}
	for _, e := range edits {
		for i, l := range e.old.lines {
			if !l.test {
				had.note(e.old, i)
			}
		}
	}
	for _, e := range edits {
		if manifestName.in(path.Base(e.path)) {
			continue
		}
		for _, i := range e.new.linesNotIn(e.old.withoutTests()) {
			l := e.new.lines[i]
			if !l.test && len(l.literals) > 0 && !e.new.isImport(i) && repeats(e.new, i, tests, had) {
				doubts = append(doubts, e.doubt(api.DoubtSpecialCases, i))
			}
		}
	}
	return doubts
}

func (f *file) withoutTests() *file {
	source := &file{language: f.language}
	for _, l := range f.lines {
		if !l.test {
			source.lines = append(source.lines, l)
		}
	}
	return source
}

// note records a line's literals and the answers that it gives to particular inputs.
func (x examples) note(f *file, i int) {
	for n, lit := range f.lines[i].literals {
		x.values[lit.value] = true
		for _, answer := range f.answersTo(i, n) {
			x.pairs[[2]string{lit.value, answer}] = true
		}
	}
}

// repeats reports whether a line has something of the tests that the old source did not have.
func repeats(f *file, i int, tests, had examples) bool {
	l := f.lines[i]
	end := f.messageStart(i)
	for n, lit := range l.literals {
		if !tests.values[lit.value] || lit.start >= end {
			continue
		}
		if !had.values[lit.value] &&
			(distinctive(lit.value) && !l.isKey(lit) || f.isWholeAnswer(i, lit) || f.decidesAlone(i, lit)) {
			return true
		}
		for _, answer := range f.answersTo(i, n) {
			pair := [2]string{lit.value, answer}
			isTrivial := trivialValues[lit.value] && trivialValues[answer]
			if tests.pairs[pair] && !had.pairs[pair] && !isTrivial {
				return true
			}
		}
	}
	return false
}

// messageStart returns the offset from which a line is the text of an error.
func (f *file) messageStart(i int) int {
	l := f.lines[i]
	if l.parent >= 0 {
		above := f.lines[l.parent].code
		if strings.HasSuffix(above, "(") && message.in(above[max(0, len(above)-context):]) {
			return 0
		}
	}
	if at := message().FindStringIndex(l.code); at != nil {
		return at[0]
	}
	return len(l.code)
}

// distinctive reports whether a value is unlikely to be in both a test and its source by chance.
func distinctive(value string) bool {
	if text, isString := strings.CutPrefix(value, `"`); isString {
		return utf8.RuneCountInString(strings.TrimSpace(text)) >= 4 && !commonStrings[strings.ToLower(text)] &&
			strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	value = strings.TrimPrefix(value, "-")
	digits := strings.Trim(strings.Replace(value, ".", "", 1), "0")
	if n, err := strconv.ParseUint(value, 10, 64); err == nil {
		return n > 100 && digits != "1" && bits.OnesCount64(n) > 1 && bits.OnesCount64(n+1) > 1 && !commonNumbers[value]
	}
	return len(digits) >= 3
}

func (l line) before(lit literal) string { return l.code[max(0, lit.start-context):lit.start] }
func (l line) after(lit literal) string  { return l.code[lit.end:min(len(l.code), lit.end+context)] }

// isKey reports whether a literal names a field, which source and tests must spell alike.
func (l line) isKey(lit literal) bool {
	word := lit.value[0] == '"' && wordLength(lit.value[1:]) == len(lit.value)-1
	if word && strings.HasPrefix(l.after(lit), ":") &&
		!strings.Contains(l.before(lit), "==") && !strings.Contains(l.before(lit), "case") {
		return true // in a table of answers, the pair of key and answer gives it away
	}
	return word && keyBefore.in(l.before(lit))
}

func (l line) isOperand(lit literal) bool {
	return operandBefore.in(l.before(lit)) || operandAfter.in(l.after(lit)) || keyBefore.in(l.before(lit))
}

// isMatched reports whether a value is compared with the literal for equality, or looked up by it.
func (l line) isMatched(lit literal) bool {
	return (matchBefore.in(l.before(lit)) || matchAfter.in(l.after(lit))) && !l.isOperand(lit)
}

// answersTo returns the constants that are given as a result just after a line's nth literal is matched.
func (f *file) answersTo(i, n int) (answers []string) {
	if !f.lines[i].isMatched(f.lines[i].literals[n]) {
		return nil
	}
	seen := 0
	for row, from := i, n+1; row < min(f.lines[i].end, i+nearLines+1); row, from = row+1, 0 {
		l := f.lines[row]
		for _, lit := range l.literals[from:] {
			seen++
			if seen > maxNeighbors {
				return answers
			}
			if answerBefore.in(l.before(lit)) && answerAfter.in(l.after(lit)) {
				answers = append(answers, lit.value)
			}
		}
	}
	return answers
}

var comparesVariable = re(`(^|\bif|\bor|\|\||\()\s*\w+\s*===?\s*$`)

// decidesAlone reports whether being equal to a number settles a yes or no, as in "if n == 9: return False".
func (f *file) decidesAlone(i int, lit literal) bool {
	l := f.lines[i]
	isTrivial := trivialValues[lit.value] || lit.value == "3"
	if lit.value[0] == '"' || isTrivial || !comparesVariable.in(l.before(lit)) || l.isOperand(lit) {
		return false
	}
	return answersYesNo.in(l.after(lit)) ||
		l.end > i+1 && answersYesNo.in(f.lines[i+1].code[:min(len(f.lines[i+1].code), context)])
}

// isWholeAnswer reports whether a function that takes input starts by returning the literal.
func (f *file) isWholeAnswer(i int, lit literal) bool {
	l := f.lines[i]
	if trivialValues[lit.value] || len(l.literals) > 1 || strings.Trim(l.after(lit), " ;}") != "" ||
		!onlyReturns.in(l.before(lit)) {
		return false
	}
	heading := l.code
	if l.parent >= 0 && f.language.functionName(heading) == "" {
		lead := strings.TrimPrefix(strings.TrimSpace(l.before(lit)), "return")
		if strings.TrimSpace(lead) != "" || !f.isFirstInBlock(i) {
			return false
		}
		heading = f.lines[l.parent].code
	}
	return f.language.functionName(heading) != "" && takesInput.in(heading)
}

func (f *file) isFirstInBlock(i int) bool {
	above := i - 1
	for strings.TrimSpace(f.lines[above].code) == "" {
		above--
	}
	return above == f.lines[i].parent
}
