package workspace

import (
	"path"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/merge"
)

// Rebase returns cs as it would be made on the files as they are now, less what they have already.
// Clashes are its entries for the files that do not merge.
func (w *Workspace) Rebase(cs Changeset) (merged, clashes Changeset) { return w.RebaseOver(nil, cs) }

// RebaseOver is Rebase for the workspace with another changeset laid over it.
func (w *Workspace) RebaseOver(under, cs Changeset) (merged, clashes Changeset) {
	return cs.rebase(w.lookOver(under), merge.Texts)
}

// Onto returns cs as it would be made after other, so that other.With(merged) does the work of both.
// Clashes are its entries for the files that do not merge.
func (cs Changeset) Onto(other Changeset) (merged, clashes Changeset) {
	changed := other.byPath()
	files := map[string]bool{}
	folders := map[string]bool{}
	for _, e := range other {
		if !e.Deleted {
			files[strings.ToLower(e.Path)] = true
			for _, dir := range foldersOf(strings.ToLower(e.Path)) {
				folders[dir] = true
			}
		}
	}
	return cs.rebase(func(e Entry) (file, bool) {
		if first, both := changed[e.Path]; both {
			return file{first.after(), first.Mode}, true
		}
		// A new file must be able to stand beside the others on every file system.
		name := strings.ToLower(e.Path)
		taken := files[name] || folders[name]
		for _, dir := range foldersOf(name) {
			taken = taken || files[dir]
		}
		return file{e.before(), e.Mode}, e.Existed || !taken
	}, merge.Texts)
}

// StillApplied returns an applied changeset as the workspace holds it now, with the user's later edits
// on both of its sides. A file in which those edits overlap the change is the user's own, and is left out.
func (w *Workspace) StillApplied(cs Changeset) Changeset {
	undo, _ := cs.Reverse().rebase(w.lookOver(nil), merge.Closely)
	made := cs.byPath()
	for i, e := range undo {
		undo[i].Mode = made[e.Path].Mode // so that a change which stands as it was made keeps its hash
	}
	return undo.Reverse()
}

// Conflict is the error for files that do not merge.
func Conflict(paths []string) error {
	return fault.New(fault.Conflict, "conflict: %s changed in the workspace after this work began, "+
		"at or beside the lines that it edits, so nothing was written", someOf(paths))
}

type merger func(base, one, other string) (merged string, ok bool)

// lookup returns what an entry's path holds now, if that is a file or nothing.
type lookup func(Entry) (now file, ok bool)

func (w *Workspace) lookOver(under Changeset) lookup {
	changed := under.byPath()
	return func(e Entry) (file, bool) {
		if first, both := changed[e.Path]; both {
			return file{first.after(), first.Mode}, true
		}
		return w.look(e.Path, int64(max(MaxFileBytes, len(e.Old), len(e.New))))
	}
}

func (cs Changeset) rebase(look lookup, texts merger) (merged, clashes Changeset) {
	for _, e := range cs {
		now, ok := look(e)
		var next content
		if ok {
			next, ok = e.mergeInto(now.content, texts)
		}
		if !ok {
			clashes = append(clashes, e)
			continue
		}
		e.Existed, e.Old, e.Deleted, e.New = now.exists, now.data, !next.exists, next.data
		if now.exists {
			e.Mode = now.mode
		}
		if !next.equal(now.content) {
			merged = append(merged, e)
		}
	}
	return merged, clashes
}

// mergeInto returns what a path that holds now would hold with the entry's change.
func (e Entry) mergeInto(now content, texts merger) (content, bool) {
	switch {
	case now.equal(e.before()) || now.equal(e.after()):
		return e.after(), true
	case !now.exists:
		return content{}, false
	}
	text, ok := texts(string(e.Old), string(e.New), string(now.data))
	switch {
	case e.Deleted:
		return content{}, ok && text == ""
	case ok:
		return content{true, []byte(text)}, true
	}
	// Edits beside the change are no clash once the change is there.
	found := e.findIn(now)
	return now, found.Out == 0 && found.Rewritten == 0
}

// findIn tells how much of the entry's change a path shows. Older are other versions from before the change.
func (e Entry) findIn(now content, older ...string) merge.Found {
	switch {
	case now.equal(e.after()):
		return merge.Found{In: 1}
	case now.equal(e.before()) || !now.exists || e.Deleted:
		return merge.Found{Out: 1}
	}
	return merge.Find(string(e.Old), string(e.New), string(now.data), older...)
}

func (cs Changeset) byPath() overlay {
	entries := make(overlay, len(cs))
	for _, e := range cs {
		entries[e.Path] = e
	}
	return entries
}

// foldersOf lists the folders that hold a path, the nearest first.
func foldersOf(name string) (folders []string) {
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}
