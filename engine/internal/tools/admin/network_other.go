//go:build !linux && !darwin && !windows

package admin

// onNetwork cannot tell on this system.
func onNetwork(string) bool { return false }
