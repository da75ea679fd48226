//go:build unix && !(linux && (amd64 || arm64))

package launcher

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"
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

func (*Job) survey()                     {}
func (*Job) lendLimit() (restore func()) { return func() {} }

const usageInterval = time.Second

// usage asks ps, since the calls that tell a process's memory need cgo.
func (t tree) usage(Limits) (used usage) {
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output() // wait may have reaped it
	var total int
	for line := range strings.Lines(string(table)) {
		var group, kb int
		if _, err := fmt.Sscan(line, &group, &kb); err == nil && group == t.pid {
			used.processes++
			total += kb
		}
	}
	used.memoryMB = total >> 10
	return used
}
