package handoff

import (
	"slices"
	"strings"
)

// ReadChoice finds which of the options a reply picks, and why. The index is -1 for a reply that
// picks none of them, or more than one.
func ReadChoice(reply string, options []string) (index int, reason string) {
	objects, prose := scan(reply)
	index = optionNamed(prose, options)
	for _, object := range objects {
		fields := fieldsOf(object)
		named := fields.text("choice", "model")
		if named == "" {
			continue
		}
		picked := optionNamed(named, options)
		if picked < 0 || index >= 0 && picked != index {
			return -1, ""
		}
		index, reason = picked, clipped(fields.text("reason"))
	}
	return index, reason
}

func optionNamed(name string, options []string) int {
	name = strings.Trim(name, " \t\r\n\"'`*.")
	if exact := slices.Index(options, name); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, name) })
}
