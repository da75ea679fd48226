package view

import "io/fs"

// Mine is always true, since Windows gives each user a temporary folder of their own.
func Mine(fs.FileInfo) bool { return true }
