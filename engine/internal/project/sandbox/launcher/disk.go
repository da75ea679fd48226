package launcher

import (
	"errors"
	"strings"
	"time"
)

// ErrDiskFull is the error for a disk that filled while a command ran, whose result then says nothing of the code.
var ErrDiskFull = errors.New("the disk filled while the commands ran")

// space is the state of a disk.
type space struct {
	free, size uint64 // in bytes
	noInodes   bool
}

// diskWatch looks at a disk all through a command, because tools delete what they wrote when they fail.
type diskWatch struct {
	dir           string
	stop, stopped chan struct{}
	first, lowest uint64
	wasFull       bool
}

func watchDisk(dir string) *diskWatch {
	d := &diskWatch{dir: dir, stop: make(chan struct{}), stopped: make(chan struct{}), lowest: 1 << 62}
	d.first = d.look()
	go func() {
		defer close(d.stopped)
		for free := d.first; ; free = d.look() {
			// The next look comes before the fastest disk could fill, at four bytes in a nanosecond.
			select {
			case <-time.After(min(max(time.Duration(free/4), time.Millisecond), time.Second)):
			case <-d.stop:
				d.look()
				return
			}
		}
	}()
	return d
}

func (d *diskWatch) look() (free uint64) {
	disk, known := spaceOf(d.dir)
	if !known {
		return d.lowest
	}
	d.lowest = min(d.lowest, disk.free)
	d.wasFull = d.wasFull || disk.noInodes || disk.free < min(1<<20, disk.size/100)
	return disk.free
}

// filled ends the watch. The usual message counts only beside a disk that was seen to be filling fast, since a test
// may print it.
func (d *diskWatch) filled(output string) bool {
	close(d.stop)
	<-d.stopped
	nearlyFull := d.lowest < min(64<<20, d.first/2)
	return d.wasFull || nearlyFull && strings.Contains(strings.ToLower(output), "no space left on device")
}
