package workspace

import (
	"bytes"
	"context"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/grep"
)

// grepBatch is how many files a worker takes at once. Neighbours share a folder, which it then opens once.
const grepBatch = 32

// Grep shows the lines that match a regular expression, in the file or folder where (default: everywhere),
// and only in files that match glob, if given. A glob that starts with ! leaves files out.
func (v *View) Grep(ctx context.Context, pattern, where, glob string) (Effect, error) {
	compiled, err := grep.Compile(pattern)
	if err != nil {
		return Effect{}, fault.New(fault.Argument, "%w", err)
	}
	changes := v.snapshot()
	paths, err := v.grepFiles(ctx, strings.TrimSpace(where), strings.TrimSpace(glob), changes)
	if err != nil {
		return Effect{}, err
	}
	out := v.w.search(ctx, compiled, paths, changes)
	switch {
	case ctx.Err() != nil:
		return Effect{}, ctx.Err()
	case len(out) == 0:
		out = []byte("No line matches. Try a shorter pattern, or (?i) for any letter case. " +
			"Ignored, secret and binary files, and those past 8 MiB, are not searched.")
	case len(out) > maxOutputBytes:
		out = out[:bytes.LastIndexByte(out[:maxOutputBytes], '\n')+1]
		out = append(out, "[More lines match. For the rest, narrow the pattern, or give a path or a glob.]\n"...)
	}
	return Effect{Text: string(out)}, nil
}

func (v *View) grepFiles(ctx context.Context, where, glob string, changes overlay) ([]string, error) {
	if where == "" {
		where = "."
	}
	dir, err := v.w.locate(where)
	if err != nil {
		return nil, err
	}
	info, err := v.w.files.Lstat(dir)
	isNewFolder := slices.ContainsFunc(v.Changeset(), func(e Entry) bool { return strings.HasPrefix(e.Path, dir+"/") })
	if !isNewFolder && (err != nil || !info.IsDir()) {
		_, err := v.Text(where) // a file that was asked for by name is refused by name
		return []string{dir}, err
	}
	if glob == "" {
		return v.list(ctx, dir, changes, func(string) bool { return true })
	}
	glob, exclude := strings.CutPrefix(glob, "!")
	matches, err := v.w.globMatcher(glob)
	if err != nil {
		return nil, err
	}
	return v.list(ctx, dir, changes, func(path string) bool {
		return (matches(path) || dir != "." && matches(strings.TrimPrefix(path, dir+"/"))) != exclude
	})
}

// search hands out batches in order and stops once the answer is full, so the answer does not depend on timing.
func (w *Workspace) search(ctx context.Context, pattern *grep.Pattern, paths []string, changes overlay) []byte {
	batches := slices.Collect(slices.Chunk(paths, grepBatch))
	found := make([][]byte, len(batches))
	var next, total atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(batches)) {
		workers.Go(func() {
			files, searcher := fileScanner{w: w, changes: changes}, pattern.Searcher()
			defer files.leaveFolder()
			for total.Load() <= maxOutputBytes {
				n := int(next.Add(1)) - 1
				if n >= len(batches) {
					return
				}
				for _, path := range batches[n] {
					if ctx.Err() == nil {
						found[n] = searcher.Append(found[n], path, files.read(path), maxOutputBytes)
					}
				}
				total.Add(int64(len(found[n])))
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// fileScanner reads one file after another into the same buffer.
type fileScanner struct {
	w       *Workspace
	changes overlay
	dir     string
	folder  *os.Root
	buffer  []byte
}

// read returns nothing for a file that cannot be searched. The bytes last until the next call.
func (s *fileScanner) read(name string) []byte {
	if e, changed := s.changes[name]; changed {
		return e.New
	}
	if dir := path.Dir(name); dir != s.dir {
		s.leaveFolder()
		s.dir = dir
		s.folder, _ = s.w.files.OpenRoot(dir) // nil if it has gone
	}
	if s.folder == nil {
		return nil
	}
	f, err := s.folder.OpenFile(path.Base(name), readFlags, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileBytes {
		return nil
	}
	s.buffer = slices.Grow(s.buffer[:0], int(info.Size()))[:info.Size()]
	n, _ := io.ReadFull(f, s.buffer) // a file that shrank is searched as far as it goes
	return s.buffer[:n]
}

func (s *fileScanner) leaveFolder() {
	if s.folder != nil {
		_ = s.folder.Close()
	}
}
