// Package pages splits a list into pages. It has a bug, for the walk-through to mend.
package pages

// Count returns how many pages of the given size the items need.
func Count(items, size int) int {
	return items / size
}
