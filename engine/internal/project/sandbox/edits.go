package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/sandbox/view"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/ignore"
)

const (
	maxEditBytes = 32 << 20 // of all edited files together
	maxDropped   = 100
)

// Edits are the files that commands created, changed or deleted, less those that the repository ignores.
type Edits struct {
	// Changes goes on from the changeset that the commands were given: join them by changes.With(edits.Changes).
	Changes workspace.Changeset `json:"changes,omitempty"`
	// Dropped names the others, at most 100 of DroppedCount: files that were not allowed, that no agent
	// may touch, that are not regular text files, that lie past the limits on size and number, or that
	// are half of a move.
	Dropped      []string `json:"dropped,omitempty"`
	DroppedCount int      `json:"droppedCount,omitempty"`
}

// Edit runs commands as Run does, and returns what they did to the workspace's files, whether or not
// they passed. Only the files that allow accepts come with their bytes.
func Edit(
	ctx context.Context, opts Options, ws *workspace.Workspace, changes workspace.Changeset, commands []string,
	allow func(path string) bool,
) (Edits, []Result, error) {
	var edits Edits
	opts.ReadTests = false // Its hooks are files in the view, too.
	req := request{Options: opts, root: ws.Root, changes: changes, commands: commands}
	req.inspect = func(job *launcher.Job, copied *view.Copy) (err error) {
		f := &editFinder{Task: Task{Workspace: ws, Changes: changes}}
		edits, err = f.find(job, copied, allow)
		return err
	}
	results, _, err := req.run(ctx)
	for i := range results {
		results[i].Altered = nil // Altering is what these commands are for.
	}
	return edits, results, err
}

// Shell runs a model's own command, and returns its edits as Edit does. The command gets none of the user's ports,
// variables and readPaths. It sees the workspace without task.Hidden, the toolchains and the commits.
// It is refused unless Probe finds that all promises hold.
func Shell(ctx context.Context, opts Options, task Task, command string) (Edits, Result, error) {
	var edits Edits
	if report := Probe(ctx, opts); !report.KeepsAllPromises() {
		refusal := fault.New(fault.Sandbox, "there is no shell: %s", report.Reason)
		return edits, Result{}, cmp.Or(ctx.Err(), refusal)
	}
	opts.Ports, opts.ReadPaths = nil, nil
	opts.Env = policy.FreshRuns()
	opts.ReadTests = false
	opts.Folder = ""
	req := request{
		Options: opts, root: task.Workspace.Root, changes: task.Changes, commands: []string{command},
		narrowed: true, hidden: task.Hidden, inspect: task.editsSince(time.Now(), &edits),
	}
	results, _, err := req.run(ctx)
	if err != nil {
		return edits, Result{}, err
	}
	results[0].Altered = nil
	return edits, results[0], nil
}

// editFinder compares what commands left with what they were given.
type editFinder struct {
	Task
	plan   *policy.Plan
	dir    string   // holds every file that was written: the copy of the workspace, or its overlay's upper layer
	files  *os.Root // dir, or nil if there is none
	staged map[string]workspace.Entry
	rules  map[string]ignore.Rules // by folder
}

func (f *editFinder) find(job *launcher.Job, copied *view.Copy, allow func(string) bool) (edits Edits, err error) {
	f.plan, f.dir = job.Plan, job.Dir
	f.staged, f.rules = map[string]workspace.Entry{}, map[string]ignore.Rules{}
	if copied == nil {
		f.dir = job.UpperLayer()
	}
	if policy.Resolve(f.dir) != f.dir {
		return edits, errors.New("a command put a link in the place of the workspace")
	}
	f.files, err = os.OpenRoot(f.dir + "/.") // A named pipe in its place would block.
	if errors.Is(err, fs.ErrNotExist) && copied == nil {
		return edits, nil
	}
	if err != nil {
		return edits, err
	}
	defer f.files.Close()
	for _, entry := range f.Changes {
		f.staged[entry.Path] = entry
	}
	room := maxEditBytes
	var dropped []string
	for _, name := range f.candidates(copied) {
		entry, usable := f.compare(name)
		switch size := len(entry.Old) + len(entry.New); {
		case entry.Path == "":
		case usable && allow(name) && size <= room && len(edits.Changes) < workspace.MaxFiles:
			edits.Changes = append(edits.Changes, entry)
			room = room - size
		default:
			dropped = append(dropped, name)
		}
	}
	halves := f.halfMoves(edits.Changes, dropped, copied)
	edits.Changes = slices.DeleteFunc(edits.Changes, func(e workspace.Entry) bool { return halves[e.Path] })
	dropped = slices.Sorted(slices.Values(slices.AppendSeq(dropped, maps.Keys(halves))))
	edits.Dropped = dropped[:min(len(dropped), maxDropped)]
	edits.DroppedCount = len(dropped)
	return edits, nil
}

// halfMoves finds the kept edits that are one half of a move, whose other half is dropped or ignored.
// Alone, such a deletion would lose the file. The halves have the same bytes, or the same name.
func (f *editFinder) halfMoves(kept workspace.Changeset, dropped []string, copied *view.Copy) map[string]bool {
	type half struct {
		deleted    bool
		name, data string
	}
	open, isKept := map[half][]string{}, map[string]bool{}
	for _, e := range kept {
		isKept[e.Path] = true
		if e.Deleted || !e.Existed {
			byName := half{e.Deleted, path.Base(e.Path), ""}
			byBytes := half{e.Deleted, "", string(e.Old) + string(e.New)}
			open[byName] = append(open[byName], e.Path)
			open[byBytes] = append(open[byBytes], e.Path)
		}
	}
	others := dropped
	if slices.ContainsFunc(kept, func(e workspace.Entry) bool { return e.Deleted }) {
		others = slices.Concat(dropped, f.touched(copied, func(dir string) bool { return path.Base(dir) == ".git" }))
	}
	halves := map[string]bool{}
	for _, name := range others {
		if isKept[name] || len(open) == 0 || f.plan.Omits(f.real(name)) {
			continue
		}
		other, _ := f.compare(name)
		data := other.New
		if other.Deleted {
			data = other.Old
		}
		var partners []string
		if len(data) > 0 {
			partners = open[half{!other.Deleted, "", string(data)}]
		}
		// A name alone says nothing of an empty file, or of one that a tool keeps, such as .pytest_cache/README.md.
		if other.Path != "" && !other.Existed && f.after(name).size > 0 && !f.liesInCache(name) {
			partners = slices.Concat(partners, open[half{true, path.Base(name), ""}])
		}
		for _, partner := range partners {
			halves[partner] = true
		}
	}
	return halves
}

func (f *editFinder) touched(copied *view.Copy, skip view.Skip) []string {
	if copied != nil {
		return copied.Touched(skip)
	}
	return view.TouchedInLayer(f.dir, f.plan.Root, skip)
}

// candidates lists, in order, the paths that may differ. A changed file is among them even if it is ignored.
func (f *editFinder) candidates(copied *view.Copy) []string {
	isIgnored := func(name string) bool { return f.ignores(name, false) }
	names := slices.DeleteFunc(f.touched(copied, f.skipsFolder), isIgnored)
	// What the view never had has not been deleted, and its real bytes must stay out of a patch.
	names = append(names, f.Changes.Paths()...)
	names = slices.DeleteFunc(names, func(name string) bool { return f.plan.Omits(f.real(name)) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// cacheFolders are left out even where no .gitignore says so, and so is a folder that holds one of cacheMarks.
var (
	cacheFolders = []string{"__pycache__", "node_modules"}
	cacheMarks   = []string{"CACHEDIR.TAG", "pyvenv.cfg"}
)

func (f *editFinder) skipsFolder(dir string) bool { return f.isCache(dir) || f.ignores(dir, true) }

func (f *editFinder) liesInCache(name string) bool {
	dir := path.Dir(name)
	return dir != "." && (f.isCache(dir) || f.liesInCache(dir))
}

func (f *editFinder) isCache(dir string) bool {
	isMarked := slices.ContainsFunc(cacheMarks, func(mark string) bool {
		return isFile(filepath.Join(f.dir, dir, mark)) || isFile(f.real(dir+"/"+mark))
	})
	return isMarked || slices.Contains(cacheFolders, path.Base(dir))
}

func (f *editFinder) ignores(name string, isDir bool) bool {
	return path.Base(name) == ".git" || f.rulesIn(path.Dir(name)).Ignores(filepath.ToSlash(f.real(name)), isDir)
}

// rulesIn prefers a .gitignore that the commands or the changeset wrote.
func (f *editFinder) rulesIn(dir string) ignore.Rules {
	rules, known := f.rules[dir]
	if known {
		return rules
	}
	if dir == "." {
		rules = ignore.Above(f.plan.Root)
	} else {
		rules = f.rulesIn(path.Dir(dir))
	}
	name := path.Join(dir, ".gitignore")
	if written := f.after(name); written.regular {
		rules = rules.With(f.real(dir), string(written.data))
	} else {
		rules = rules.With(f.real(dir), ignore.Load(f.real(name)))
	}
	f.rules[dir] = rules
	return rules
}

func (f *editFinder) real(name string) string { return filepath.Join(f.plan.Root, name) }

// fileState is what a path holds. A folder counts as nothing.
type fileState struct {
	exists  bool
	regular bool // and small enough to be read
	data    []byte
	mode    fs.FileMode
	size    int64
}

func (f *editFinder) after(name string) fileState {
	return stateOf(f.dir, name, f.files.ReadFile)
}

func (f *editFinder) before(name string) fileState {
	if entry, ok := f.staged[name]; ok {
		return fileState{
			exists: !entry.Deleted, regular: !entry.Deleted,
			data: entry.New, mode: entry.Mode, size: int64(len(entry.New)),
		}
	}
	if cover, ok := f.plan.Covers[f.real(name)]; ok {
		return fileState{exists: true, regular: true, data: cover, size: int64(len(cover))}
	}
	state := stateOf(f.plan.Root, name, func(string) ([]byte, error) { return os.ReadFile(f.real(name)) })
	if data, known := f.originalOf(name); known {
		mode := cmp.Or(state.mode, 0o644)
		return fileState{exists: true, regular: true, data: data, mode: mode, size: int64(len(data))}
	}
	return state
}

// stateOf follows no link. A device is an overlay's mark for a deleted file.
func stateOf(dir, name string, read func(string) ([]byte, error)) fileState {
	full := filepath.Join(dir, name)
	info, err := os.Lstat(full)
	if err != nil || info.IsDir() || info.Mode()&fs.ModeDevice != 0 ||
		policy.Resolve(filepath.Dir(full)) != filepath.Dir(full) {
		return fileState{}
	}
	state := fileState{exists: true, mode: info.Mode().Perm(), size: info.Size()}
	if info.Mode().IsRegular() && info.Size() <= workspace.MaxFileBytes {
		state.data, err = read(name)
		state.regular = err == nil
	}
	return state
}

// compare returns an entry without a path if the file is as it was, and says whether a patch can hold the change.
func (f *editFinder) compare(name string) (entry workspace.Entry, usable bool) {
	before, after := f.before(name), f.after(name)
	if before.exists == after.exists && before.regular == after.regular && before.size == after.size &&
		bytes.Equal(before.data, after.data) {
		return entry, false
	}
	entry = workspace.Entry{
		Path: name, Existed: before.exists, Old: before.data, New: after.data,
		Deleted: !after.exists, Mode: before.mode,
	}
	if !before.exists {
		entry.Mode = 0o644
		if after.mode&0o100 != 0 {
			entry.Mode = 0o755
		}
	}
	isText := func(s fileState) bool { return !s.exists || s.regular && bytes.IndexByte(s.data, 0) < 0 }
	clean, err := f.Workspace.Clean(name)
	return entry, err == nil && clean == name && isText(before) && isText(after)
}
