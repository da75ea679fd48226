//go:build !darwin

package view

import "io/fs"

// cloneFile leaves the sharing of blocks to io.Copy, which asks Linux for it.
func cloneFile(from, to string, mode fs.FileMode) error { return copyFile(from, to, mode) }
