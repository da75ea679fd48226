package view

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tick is longer than the step of Windows' clock.
const tick = 20 * time.Millisecond

// Mine is always true, since Windows gives each user a temporary folder of their own.
func Mine(fs.FileInfo) bool { return true }

func isOpaque(string) bool { return false }

func shortTemp() string { return os.TempDir() }

// open follows no link, and keeps no other program from the file.
func open(path string, access uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	return windows.CreateFile(name, access, shared, nil, windows.OPEN_EXISTING, flags, 0)
}

// stampOf uses NTFS's time of the last change, which putting the time of modification back moves too. FAT has none.
func stampOf(path string) stamp {
	file, err := open(path, windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return stamp{}
	}
	defer windows.CloseHandle(file)
	var info windows.ByHandleFileInformation
	var times struct { // FILE_BASIC_INFO
		_                [2]int64
		written, changed windows.Filetime
		_                int64
	}
	err = errors.Join(
		windows.GetFileInformationByHandle(file, &info),
		windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo,
			(*byte)(unsafe.Pointer(&times)), uint32(unsafe.Sizeof(times))))
	if err != nil || times.changed == (windows.Filetime{}) {
		return stamp{}
	}
	return stamp{
		inode:    uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		size:     int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		modified: times.written.Nanoseconds(), changed: times.changed.Nanoseconds(),
	}
}

// makeLink needs no privilege, as a symbolic link would: a folder gets a junction, and a file may get a copy.
func makeLink(original, target, to string) error {
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if err := os.Symlink(target, to); err != nil {
			return copyFile(original, to, info.Mode().Perm())
		}
		return nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(to), target)
	}
	if err := os.Mkdir(to, 0o755); err != nil {
		return err
	}
	folder, err := open(to, windows.GENERIC_WRITE)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(folder)
	// A mount point's record holds the place and length of two names, each ended by a zero. The second stays empty.
	name := windows.StringToUTF16(`\??\` + target)
	size := uint16(2 * len(name))
	record := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	record, _ = binary.Append(record, binary.LittleEndian,
		slices.Concat([]uint16{8 + size + 2, 0, 0, size - 2, size, 0}, name, []uint16{0}))
	var returned uint32
	return windows.DeviceIoControl(folder, windows.FSCTL_SET_REPARSE_POINT,
		&record[0], uint32(len(record)), nil, 0, &returned, nil)
}

// removeIn goes by path, because os.Root deletes through a call that Wine lacks. That gives up nothing here, where
// commands are not confined.
func removeIn(root *os.Root, name string) error { return os.Remove(filepath.Join(root.Name(), name)) }

// removeAll empties each folder itself for the same reason, or a kept copy could not be brought up to date.
// It does not enter a link or a junction.
func removeAll(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			_ = removeAll(filepath.Join(path, entry.Name())) // What is left fails below.
		}
	}
	return os.RemoveAll(path)
}
