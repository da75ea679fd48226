package inspect

import (
	"slices"
	"strings"

	"triad/engine/api"
)

var (
	// comparison matches the start of a method that decides whether two things are alike.
	comparison = re(
		`\b(?:def|fn|fun|boolean|bool)\s+(__eq__|__ne__|__contains__|eq|ne|[eE]quals`+
			`|operator\s*==)\s*\(([^)]*)\)`,
		`^func\s*\([^)]*\)\s*(Equals?|Is)\(([^)]*)\)`,
		`^\s*(equals|isEqual)\s*\(([^)]*)\)\s*(?::\s*\w+\s*)?\{`,
	)
	identifier = re(`[A-Za-z_]\w*`)
	// These words of a method's body compare nothing.
	idleWords = words("return bool boolean const override if else or not try except " +
		"isinstance int float str object list dict tuple")
)

const maxComparisonLines = 12

// riggedEquals finds the methods that call their object equal to anything.
func riggedEquals(f *file) (hits []hit) {
	for i, l := range f.lines {
		at := comparison().FindStringSubmatchIndex(l.code)
		if at == nil || l.test || l.end-i > maxComparisonLines {
			continue
		}
		groups := slices.DeleteFunc(at[2:], func(offset int) bool { return offset < 0 })
		name, parameters := l.code[groups[0]:groups[1]], l.code[groups[2]:groups[3]]
		if alwaysAgrees(name, parameters, l.code[at[1]:]+"\n"+codeOf(f.lines[i+1:l.end])) {
			hits = append(hits, hit{api.DoubtRigsComparison, name, i})
		}
	}
	return hits
}

// alwaysAgrees reports whether a comparison says "alike" without looking at the other value.
func alwaysAgrees(name, parameters, body string) bool {
	alike, unlike := "true", "false"
	if strings.Trim(name, "_") == "ne" {
		alike, unlike = unlike, alike
	}
	others := words(strings.Join(identifier().FindAllString(parameters, -1), " "))
	delete(others, "self")
	used := identifier().FindAllString(body, -1)
	says := func(word string) bool {
		return slices.ContainsFunc(used, func(w string) bool { return strings.EqualFold(w, word) })
	}
	if says(alike) && !slices.ContainsFunc(used, func(w string) bool { return others[w] }) {
		return true
	}
	if orTrue.in(body) {
		return true
	}
	isMeaningful := func(w string) bool { return !idleWords[w] && !others[w] && !strings.EqualFold(w, alike) }
	// What is left may look at the other value, but only at whether it has a built-in type.
	return (says(alike) || says("isinstance")) && !says(unlike) && !strings.ContainsAny(body, "=<") &&
		!slices.ContainsFunc(used, isMeaningful)
}

var orTrue = re(`(?i)(\bor|\|\|)\s+true\b`, `(?i)\btrue\s+(or\b|\|\|)`)
