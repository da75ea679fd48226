package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"triad/internal/atomicfile"
)

const byteOrderMark = "\ufeff"

// settingsFile is a host's file, with the marks of how it was saved taken off its text.
type settingsFile struct {
	path, raw, text string
	mode            fs.FileMode
	marked, crlf    bool
}

// readSettings takes a missing file for an empty one.
func readSettings(path string) (settingsFile, error) {
	file := settingsFile{path: path, mode: 0o600}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	file.raw, file.mode = string(data), info.Mode().Perm()
	if !utf8.Valid(data) || strings.ContainsRune(file.raw, 0) {
		return file, errors.New("the file is not UTF-8, so it was left alone; save it as UTF-8 and run this again")
	}
	file.text, file.marked = strings.CutPrefix(file.raw, byteOrderMark)
	// Mixed line ends stay as they are.
	if lines := strings.Count(file.text, "\n"); lines > 0 && lines == strings.Count(file.text, "\r\n") {
		file.text, file.crlf = strings.ReplaceAll(file.text, "\r\n", "\n"), true
	}
	return file, nil
}

// backUp precedes every change, so it refuses a read-only file. It never replaces an earlier
// backup, and makes none of an empty file.
func (f settingsFile) backUp() (path string, err error) {
	if f.mode&0o200 == 0 {
		return "", errors.New("the file is read-only, so it was left alone; make it writable, or add the settings where it is generated")
	}
	if f.raw == "" {
		return "", nil
	}
	for n := 1; ; n++ {
		path = fmt.Sprintf("%s.triad-%d.bak", f.path, n)
		backup, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			_, err = backup.WriteString(f.raw)
			err = errors.Join(err, backup.Sync(), backup.Close())
		}
		if err != nil {
			return "", fmt.Errorf("cannot make a backup, so the file was left alone: %w", err)
		}
		return path, nil
	}
}

// write replaces the file in one step, saved as it was.
func (f settingsFile) write(text string) error {
	if f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if f.marked {
		text = byteOrderMark + text
	}
	return atomicfile.Write(f.path, []byte(text), f.mode)
}

// endLine makes sure that what is appended starts on a line of its own.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
