package view

import "time"

// tick is longer than the step of a file system's clock, unless that counts whole seconds.
const tick = 12 * time.Millisecond

// stamp differs after any change to a file, because no program can set the time of the last change.
// The zero stamp vouches for nothing.
type stamp struct {
	inode                   uint64
	size, modified, changed int64
}

// holds reports whether the file at path is as it was when s was taken.
func (s stamp) holds(path string) bool { return s != stamp{} && s == stampOf(path) }

// asOf returns s if every change after the given time is sure to alter it, and else the zero stamp.
func (s stamp) asOf(when time.Time) stamp {
	step := tick
	if s.changed%int64(time.Second) == 0 {
		step = 2 * time.Second
	}
	if when.Sub(time.Unix(0, s.changed)) < step {
		return stamp{}
	}
	return s
}
