//go:build unix && !(linux && (amd64 || arm64))

package launcher

import (
	"runtime"
)

// Confining lists this system's back ends.
func Confining() []Backend {
	if runtime.GOOS == "darwin" {
		return []Backend{Seatbelt{}}
	}
	return nil
}

// Nothing can be done for orphans here: macOS hands a process that left its group to launchd.
func adoptOrphans() error { return nil }
func endOrphans()         {}
