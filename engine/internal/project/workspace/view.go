package workspace

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"triad/engine/internal/fault"
)

const byteOrderMark = "\uFEFF"

// Effect is the outcome of an agent's tool. It changes the View only through Record, so it can be
// journaled first and replayed later. Record one change of a file before making the next.
type Effect struct {
	Text  string            `json:"text"`
	Seen  map[string]string `json:"seen,omitempty"` // path → hash at first read
	Entry *Entry            `json:"entry,omitempty"`
	// Entries stand in place of Entry for a tool that changes several files.
	Entries []Entry `json:"entries,omitempty"`
}

// Changes returns the entries of all the files that the effect changes.
func (e Effect) Changes() []Entry {
	if e.Entry != nil {
		return []Entry{*e.Entry}
	}
	return e.Entries
}

// View is the workspace as one agent sees it: a changeset over the files. A file stays as the agent first
// read it, so its change is made on that base, and a user's edit meanwhile ends as a conflict.
// A View is safe for concurrent use.
type View struct {
	w       *Workspace
	may     Writable
	folders folders

	mu        sync.RWMutex
	changes   map[string]Entry
	firstHash map[string]string
	firstRead map[string]file // lacks a file that had already changed when its read was replayed
}

// View starts a view of the workspace with base laid over it.
func (w *Workspace) View(base Changeset, may Writable) *View {
	v := &View{w: w, may: Writable{Any: may.Any, Patterns: may.Patterns},
		changes: map[string]Entry{}, firstHash: map[string]string{}, firstRead: map[string]file{}}
	for _, e := range base {
		w.Secrets.Learn(e.Old)
		v.changes[e.Path] = e
	}
	for _, name := range may.Files {
		if clean, err := w.Clean(name); err == nil { // a write to any other name fails for the same reason
			v.may.Files = append(v.may.Files, clean)
		}
	}
	return v
}

// Record makes an effect part of the view.
func (v *View) Record(effect Effect) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for path, hash := range effect.Seen {
		if _, seen := v.firstHash[path]; seen {
			continue
		}
		v.firstHash[path] = hash
		if f, err := v.w.load(path, MaxFileBytes); err == nil && f.hash() == hash {
			v.firstRead[path] = f
		}
	}
	for _, e := range effect.Changes() {
		if _, changed := v.changes[e.Path]; !changed {
			v.w.Secrets.Learn(e.Old) // on a resume, nothing else shows where a moved key came from
		}
		v.changes[e.Path] = e
	}
}

// Adopt takes over a later state of the view's changeset, such as a formatter leaves, for the files
// that the view may change.
func (v *View) Adopt(later Changeset) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for path, e := range v.changes {
		if v.may.Allows(path) {
			e.New, e.Deleted = e.Old, !e.Existed
			v.changes[path] = e
		}
	}
	for _, e := range later.Within(v.may) {
		v.changes[e.Path] = e
	}
}

// Known returns a hash of each file that was read or changed, as the view holds it.
func (v *View) Known() map[string]string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	known := maps.Clone(v.firstHash)
	for path, e := range v.changes {
		known[path] = e.after().hash()
	}
	return known
}

// Recheck compares the view with what another one knew. It lists the files that differ, and returns
// the hashes to record for the rest, which count as read.
func (v *View) Recheck(known map[string]string) (differing []string, seen map[string]string) {
	seen = map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(known)) {
		if f, first, err := v.current(path, MaxFileBytes); err != nil || f.hash() != known[path] {
			differing = append(differing, path)
		} else {
			maps.Copy(seen, first)
		}
	}
	return differing, seen
}

// Changeset returns the base with the view's own changes.
func (v *View) Changeset() Changeset {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return Changeset(nil).With(slices.Collect(maps.Values(v.changes)))
}

// current returns what a canonical path holds in the view, and the Seen of a first read.
func (v *View) current(path string, limit int64) (file, map[string]string, error) {
	v.mu.RLock()
	e, changed := v.changes[path]
	f, seen := v.firstRead[path]
	v.mu.RUnlock()
	if changed {
		f = file{e.after(), e.Mode}
	}
	if int64(len(f.data)) > limit {
		return file{}, nil, tooLarge(path, limit)
	}
	if changed || seen {
		return f, nil, nil
	}
	f, err := v.w.load(path, limit)
	if err != nil {
		return file{}, nil, err
	}
	return f, map[string]string{path: f.hash()}, nil
}

// clean is Clean, except that a changed file keeps its name. In a view of another revision, the work
// tree may have a folder or a link there.
func (v *View) clean(name string) (string, error) {
	typed, _ := relativeTo(v.w.Root, v.w.abs(strings.TrimSpace(name)))
	v.mu.RLock()
	_, changed := v.changes[typed]
	v.mu.RUnlock()
	if changed && !v.w.isSecret(typed) {
		return typed, nil
	}
	return v.w.Clean(name)
}

// Bytes returns a file of any kind, of at most limit bytes.
func (v *View) Bytes(name string, limit int64) ([]byte, error) {
	path, err := v.clean(name)
	if err != nil {
		return nil, err
	}
	f, _, err := v.current(path, limit)
	if err == nil && !f.exists {
		err = missing(path)
	}
	return bytes.Clone(f.data), err
}

// Text returns a whole text file without its byte-order mark. The error for a missing one wraps fs.ErrNotExist.
func (v *View) Text(name string) (string, error) {
	effect, err := v.See(name)
	return effect.Text, err
}

// See is Text as an effect. For a missing file the effect that comes with the error is worth
// recording too: it turns the user's creating that file meanwhile into a conflict.
func (v *View) See(name string) (Effect, error) {
	path, err := v.clean(name)
	if err != nil {
		return Effect{}, err
	}
	f, seen, err := v.currentText(path)
	if err == nil && !f.exists {
		err = missing(path)
	}
	return Effect{Text: strings.TrimPrefix(string(f.data), byteOrderMark), Seen: seen}, err
}

func (v *View) currentText(path string) (file, map[string]string, error) {
	f, seen, err := v.current(path, MaxFileBytes)
	if err == nil {
		err = checkText(path, f.data)
	}
	if err != nil {
		return file{}, nil, err
	}
	return f, seen, nil
}

func checkText(path string, data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")):
		return fault.New(fault.Argument, "%s is UTF-16, not UTF-8 text: leave it out, or have it saved as UTF-8", path)
	case bytes.IndexByte(data, 0) >= 0:
		return fault.New(fault.Argument, "%s is binary, not UTF-8 text: leave it out", path)
	case !utf8.Valid(data):
		return fault.New(fault.Argument, "%s is not UTF-8 text: leave it out, or have it saved as UTF-8", path)
	}
	return nil
}

func missing(path string) error {
	return fault.New(fault.NotFound, "%s: %w in the workspace; check its name and folder", path, fs.ErrNotExist)
}
