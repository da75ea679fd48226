package wording

import (
	"regexp"
	"strings"
	"sync"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *[A-Za-z]+ *\}\}`) })

// Values are what a layer template's placeholders stand for, by lower-case name.
type Values map[string]string

// Fill replaces placeholders in one pass, so one that stands in a value stays as it is. So does one
// that has no value.
func Fill(template string, values Values) string {
	return placeholder().ReplaceAllStringFunc(template, func(found string) string {
		if value, known := values[nameOf(found)]; known {
			return value
		}
		return found
	})
}

// Uses reports whether a template holds the placeholder of that lower-case name.
func Uses(template, name string) bool {
	for _, found := range placeholder().FindAllString(template, -1) {
		if nameOf(found) == name {
			return true
		}
	}
	return false
}

func nameOf(placeholder string) string { return strings.ToLower(strings.Trim(placeholder, "{ }")) }
