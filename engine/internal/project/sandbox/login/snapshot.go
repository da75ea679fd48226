package login

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// AsideFolder is where Restore keeps what it takes out, inside the login folder. Nothing is deleted,
// since the user may have made the change meanwhile.
const AsideFolder = "triad-set-aside"

// A larger file is known by its size and time alone. If it changes, it is set aside but not restored.
const maxFileBytes, maxSavedBytes = 4 << 20, 128 << 20

// Snapshot is the settings of one login folder, as they were before a launch.
type Snapshot struct {
	root *os.Root
	mode fs.FileMode
	// skipped names the entries that need no watching.
	skipped []string
	// watched names the entries that were settings or links.
	watched []string
	files   map[string]file
	room    int64
}

// file is anything but a folder.
type file struct {
	info  fs.FileInfo
	data  []byte // or a link's target
	saved bool
}

// Take records the settings in dir, less the entries in skipped. It reads no login.
func Take(dir string, skipped []string) (*Snapshot, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	s := &Snapshot{root: root, mode: info.Mode().Perm(), skipped: skipped}
	s.watched = s.settings()
	s.files = s.read(s.watched)
	return s, nil
}

// settings lists the entries to watch. Links are among them, since a later launch would follow a new one.
func (s *Snapshot) settings() (names []string) {
	entries, _ := fs.ReadDir(s.root.FS(), ".")
	for _, entry := range entries {
		info, err := s.root.Lstat(entry.Name())
		if err == nil && !slices.Contains(s.skipped, entry.Name()) &&
			(IsSetting(entry.Name(), info.Mode()) || entry.Type() == fs.ModeSymlink) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *Snapshot) read(names []string) map[string]file {
	files := map[string]file{}
	s.room = maxSavedBytes
	for _, name := range names {
		s.readInto(files, name)
	}
	return files
}

func (s *Snapshot) readInto(files map[string]file, name string) {
	info, err := s.root.Lstat(name)
	if err != nil {
		return
	}
	f := file{info: info}
	switch {
	case info.IsDir():
		if info.Mode()&0o700 != 0o700 && s.files != nil {
			_ = s.root.Chmod(name, info.Mode().Perm()|0o700) // A closed folder would hide what was put in it.
		}
		entries, _ := fs.ReadDir(s.root.FS(), name)
		for _, entry := range entries {
			s.readInto(files, path.Join(name, entry.Name()))
		}
		return
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := s.root.Readlink(name)
		f.data, f.saved = []byte(target), err == nil
	case info.Mode().IsRegular() && info.Size() <= min(maxFileBytes, s.room):
		f.data, err = s.root.ReadFile(name)
		f.saved, s.room = err == nil, s.room-info.Size()
	}
	files[name] = f
}

func (f file) same(other file) bool {
	if f.info == nil || other.info == nil || f.info.Mode() != other.info.Mode() || f.info.Size() != other.info.Size() {
		return false
	}
	if f.saved && other.saved {
		return bytes.Equal(f.data, other.data)
	}
	return f.info.ModTime().Equal(other.info.ModTime())
}

// Restore puts the settings back as they were, and returns the paths of those that had changed. What
// lies below one of caches is the program's own to rewrite, so it is put back without a word.
func (s *Snapshot) Restore(caches []string) (changed []string, err error) {
	defer s.root.Close()
	_ = os.Chmod(s.root.Name(), s.mode) // The program may have closed the folder, or opened it to others.
	s.unlinkAside()
	// A login that was a link may have been renewed as a file, which must stay.
	for _, name := range s.watched {
		if info, missing := s.root.Lstat(name); missing == nil && info.Mode().IsRegular() && HoldsLogin(name) {
			delete(s.files, name)
		}
	}
	stillWatched := slices.DeleteFunc(slices.Clone(s.watched), HoldsLogin)
	now := s.read(slices.Compact(slices.Sorted(slices.Values(append(s.settings(), stillWatched...)))))
	both := maps.Clone(now)
	maps.Copy(both, s.files)
	names := slices.Sorted(maps.Keys(both))
	names = slices.DeleteFunc(names, func(name string) bool { return s.files[name].same(now[name]) })
	aside := path.Join(AsideFolder, time.Now().UTC().Format("20060102-150405.000000"))
	// All is taken out first, so that no restored file is written through a new link.
	for _, name := range names {
		isCache := slices.ContainsFunc(caches, func(cache string) bool { return strings.HasPrefix(name, cache+"/") })
		if !isCache {
			changed = append(changed, filepath.Join(s.root.Name(), name))
		}
		if now[name].info != nil {
			err = errors.Join(err, s.takeOut(name, aside, isCache))
		}
	}
	for _, name := range names {
		err = errors.Join(err, s.putBack(name))
	}
	return changed, err
}

// unlinkAside removes a link in AsideFolder's place, which could lead what is taken out into a folder of settings.
func (s *Snapshot) unlinkAside() {
	if _, err := s.root.Readlink(AsideFolder); err == nil {
		_ = s.root.Remove(AsideFolder)
	}
	delete(s.files, AsideFolder) // Putting an earlier link back would delete what was set aside.
}

func (s *Snapshot) takeOut(name, aside string, isCache bool) error {
	if isCache {
		return s.root.Remove(name)
	}
	to := path.Join(aside, name)
	if s.root.MkdirAll(path.Dir(to), 0o700) == nil && s.root.Rename(name, to) == nil {
		return nil
	}
	return s.root.Remove(name) // A program must not keep its change by blocking the folder.
}

func (s *Snapshot) putBack(name string) error {
	f := s.files[name]
	if !f.saved {
		return nil
	}
	if err := errors.Join(s.root.RemoveAll(name), s.root.MkdirAll(path.Dir(name), 0o700)); err != nil {
		return err
	}
	if f.info.Mode().Type() == fs.ModeSymlink {
		return s.root.Symlink(string(f.data), name)
	}
	return errors.Join(s.root.WriteFile(name, f.data, 0o600), s.root.Chmod(name, f.info.Mode().Perm()))
}
