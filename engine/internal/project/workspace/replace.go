package workspace

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/splice"
)

// maxReplacedBytes bounds the files of one Replace together, since all of them are held in memory.
const maxReplacedBytes = 64 << 20

// Replace puts replacement for each literal old, in every file that the view may change. where and glob
// narrow the files as they do for Grep. On an error no file is changed.
func (v *View) Replace(ctx context.Context, old, replacement, where, glob string) (Effect, error) {
	if old == "" || old == replacement {
		return Effect{}, fault.New(fault.Argument, "nothing was replaced: `old` must not be empty, "+
			"nor the same as `new`")
	}
	old = v.w.Secrets.Text(old)
	paths, err := v.filesHolding(ctx, old, strings.TrimSpace(where), strings.TrimSpace(glob))
	if err != nil {
		return Effect{}, err
	}
	all := Effect{Seen: map[string]string{}}
	var changed, left []string
	size := 0
	for _, path := range paths {
		text, unreadable := v.Text(path)
		if _, refused := v.writable(path); refused != nil || unreadable != nil {
			left = append(left, path)
			continue
		}
		text = v.w.Secrets.Text(text)
		count := splice.Count(text, old)
		size += len(text) + count*len(replacement)
		if size > maxReplacedBytes || len(changed) == MaxFiles {
			return Effect{}, fault.New(fault.Limit, "nothing was replaced: that is past the limit of %d files or %d "+
				"MiB; narrow it with glob", MaxFiles, maxReplacedBytes>>20)
		}
		effect, err := v.Write(path, splice.ReplaceAll(text, old, replacement))
		if err != nil {
			return Effect{}, fmt.Errorf("nothing was replaced: %w", err)
		}
		maps.Copy(all.Seen, effect.Seen)
		if effect.Entry != nil {
			all.Entries = append(all.Entries, *effect.Entry)
			changed = append(changed, fmt.Sprintf("%s (%d)", path, count))
		}
	}
	var note string
	if len(left) > 0 {
		note = fmt.Sprintf(" It is still in files that you may not change, or that are not UTF-8: %s.", someOf(left))
	}
	if len(changed) == 0 {
		return Effect{}, fault.New(fault.NotFound, "`old` is in no file that you may change: it is literal text, "+
			"so find its spelling with grep.%s", note)
	}
	all.Text = fmt.Sprintf("Replaced it in %s.%s", someOf(changed), note)
	return all, nil
}

// filesHolding lists the text files in which old occurs, whatever their line endings.
func (v *View) filesHolding(ctx context.Context, old, where, glob string) ([]string, error) {
	changes := v.snapshot()
	paths, err := v.grepFiles(ctx, where, glob, changes)
	if err != nil {
		return nil, err
	}
	if where == "" && glob == "" { // a listed file counts even if it is ignored
		paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(paths, v.may.Files))))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		if ctx.Err() != nil {
			return true
		}
		data := v.w.searchable(path, changes)
		return bytes.IndexByte(data, 0) >= 0 || splice.Count(v.w.Secrets.Text(string(data)), old) == 0
	})
	return paths, ctx.Err()
}

func someOf(items []string) string {
	const shown = 50
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
