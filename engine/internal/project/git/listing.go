package git

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Modes as git writes them, and one of our own for an index entry in conflict.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
	modeUnmerged   = "unmerged"
)

// version is one side of a file. With no id its bytes are in the work tree; with no mode there is no file.
type version struct {
	mode, id string
}

type listing map[string]version

func (v version) isFile() bool { return v.mode == modeFile || v.mode == modeExecutable }

// tree lists a commit. Without one, the listing is empty.
func (r repo) tree(ctx context.Context, commit string) (listing, error) {
	if commit == "" {
		return listing{}, nil
	}
	out, err := r.output(ctx, "", "ls-tree", "-r", "-z", commit)
	files := make(listing, strings.Count(out, "\x00"))
	for row := range strings.SplitSeq(out, "\x00") {
		facts, path, _ := strings.Cut(row, "\t")
		if f := strings.Fields(facts); len(f) == 3 {
			files[path] = version{f[0], f[2]}
		}
	}
	return files, err
}

const (
	flagAssumeUnchanged = 1 << 15
	flagIntentToAdd     = 1 << 29
	flagSkipWorktree    = 1 << 30
)

type indexEntry struct {
	version
	path     string
	size     int64
	modified time.Time
	flags    int64
}

// index reads the index with the file facts that it caches: five indented lines after each entry.
func (r repo) index(ctx context.Context) ([]indexEntry, error) {
	out, err := r.output(ctx, "", "ls-files", "-z", "--stage", "--debug")
	var entries []indexEntry
	for out != "" {
		var row, line string
		row, out, _ = strings.Cut(out, "\x00")
		facts, path, _ := strings.Cut(row, "\t")
		mode, rest, _ := strings.Cut(facts, " ")
		id, stage, _ := strings.Cut(rest, " ")
		e := indexEntry{version: version{mode, id}, path: path}
		if stage != "0" {
			e.version = version{mode: modeUnmerged}
		}
		for strings.HasPrefix(out, "  ") {
			line, out, _ = strings.Cut(out, "\n")
			e.note(line)
		}
		entries = append(entries, e)
	}
	return entries, err
}

// note takes in one line of cached facts. One that it cannot read only makes the file look changed, so that
// its bytes decide.
func (e *indexEntry) note(line string) {
	number := func(text string, base int) int64 {
		n, _ := strconv.ParseInt(text, base, 64)
		return n
	}
	if stamp, ok := strings.CutPrefix(line, "  mtime: "); ok {
		seconds, nanos, _ := strings.Cut(stamp, ":")
		e.modified = time.Unix(number(seconds, 10), number(nanos, 10))
	} else if rest, ok := strings.CutPrefix(line, "  size: "); ok {
		size, flags, _ := strings.Cut(rest, "\tflags: ")
		e.size, e.flags = number(size, 10), number(flags, 16)
	}
}

func (r repo) staged(ctx context.Context) (listing, error) {
	entries, err := r.index(ctx)
	files := listing{}
	for _, e := range entries {
		if e.flags&flagIntentToAdd == 0 {
			files[e.path] = e.version
		}
	}
	return files, err
}

// working lists the work tree. A file that still matches the index's cached facts takes the index's id,
// so it is never read, and whatever filters made of it at checkout is no change.
// trustFlags takes git's word for the files that the user told it not to look at.
func (r repo) working(ctx context.Context, trustFlags bool) (listing, error) {
	var untracked string
	var group errgroup.Group
	group.Go(func() (err error) {
		untracked, err = r.output(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
		return err
	})
	disk := workTree{r.root, r.indexTime(ctx), r.setting(ctx, "core.filemode") != "false", trustFlags,
		map[string]bool{}}
	entries, err := r.index(ctx)
	files := make(listing, len(entries))
	add := func(e indexEntry) {
		if v := disk.version(e); v.mode != "" {
			files[strings.TrimSuffix(e.path, "/")] = v
		}
	}
	for _, e := range entries {
		add(e)
	}
	err = cmp.Or(group.Wait(), err)
	for path := range strings.FieldsFuncSeq(untracked, func(r rune) bool { return r == 0 }) {
		add(indexEntry{path: path})
	}
	return files, cmp.Or(err, ctx.Err())
}

// indexTime is when the index was written. A file as new as that may have changed again unnoticed.
func (r repo) indexTime(ctx context.Context) time.Time {
	dir, _ := r.output(ctx, "", "rev-parse", "--absolute-git-dir")
	info, err := os.Stat(filepath.Join(strings.TrimSuffix(dir, "\n"), "index"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

type workTree struct {
	root       string
	indexTime  time.Time
	hasModes   bool
	trustFlags bool
	folders    map[string]bool
}

func (t workTree) version(e indexEntry) version {
	if t.trustFlags && e.flags&(flagAssumeUnchanged|flagSkipWorktree) != 0 {
		return e.version
	}
	if strings.HasSuffix(e.path, "/") { // an untracked repository
		return version{mode: modeSubmodule}
	}
	info, err := os.Lstat(filepath.Join(t.root, e.path))
	if err != nil && e.flags&flagSkipWorktree != 0 {
		return e.version // a sparse checkout left it out
	}
	if err != nil || !t.isRealFolder(filepath.Dir(e.path)) {
		return version{}
	}
	v := version{mode: t.mode(e.mode, info)}
	untouched := info.Size() == e.size && info.ModTime().Equal(e.modified) && e.modified.Before(t.indexTime)
	if v.mode == modeSubmodule || untouched && e.flags&flagIntentToAdd == 0 {
		v.id = e.id
	}
	return v
}

// isRealFolder is false for a link that took a tracked folder's place: what lies behind it is not the project's file.
func (t workTree) isRealFolder(dir string) bool {
	isFolder, known := t.folders[dir]
	if !known && dir != "." {
		info, err := os.Lstat(filepath.Join(t.root, dir))
		isFolder = err == nil && info.IsDir() && t.isRealFolder(filepath.Dir(dir))
		t.folders[dir] = isFolder
	}
	return isFolder || dir == "."
}

func (t workTree) mode(tracked string, info fs.FileInfo) string {
	switch {
	case info.IsDir() && tracked == modeSubmodule:
		return modeSubmodule
	case info.Mode()&fs.ModeSymlink != 0:
		return modeLink
	case !info.Mode().IsRegular():
		return ""
	case !t.hasModes && (tracked == modeExecutable || tracked == modeLink):
		return tracked
	case t.hasModes && info.Mode()&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}
