package workspace

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/gitcmd"
	"triad/engine/internal/project/workspace/ignore"
)

// Checkout is what git has checked out in a workspace. Outside a repository it is the zero value.
type Checkout struct {
	// Head is the branch, or the commit where there is none.
	Head string `json:"head,omitempty"`
	// Operation is the one that git is in the middle of, such as "rebase".
	Operation string `json:"operation,omitempty"`
}

// Checkout reads it from git's own files.
func (w *Workspace) Checkout(ctx context.Context) (checkout Checkout) {
	gitDir, ok := w.gitDir()
	if !ok {
		return checkout
	}
	head := ignore.Load(filepath.Join(gitDir, "HEAD"))
	if present(filepath.Join(gitDir, "reftable")) { // such a repository has only a placeholder in that file
		name, _ := gitcmd.Command(ctx, w.Root, "symbolic-ref", "HEAD").Output()
		head = string(name)
	}
	checkout.Head = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(head), "ref: "), "refs/heads/")
	for _, sign := range [][2]string{
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
		{"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
	} {
		if present(filepath.Join(gitDir, sign[0])) {
			checkout.Operation = sign[1]
		}
	}
	return checkout
}

// MovedSince says why work that began on another checkout may not be meant for this one, or else nothing.
// A rebase always counts, since it would take the work into one of its commits or throw it away.
func (c Checkout) MovedSince(start Checkout) string {
	switch {
	case c.Operation == "rebase" || c.Operation != "" && c.Operation != start.Operation:
		return "git was in the middle of a " + c.Operation
	case c.Head != start.Head && start.Head != "":
		return fmt.Sprintf("the work began on %s, and %s was checked out at its end", start.Head, c.Head)
	}
	return ""
}

func (w *Workspace) gitDir() (string, bool) {
	top, ok := repositoryOf(w.Root)
	if !ok {
		return "", false
	}
	return ignore.GitDir(top), true
}

// checkNotSparse refuses new files that git tracks outside a sparse checkout: a commit would replace the real ones.
func (w *Workspace) checkNotSparse(ctx context.Context, paths []string) error {
	gitDir, ok := w.gitDir()
	if !ok || !present(filepath.Join(gitDir, "info", "sparse-checkout")) {
		return nil
	}
	for some := range slices.Chunk(paths, 100) { // a command line has a limit
		args := append([]string{"--literal-pathspecs", "ls-files", "-z", "-t", "--"}, some...)
		listing, _ := gitcmd.Command(ctx, w.Root, args...).Output() // where git cannot say, it cannot commit either
		for row := range strings.SplitSeq(string(listing), "\x00") {
			if name, skipped := strings.CutPrefix(row, "S "); skipped {
				return fault.New(fault.Conflict, "%s is not a new file: git tracks it outside the sparse checkout; "+
					"`git sparse-checkout add` must bring it in before it can be changed", name)
			}
		}
	}
	return nil
}

// versionsInGit returns the committed and staged versions of the files that cs edits, as edits of their old
// bytes, where they differ from those. Where git cannot say, there are none.
func (w *Workspace) versionsInGit(ctx context.Context, cs Changeset) map[string][][]byteEdit {
	if _, ok := repositoryOf(w.Root); !ok {
		return nil
	}
	cs = cs.filter(func(e Entry) bool { return e.Existed && !e.Deleted })
	var names strings.Builder
	for _, e := range cs {
		fmt.Fprintf(&names, "HEAD:./%s\n:./%[1]s\n", e.Path)
	}
	git := gitcmd.Command(ctx, w.Root, "cat-file", "--batch=%(objectsize)")
	git.Stdin = strings.NewReader(names.String())
	output, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return nil
	}
	defer func() { _ = git.Wait() }()
	blobs, versions := bufio.NewReader(output), map[string][][]byteEdit{}
	for _, e := range cs {
		committed, staged := nextBlob(blobs), nextBlob(blobs)
		for _, text := range slices.CompactFunc([][]byte{committed, staged}, bytes.Equal) {
			if text != nil && !bytes.Equal(text, e.Old) && checkText(e.Path, text) == nil {
				versions[e.Path] = append(versions[e.Path], editsBetween(e.Old, text))
			}
		}
	}
	return versions
}

// nextBlob reads one answer of `git cat-file`. It is nil for a blob that is missing or too large.
func nextBlob(answers *bufio.Reader) []byte {
	header, _ := answers.ReadString('\n')
	var size int64
	if _, err := fmt.Sscanf(header, "%d\n", &size); err != nil {
		return nil
	}
	blob, _ := io.ReadAll(io.LimitReader(answers, min(size, MaxFileBytes)))
	_, _ = io.CopyN(io.Discard, answers, size-int64(len(blob))+1) // a line break follows it
	if int64(len(blob)) < size {
		return nil
	}
	return blob
}
