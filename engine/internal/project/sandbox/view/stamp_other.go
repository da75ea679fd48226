//go:build !linux && !darwin

package view

// stampOf vouches for no file here, since an edit can put back every time that the system keeps.
func stampOf(string) stamp { return stamp{} }

func isOpaque(string) bool { return false }
