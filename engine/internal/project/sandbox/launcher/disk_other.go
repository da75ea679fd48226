//go:build !linux && !darwin

package launcher

func spaceOf(string) (disk space, known bool) { return space{}, false }
