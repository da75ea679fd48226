//go:build unix

package view

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Mine reports whether this user owns the file.
func Mine(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return stamp{}
	}
	return stamp{inode: st.Ino, size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano()}
}

// isOpaque reports whether a folder in an overlay's upper layer hides the real one, which was deleted.
func isOpaque(path string) bool {
	mark := make([]byte, 1)
	_, err := unix.Lgetxattr(path, "user.overlay.opaque", mark)
	return err == nil && mark[0] == 'y'
}

// tick is longer than the step of a file system's clock, unless that counts whole seconds.
const tick = 12 * time.Millisecond

func makeLink(_, target, to string) error { return os.Symlink(target, to) }

// shortTemp returns /tmp if it is on the same disk as the user's temporary folder, and else that folder.
func shortTemp() string {
	var chosen, usual unix.Stat_t
	err := errors.Join(unix.Stat(os.TempDir(), &chosen), unix.Stat("/tmp", &usual), unix.Access("/tmp", unix.W_OK))
	if err != nil || chosen.Dev != usual.Dev {
		return os.TempDir()
	}
	return "/tmp"
}

func removeIn(root *os.Root, name string) error { return root.Remove(name) }

// removeAll also removes folders that their owner may not write, as overlays and Go's module cache leave them.
func removeAll(path string) error {
	if err := os.RemoveAll(path); err == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
