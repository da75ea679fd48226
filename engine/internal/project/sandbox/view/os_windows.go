package view

import "io/fs"

// Mine is always true, since Windows gives each user a temporary folder of their own.
func Mine(fs.FileInfo) bool { return true }

// stampOf vouches for no file here, since an edit can put back every time that the system keeps.
func stampOf(string) stamp { return stamp{} }

func isOpaque(string) bool { return false }
