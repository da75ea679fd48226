// Package git reads a change out of a repository for review. It never writes the repository,
// never fetches, and runs nothing that the repository's config names.
package git

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/linediff"
)

const (
	specForms    = "`working`, `staged`, a branch, a commit, or a range such as main..HEAD"
	maxSpecBytes = 1000
)

// Review is a change, sorted by path. Paths are relative to the folder that was asked about.
type Review struct {
	Files   []File
	Skipped []Skipped
	// Uncommitted is set when a range ends at HEAD, and tracked files have edits that it leaves out.
	Uncommitted bool
}

// File is one changed file. One that was only renamed, or is empty, has no hunks.
type File struct {
	Path    string
	OldPath string // of a renamed file
	Status  string // added, modified, deleted or renamed
	Hunks   []Hunk
}

// Hunk is a run of changed lines with those around them.
type Hunk = linediff.Hunk

// Line is one line of a hunk, without its ending.
type Line = linediff.Line

// Skipped is a changed file that is not shown.
type Skipped struct {
	Path, Reason string
}

// Changes returns what changed under root. spec is `working` (against HEAD, with untracked files), `staged`,
// a branch or commit (from its merge base to HEAD), or a range (from the merge base to its end).
// Whatever lies in a private folder, such as triad's home, is no part of the change.
func Changes(ctx context.Context, root, spec string, private ...string) (Review, error) {
	if spec = strings.TrimSpace(spec); spec == "" || len(spec) > maxSpecBytes || strings.ContainsFunc(spec, unicode.IsControl) {
		return Review{}, fault.New(fault.Argument, "git: %.100q names no change; give %s", spec, specForms)
	}
	r, err := open(ctx, root)
	if err != nil {
		return Review{}, err
	}
	changes, err := r.changes(ctx, root, spec, private)
	if err != nil {
		return Review{}, err
	}
	review := Review{Uncommitted: endsAtHead(spec) && r.hasEdits(ctx, root, private)}
	switch {
	case len(changes) > 0:
	case review.Uncommitted:
		return Review{}, fault.New(fault.Argument, "git: nothing to review: %q covers only commits; for your uncommitted edits, give `working`", spec)
	default:
		return Review{}, fault.New(fault.Argument, "git: nothing to review: %q has no changes in %s; make a change, or give another of %s", spec, root, specForms)
	}
	for _, c := range pairRenames(changes) {
		if f, reason := c.describe(); reason != "" {
			review.Skipped = append(review.Skipped, Skipped{c.path, string(reason)})
		} else {
			review.Files = append(review.Files, f)
		}
	}
	return review, nil
}

func (r repo) changes(ctx context.Context, root, spec string, private []string) ([]*change, error) {
	before, after, err := r.sides(ctx, spec)
	paths := without(differing(before, after), root, private)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return r.load(ctx, paths, before, after)
}

func endsAtHead(spec string) bool {
	_, to := ends(spec)
	return to == "HEAD" && !strings.EqualFold(spec, "working") && !strings.EqualFold(spec, "staged")
}

// hasEdits passes over new files, since CI leaves its own reports in the checkout.
func (r repo) hasEdits(ctx context.Context, root string, private []string) bool {
	before, after, err := r.sides(ctx, "working")
	tracked := slices.DeleteFunc(without(differing(before, after), root, private), func(path string) bool { return before[path] == version{} })
	if err != nil || len(tracked) == 0 {
		return false // the range can be reviewed without this answer
	}
	edits, _ := r.load(ctx, tracked, before, after)
	return len(edits) > 0
}

func without(paths []string, root string, folders []string) []string {
	for _, folder := range folders {
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			paths = slices.DeleteFunc(paths, func(path string) bool {
				return strings.HasPrefix(filepath.Join(root, path), resolved+string(filepath.Separator))
			})
		}
	}
	return paths
}

func (r repo) sides(ctx context.Context, spec string) (before, after listing, err error) {
	switch strings.ToLower(spec) {
	case "working":
		after, err = r.working(ctx)
	case "staged":
		after, err = r.staged(ctx)
	default:
		return r.rangeSides(ctx, spec)
	}
	if err == nil {
		before, err = r.head(ctx)
	}
	return before, after, err
}

func ends(spec string) (from, to string) {
	from, to, _ = strings.Cut(strings.Replace(spec, "...", "..", 1), "..")
	return cmp.Or(strings.TrimSpace(from), "HEAD"), cmp.Or(strings.TrimSpace(to), "HEAD")
}

func (r repo) rangeSides(ctx context.Context, spec string) (before, after listing, err error) {
	from, to := ends(spec)
	start, err := r.commit(ctx, from)
	if err != nil {
		return nil, nil, err
	}
	end, err := r.commit(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	base, err := r.output(ctx, "", "merge-base", start, end)
	if errors.Is(err, errNothing) {
		err = fault.New(fault.Argument, "git: %q and %q have no common commit; in a shallow clone, fetch more history first (`git fetch --unshallow`)", from, to)
	}
	if err != nil {
		return nil, nil, err
	}
	if before, err = r.tree(ctx, strings.TrimSpace(base)); err == nil {
		after, err = r.tree(ctx, end)
	}
	return before, after, err
}
