package workspace

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/splice"
)

// Edit replaces the one place in a file that matches old.
func (v *View) Edit(name, old, replacement string) (Effect, error) {
	old = v.w.Secrets.Text(old) // the model may quote a made-up key of its own
	return v.change(name, "Edited", func(path string, now content) (content, error) {
		if !now.exists {
			return content{}, fault.New(fault.NotFound, "%s: %w; create it with write, "+
				"or find the right name with glob", path, fs.ErrNotExist)
		}
		body, mark := cutMark(now.data)
		old = strings.TrimPrefix(old, byteOrderMark)
		replacement = strings.TrimPrefix(replacement, byteOrderMark)
		edited, err := splice.Replace(body, old, replacement)
		if err != nil {
			return content{}, fault.New(fault.Argument, "%s was not edited: %w", path, err)
		}
		return content{true, []byte(mark + edited)}, nil
	})
}

// Write creates a file, or rewrites one while keeping its byte-order mark, line endings and mode.
func (v *View) Write(name, text string) (Effect, error) {
	return v.change(name, "Wrote", func(path string, now content) (content, error) {
		if len(text) > MaxFileBytes {
			return content{}, tooLarge(path, MaxFileBytes)
		}
		if !now.exists {
			return content{true, []byte(text)}, v.checkRoom(path)
		}
		body, mark := cutMark(now.data)
		return content{true, []byte(mark + splice.Rewrite(body, strings.TrimPrefix(text, byteOrderMark)))}, nil
	})
}

// Delete removes a file.
func (v *View) Delete(name string) (Effect, error) {
	return v.change(name, "Deleted", func(path string, now content) (content, error) {
		if info, err := os.Lstat(v.w.abs(strings.TrimSpace(name))); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return content{}, fault.New(fault.Argument, "%s is a link to %s, and links cannot be deleted: leave it, "+
				"and say so in your report", name, path)
		}
		if !now.exists {
			return content{}, missing(path)
		}
		return content{}, nil
	})
}

// Move gives a text file a new name, which must be free, and keeps its bytes and mode.
func (v *View) Move(name, to string) (Effect, error) {
	removed, err := v.Delete(name)
	if err != nil {
		return Effect{}, err
	}
	from := *removed.Entry
	moved, _, err := v.current(from.Path, MaxFileBytes)
	if err != nil {
		return Effect{}, err
	}
	added, err := v.change(to, "Wrote", func(path string, now content) (content, error) {
		if now.exists {
			return content{}, fault.New(fault.Argument, "%s already exists: delete it first, or choose another name",
				path)
		}
		return moved.content, v.checkRoom(path)
	})
	if err != nil {
		return Effect{}, err
	}
	if !added.Entry.Existed {
		added.Entry.Mode = moved.mode
	}
	seen := map[string]string{}
	maps.Copy(seen, removed.Seen)
	maps.Copy(seen, added.Seen)
	text := "Moved " + from.Path + " to " + added.Entry.Path + "."
	return Effect{Text: text, Seen: seen, Entries: []Entry{from, *added.Entry}}, nil
}

func cutMark(data []byte) (body, mark string) {
	body, marked := strings.CutPrefix(string(data), byteOrderMark)
	if marked {
		mark = byteOrderMark
	}
	return body, mark
}

// change is the one way to an Entry: it checks the right to write, and finds the base.
func (v *View) change(name, verb string, transform func(path string, now content) (content, error)) (Effect, error) {
	path, err := v.writable(name)
	if err != nil {
		return Effect{}, err
	}
	if err := v.checkShown(path); err != nil {
		return Effect{}, err
	}
	now, seen, err := v.currentText(path)
	if err != nil {
		return Effect{}, err
	}
	v.mu.RLock()
	e, changed := v.changes[path]
	firstHash, read := v.firstHash[path]
	v.mu.RUnlock()
	if !changed {
		if read && firstHash != now.hash() {
			return Effect{}, fault.New(fault.Conflict, "conflict: someone changed %s after it was first read, "+
				"so it must not be overwritten; stop and report that", path)
		}
		e = Entry{Path: path, Existed: now.exists, Old: now.data, Mode: now.mode}
	}
	// The change is made on the text as the model saw it.
	next, err := transform(path, content{now.exists, []byte(v.w.Secrets.Text(string(now.data)))})
	if err == nil {
		next.data, err = v.withSecrets(path, now.data, next.data)
	}
	switch {
	case err != nil:
		return Effect{}, err
	case len(next.data) > MaxFileBytes:
		return Effect{}, tooLarge(path, MaxFileBytes)
	case checkText(path, next.data) != nil:
		return Effect{}, fault.New(fault.Argument, "the new text for %s holds a NUL or is not UTF-8: send plain text",
			path)
	case next.equal(now.content):
		return Effect{Text: path + " already holds exactly that; nothing changed.", Seen: seen}, nil
	}
	e.New, e.Deleted = next.data, !next.exists
	return Effect{Text: verb + " " + path + ".", Seen: seen, Entry: &e}, nil
}

// checkRoom refuses a new file that git has already, or that could not stand beside the view's other changes
// on every file system.
func (v *View) checkRoom(path string) error {
	if err := v.w.checkNotSparse(context.Background(), []string{path}); err != nil {
		return err
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	for other, e := range v.changes {
		if a, b := strings.ToLower(path), strings.ToLower(other); !e.Deleted && (isWithin(a, b) || isWithin(b, a)) {
			return fault.New(fault.Argument, "%s cannot stand beside %s, which you wrote: use that file, "+
				"or choose another name", path, other)
		}
	}
	return nil
}
