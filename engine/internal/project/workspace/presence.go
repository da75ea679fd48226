package workspace

import "slices"

// Presence is how much of a patch the files show, whoever put it there or took it out. Where its lines have
// been rewritten since, they count as triad last left them.
type Presence struct {
	Status
	// Has are the files that show some of their change, and Lacks those that miss some. A file can be in both.
	Has, Lacks []string
	// Shown is the change to the files of Has, as it was written.
	Shown Changeset
}

// Whole reports whether the files show all of the patch.
func (p Presence) Whole() bool { return len(p.Has) > 0 && len(p.Lacks) == 0 }

// Presence looks for a patch in the workspace, with another changeset laid over it.
func (w *Workspace) Presence(under Changeset, p Patch) (Presence, error) {
	h, err := w.loadHistory(p)
	if err != nil {
		return Presence{}, err
	}
	return h.presence(w.lookOver(under)), nil
}

// LastLeft stands in for Presence where the workspace cannot be opened.
func (p Patch) LastLeft() (Presence, error) {
	status, err := StatusOf(p.RecordFile)
	if status.Applied != "" {
		return Presence{Status: status, Has: p.Changes.Paths()}, err
	}
	return Presence{Status: status, Has: status.Kept, Lacks: p.Changes.Paths()}, err
}

func (h history) presence(look lookup) Presence {
	presence := Presence{Status: h.Status}
	written, earlier := h.written.byPath(), h.Earlier.byPath()
	for _, e := range h.written.plus(h.Changes) {
		has, lacks := h.left[e.Path], !h.left[e.Path]
		if now, ok := look(e); ok {
			found := e.findIn(now.content, h.olderVersions(e, earlier)...)
			has = found.In > 0 || found.Rewritten > 0 && has
			lacks = found.Out > 0 || found.Rewritten > 0 && lacks
		}
		// A file that had its change before the apply is the user's own, and an undo leaves it.
		if _, ours := written[e.Path]; has && ours {
			presence.Has = append(presence.Has, e.Path)
			presence.Shown = append(presence.Shown, e)
		}
		if lacks {
			presence.Lacks = append(presence.Lacks, e.Path)
		}
	}
	return presence
}

// olderVersions are those that a stash, a checkout or the user may put in place of a written file.
func (h history) olderVersions(e Entry, earlier overlay) (texts []string) {
	for _, edits := range h.InGit[e.Path] {
		if text, err := withEdits(e.Old, edits); err == nil {
			texts = append(texts, string(text))
		}
	}
	if first, known := earlier[e.Path]; known {
		texts = append(texts, string(first.Old))
	}
	return texts
}

// Lacking keeps the entries of cs whose files miss some of their change.
func (p Presence) Lacking(cs Changeset) Changeset {
	return cs.filter(func(e Entry) bool { return slices.Contains(p.Lacks, e.Path) })
}
