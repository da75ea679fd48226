package proof

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/text/clip"
)

const (
	maxNameBytes = 200
	maxListed    = 10
)

// isNamedIn reports whether a task speaks of a test. A title that is one ordinary word, such as "adds",
// must stand in quotation marks.
func isNamedIn(task string, test testreport.Test) bool {
	name := bareName(test)
	if !strings.Contains(task, name) {
		return false
	}
	if test.Name != name && strings.Contains(task, test.Name) {
		return true
	}
	edge := `[^A-Za-z0-9_]`
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLower(r) }) {
		edge = "[`'\"“”]"
	}
	// The pattern fails to compile only for a name that is not UTF-8, and no task holds that.
	named, _ := regexp.MatchString(edge+regexp.QuoteMeta(name)+edge, " "+task+" ")
	return named
}

// bareName is a test's name as its source spells it, without its file, class or suite.
func bareName(test testreport.Test) string {
	name := functionOf(test)
	for _, separator := range []string{"::", " > ", "#", "."} {
		if i := strings.LastIndex(name, separator); i >= 0 && i+len(separator) < len(name) {
			name = name[i+len(separator):]
		}
	}
	return name
}

// NamesOf lists tests for a reader, with a count in place of the rest of a long list.
func NamesOf(tests []testreport.Test) string { return listOf(namesOf(tests), maxListed) }

func namesOf(tests []testreport.Test) []string {
	names := make([]string, len(tests))
	for i, test := range tests {
		names[i] = test.Name
	}
	return names
}

func listOf(names []string, most int) string {
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, clip.Middle(name, maxNameBytes))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
