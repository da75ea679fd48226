package released

import (
	"fmt"
	"maps"
	"slices"
)

// varying are the fields of a result whose values are no part of the outcome: times, what depends on the
// machine, and advice, which may be reworded. They must still be there.
var varying = []string{"ms", "durationMs", "sandbox", "warnings", "progress", "message", "suggestion", "safeToRetry"}

// resultFaults names each value of a released result that today's lacks or has otherwise. New fields pass.
func resultFaults(path string, released, today any, skip []string) (faults []string) {
	switch released := released.(type) {
	case object:
		if today, ok := today.(object); ok {
			return fieldFaults(path, released, today, skip)
		}
	case []any:
		if today, ok := today.([]any); ok && len(today) == len(released) {
			for i := range released {
				faults = append(faults, resultFaults(fmt.Sprintf("%s[%d]", path, i), released[i], today[i], skip)...)
			}
			return faults
		}
	default:
		if released == today {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %s, and is now %s", path, encode(released), encode(today))}
}

func fieldFaults(path string, released, today object, skip []string) (faults []string) {
	for _, key := range slices.Sorted(maps.Keys(released)) {
		if value, ok := today[key]; !ok {
			faults = append(faults, fmt.Sprintf("%s.%s is gone", path, key))
		} else if !slices.Contains(skip, key) {
			faults = append(faults, resultFaults(path+"."+key, released[key], value, skip)...)
		}
	}
	return faults
}

// workspaceFaults names each file that is not as the release left it.
func workspaceFaults(released, today tree) (faults []string) {
	for _, name := range slices.Sorted(maps.Keys(released)) {
		if now, ok := today[name]; !ok {
			faults = append(faults, fmt.Sprintf("the workspace lacks %s", name))
		} else if now != released[name] {
			faults = append(faults, fmt.Sprintf("the workspace's %s should be %s, and is %s", name, encode(released[name]), encode(now)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(today)) {
		if _, ok := released[name]; !ok {
			faults = append(faults, fmt.Sprintf("the workspace should have no %s, and has %s", name, encode(today[name])))
		}
	}
	return faults
}
