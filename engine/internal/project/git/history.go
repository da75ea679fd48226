package git

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/gitcmd"
)

// History reads the commits of the repository around a folder.
type History struct {
	repo
	// Top is the repository's work tree, and Data the folder of its objects and refs.
	Top, Data string
	// Prefix leads from Top to the folder. It is empty, or ends in a slash.
	Prefix  string
	Shallow bool
	// Head is the commit that is checked out.
	Head string

	hashName string
}

// Commit is a commit with one parent. Its paths are relative to the history's folder.
type Commit struct {
	ID, Parent, Message string
	Paths               []string
}

// OpenHistory refuses a folder that is in no repository, or in one without commits.
func OpenHistory(ctx context.Context, root string) (History, error) {
	h := History{repo: repo{root}}
	out, err := h.output(ctx, "", "rev-parse", "--show-toplevel", "--path-format=absolute", "--git-common-dir",
		"--is-shallow-repository", "--show-object-format", "--show-prefix")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) < 5 {
		return h, errors.Join(ctx.Err(), fault.New(fault.Argument,
			"%s is not a git repository, or git is not installed; run this in a clone of your project", root))
	}
	h.Top = filepath.FromSlash(lines[0])
	h.Data = filepath.FromSlash(lines[1])
	h.Shallow = lines[2] == "true"
	h.hashName, h.Prefix = lines[3], lines[4]
	h.Head, err = h.commit(ctx, "HEAD")
	if err != nil {
		return h, fault.New(fault.Argument, "%s has no commits yet; run this in a repository with a history", root)
	}
	return h, nil
}

// commitsAtOnce is the size of a page, so that a reader who stops early has paid for no more.
const commitsAtOnce = 50

// Commits yields the commits that changed the folder, from head backwards. Merges are left out, and
// so is a commit whose parent is missing.
func (h History) Commits(ctx context.Context, head string) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		for skip, more := 0, true; more; skip += commitsAtOnce {
			var commits []Commit
			var err error
			commits, more, err = h.page(ctx, head, skip)
			if err != nil {
				yield(Commit{}, err)
				return
			}
			for _, commit := range commits {
				if !yield(commit, nil) {
					return
				}
			}
		}
	}
}

func (h History) page(ctx context.Context, head string, skip int) (commits []Commit, more bool, _ error) {
	args := []string{
		"rev-list", "--skip=" + strconv.Itoa(skip), "--max-count=" + strconv.Itoa(commitsAtOnce),
		"--no-merges", "--min-parents=1", head, "--",
	}
	if h.Prefix != "" {
		args = append(args, ".")
	}
	ids, err := h.output(ctx, "", args...)
	if err != nil {
		return nil, false, err
	}
	// No path is empty, so an empty field tells a commit's head from the paths of the one before.
	out, err := h.output(ctx, ids, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", "--relative",
		"--encoding=UTF-8", "--format=%x00%H %P%n%B")
	for _, entry := range strings.Split("\x00"+out, "\x00\x00")[1:] {
		fields := strings.Split(strings.TrimSuffix(entry, "\x00"), "\x00")
		head, message, _ := strings.Cut(fields[0], "\n")
		id, parent, _ := strings.Cut(head, " ")
		commit := Commit{ID: id, Parent: parent, Message: strings.ToValidUTF8(strings.TrimSpace(message), "\uFFFD")}
		for _, path := range fields[1:] {
			commit.Paths = append(commit.Paths, strings.TrimPrefix(path, "\n"))
		}
		commits = append(commits, commit)
	}
	return commits, strings.Count(ids, "\n") == commitsAtOnce, err
}

// Changes returns what a commit did to the folder's regular files. The entries hold no old bytes.
func (h History) Changes(ctx context.Context, parent, commit string) (workspace.Changeset, error) {
	out, err := h.output(ctx, "", "diff-tree", "-r", "-z", "--raw", "--no-renames", "--relative", parent, commit)
	if err != nil {
		return nil, err
	}
	var changes workspace.Changeset
	for row := range slices.Chunk(strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), 2) {
		raw := strings.Fields(strings.TrimPrefix(row[0], ":")) // old mode, new mode, old id, new id, status
		if len(row) < 2 || !isFileOrNone(raw[0]) || !isFileOrNone(raw[1]) {
			continue
		}
		entry := workspace.Entry{Path: row[1], Existed: raw[4] != "A", Deleted: raw[4] == "D", Mode: 0o644}
		if raw[1] == "100755" {
			entry.Mode = 0o755
		}
		if !entry.Deleted {
			text, err := h.output(ctx, "", "cat-file", "blob", raw[3])
			if err != nil {
				return nil, err
			}
			entry.New = []byte(text)
		}
		changes = append(changes, entry)
	}
	return changes, nil
}

func isFileOrNone(mode string) bool { return mode == "000000" || strings.HasPrefix(mode, "100") }

// Files lists the tracked files of the whole repository, relative to Top.
func (h History) Files(ctx context.Context) ([]string, error) { return h.list(ctx, "--cached") }

// Untracked lists what git does not track, ignored or not, relative to Top. A folder that holds no
// tracked file is listed alone, with a slash at its end.
func (h History) Untracked(ctx context.Context) ([]string, error) {
	return h.list(ctx, "--others", "--directory")
}

func (h History) list(ctx context.Context, options ...string) ([]string, error) {
	out, err := repo{h.Top}.output(ctx, "", append([]string{"ls-files", "-z"}, options...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Export makes a new repository in dir, whose only commit has the files of the given one. Nothing
// else is copied: no other object, ref, remote, hook or setting. The new repository ignores the
// given paths. Export returns the folders of its submodules, which are empty.
func (h History) Export(ctx context.Context, commit, dir string, ignored []string) (submodules []string, err error) {
	tree, err := h.output(ctx, "", "rev-parse", commit+"^{tree}")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	fresh := repo{dir}
	if _, err := fresh.output(ctx, "", "init", "-q", "--template=", "--object-format="+h.hashName); err != nil {
		return nil, err
	}
	if err := h.sendTree(ctx, tree, fresh); err != nil {
		return nil, err
	}
	const author = "triad <triad@localhost> 0 +0000"
	id, err := fresh.output(ctx, "tree "+tree+"author "+author+"\ncommitter "+author+"\n\nThe project so far\n",
		"hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return nil, err
	}
	// These outrank the project's own attributes, whose filters the user's config may define.
	err = errors.Join(
		fresh.writeInfo("attributes", "* -filter\n"),
		fresh.writeInfo("exclude", "/"+strings.Join(ignored, "\n/")+"\n"),
	)
	if err != nil {
		return nil, err
	}
	if _, err := fresh.output(ctx, "", "update-ref", "HEAD", strings.TrimSpace(id)); err != nil {
		return nil, err
	}
	// The files keep their line ends, as do those that Changes returns.
	if _, err := fresh.output(ctx, "", "config", "core.autocrlf", "false"); err != nil {
		return nil, err
	}
	if _, err := fresh.output(ctx, "", "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"); err != nil {
		return nil, err
	}
	staged, err := History{Top: dir}.list(ctx, "--stage")
	for _, line := range staged {
		if _, path, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, "160000") {
			submodules = append(submodules, path)
		}
	}
	return submodules, err
}

// sendTree copies the objects of one tree through a pipe, since a pack written to a path would leave
// its temporary file in this repository.
func (h History) sendTree(ctx context.Context, tree string, to repo) error {
	var complaints [2]bytes.Buffer
	pack := gitcmd.Command(ctx, h.root, "pack-objects", "-q", "--revs", "--stdout", "--window=0")
	index := gitcmd.Command(ctx, to.root, "index-pack", "--stdin")
	pack.Stdin = strings.NewReader(tree)
	pack.Stderr = &complaints[0]
	index.Stderr = &complaints[1]
	pipe, err := pack.StdoutPipe()
	if err != nil {
		return err
	}
	if err := pack.Start(); err != nil {
		return err
	}
	index.Stdin = pipe
	indexErr := index.Run()
	_ = pipe.Close() // the packer must not wait for a reader that has failed
	if err := errors.Join(indexErr, pack.Wait()); err != nil {
		return fault.New(fault.Storage, "git cannot copy the files of a commit to %s: %w: %.500s%.500s",
			to.root, err, &complaints[0], &complaints[1])
	}
	return nil
}

func (r repo) writeInfo(name, text string) error {
	dir := filepath.Join(r.root, ".git", "info")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
}
