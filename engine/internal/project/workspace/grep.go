package workspace

import (
	"bytes"
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/grep"
)

// grepBatch is how many files a worker takes at once.
const grepBatch = 32

// Grep shows the lines that match a regular expression, in the file or folder where (default: everywhere),
// and only in files that match glob, if given. A glob that starts with ! leaves files out.
// Each match comes with some lines before and after it.
func (v *View) Grep(ctx context.Context, pattern, where, glob string, before, after int) (Effect, error) {
	compiled, err := grep.Compile(pattern, grep.Context{Before: before, After: after})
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
		out = append(out, "[More lines match, and later files were not searched. "+
			"For the rest, narrow the pattern, or give a path or a glob.]\n"...)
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
		return []string{dir}, cmp.Or(v.checkShown(where), err)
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

// search takes batches of files in order and stops once the answer is full, so the answer does not depend on timing.
func (w *Workspace) search(ctx context.Context, pattern *grep.Pattern, paths []string, changes overlay) []byte {
	batches := slices.Collect(slices.Chunk(paths, grepBatch))
	found := make([][]byte, len(batches))
	var total atomic.Int64
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for n := 0; n < len(batches) && total.Load() <= maxOutputBytes && ctx.Err() == nil; n++ {
		workers.Go(func() error {
			for _, path := range batches[n] {
				found[n] = w.appendMatches(found[n], pattern, path, w.searchable(path, changes))
			}
			total.Add(int64(len(found[n])))
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return slices.Concat(found...)
}

// appendMatches searches a file that matches again without its secrets, or a pattern could spell one out.
func (w *Workspace) appendMatches(out []byte, pattern *grep.Pattern, path string, data []byte) []byte {
	found := pattern.Append(out, path, data, maxOutputBytes)
	if len(found) == len(out) {
		return found
	}
	text := string(data)
	if shown := w.Secrets.Text(text); shown != text {
		return pattern.Append(out, path, []byte(shown), maxOutputBytes)
	}
	return found
}

// searchable returns a file's bytes, or nothing if it cannot be searched.
func (w *Workspace) searchable(path string, changes overlay) []byte {
	if e, changed := changes[path]; changed {
		return e.New
	}
	f, _ := w.load(path, MaxFileBytes)
	return f.data
}
