package workspace

import (
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"triad/engine/internal/project/workspace/gitcmd"
)

// repositoryOf returns the top of the nearest git repository that holds dir.
func repositoryOf(dir string) (top string, ok bool) {
	for top = dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if present(filepath.Join(top, ".git")) {
			return top, true
		}
	}
	return "", false
}

// trackedFiles lists the files under dir that git tracks. Where git cannot say, there are none.
// Git is not asked which of them are ignored, since it would wait for ever on a .gitignore that is a named pipe.
func trackedFiles(ctx context.Context, dir string) []string {
	if _, ok := repositoryOf(dir); !ok {
		return nil
	}
	out, _ := gitcmd.Command(ctx, dir, "ls-files", "-z", "--cached", "--recurse-submodules").Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// gitIndex is what a repository has staged or committed.
type gitIndex struct {
	// blobs maps a file's absolute path to the id of its content.
	blobs map[string]string
	// committed holds the same of HEAD.
	committed map[string]string
	// headMoved is the time of the last commit, checkout or reset, if the repository keeps a log of them.
	headMoved time.Time
}

func readIndex(top string) (gitIndex, error) {
	blobs, err := listBlobs(top, 1, "ls-files", "-z", "--stage")
	if err != nil {
		return gitIndex{}, err
	}
	committed, _ := listBlobs(top, 2, "ls-tree", "-z", "-r", "HEAD") // there is none before the first commit
	index := gitIndex{blobs: blobs, committed: committed}
	gitDir, err := gitcmd.Command(context.Background(), top, "rev-parse", "--absolute-git-dir").Output()
	if info, err := os.Stat(filepath.Join(strings.TrimSuffix(string(gitDir), "\n"), "logs", "HEAD")); err == nil {
		index.headMoved = info.ModTime()
	}
	return index, err
}

// listBlobs reads a listing of git's, whose rows have the id in the given column and the path after a tab.
func listBlobs(top string, idColumn int, args ...string) (map[string]string, error) {
	listing, err := gitcmd.Command(context.Background(), top, args...).Output()
	blobs := map[string]string{}
	for row := range strings.SplitSeq(string(listing), "\x00") {
		if facts, name, ok := strings.Cut(row, "\t"); ok {
			blobs[filepath.Join(top, name)] = strings.Fields(facts)[idColumn]
		}
	}
	return blobs, err
}

func blobID(data []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(data)), data...)))
}

// took reports whether the user has staged or committed a file that was written after since.
func (index gitIndex) took(abs string, e Entry, since time.Time) bool {
	id, tracked := index.blobs[abs]
	switch {
	case e.Existed && id == blobID(e.Old):
		return false
	case !e.Deleted && id == blobID(e.New):
		// An undo often writes what had been committed all along.
		return id != index.committed[abs] || index.headMoved.IsZero() || !index.headMoved.Before(since)
	}
	// The index shows neither a deletion's time nor what a filter has made of the bytes, so any later commit counts.
	return (tracked || e.Deleted) && !index.headMoved.Before(since)
}

// takenByGit reports whether any file that a transaction wrote has been staged or committed since. Taking
// it back would then revert what the user has chosen to keep, so the answer is also yes where git cannot say.
func (w *Workspace) takenByGit(t transaction) bool {
	indexes := map[string]gitIndex{}
	for i, e := range t.Steps {
		top, ok := repositoryOf(filepath.Dir(w.abs(e.Path)))
		if !ok {
			continue
		}
		index, known := indexes[top]
		if !known {
			var err error
			index, err = readIndex(top)
			if err != nil {
				return true
			}
			indexes[top] = index
		}
		_, tempTaken := index.blobs[w.abs(t.temp(i))]
		if tempTaken || w.written(e) && index.took(w.abs(e.Path), e, t.Started) {
			return true
		}
	}
	return false
}
