package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/fault"
)

// sides are the two states between which a change lies.
type sides struct {
	before, after listing
	// base is the commit before the change, if there is one. end is the commit after it, for a range.
	base, end string
	upstream  string
}

func isRange(spec string) bool {
	return !strings.EqualFold(spec, "working") && !strings.EqualFold(spec, "staged")
}

func ends(spec string) (from, to string) {
	from, to, _ = strings.Cut(strings.Replace(spec, "...", "..", 1), "..")
	return cmp.Or(strings.TrimSpace(from), "HEAD"), cmp.Or(strings.TrimSpace(to), "HEAD")
}

func endsAtHead(spec string) bool {
	_, to := ends(spec)
	return to == "HEAD" && isRange(spec)
}

func (r repo) sides(ctx context.Context, spec string) (s sides, err error) {
	if isRange(spec) {
		s, err = r.rangeEnds(ctx, spec)
	} else {
		s.base, err = r.head(ctx)
	}
	if err != nil {
		return s, err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		s.before, err = r.tree(ctx, s.base)
		return err
	})
	switch {
	case s.end != "":
		s.after, err = r.tree(ctx, s.end)
	case strings.EqualFold(spec, "staged"):
		s.after, err = r.staged(ctx)
	default:
		s.after, err = r.working(ctx, true)
		r.markEditedSubmodules(ctx, s.after)
	}
	err = cmp.Or(group.Wait(), err)
	return s, err
}

// markEditedSubmodules takes the id from each checked-out submodule that is no longer just that commit.
func (r repo) markEditedSubmodules(ctx context.Context, files listing) {
	for path, v := range files {
		if v.mode != modeSubmodule || v.id == "" {
			continue
		}
		inner := repo{filepath.Join(r.root, path)}
		if _, err := os.Lstat(filepath.Join(inner.root, ".git")); err == nil && !inner.isExactly(ctx, v.id) {
			files[path] = version{mode: modeSubmodule}
		}
	}
}

// isExactly reports whether the work tree is known to hold a commit, with no edit and no new file.
func (r repo) isExactly(ctx context.Context, commit string) bool {
	if head, err := r.head(ctx); err != nil || head != commit {
		return false
	}
	s, err := r.sides(ctx, "working")
	if err != nil {
		return false
	}
	edits, err := r.load(ctx, differing(s.before, s.after), s)
	return err == nil && len(edits) == 0
}

// head returns the id of HEAD, which is empty before the first commit.
func (r repo) head(ctx context.Context) (string, error) {
	id, err := r.output(ctx, "", "rev-parse", "--verify", "--quiet", "HEAD")
	if errors.Is(err, errNothing) {
		return "", nil
	}
	return strings.TrimSpace(id), err
}

func (r repo) rangeEnds(ctx context.Context, spec string) (s sides, err error) {
	from, to := ends(spec)
	start, err := r.commit(ctx, from)
	if err != nil {
		return s, err
	}
	s.end, err = r.commit(ctx, to)
	if err != nil {
		return s, err
	}
	s.base, err = r.mergeBase(ctx, start, s.end)
	if errors.Is(err, errNothing) {
		err = fault.New(fault.Argument, "git: %q and %q have no common commit; in a shallow clone, "+
			"fetch more history first (`git fetch --unshallow`)", from, to)
	}
	if err == nil {
		r.preferUpstream(ctx, from, &s)
	}
	return s, err
}

func (r repo) mergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.output(ctx, "", "merge-base", a, b)
	return strings.TrimSpace(id), err
}

// preferUpstream moves the base forward when a local branch lags behind its upstream. The commits
// between the two are other people's, which the reviewed branch took in by a rebase or a merge.
func (r repo) preferUpstream(ctx context.Context, branch string, s *sides) {
	upstream := r.upstreamOf(ctx, branch)
	if upstream == "" {
		return
	}
	nearer, err := r.mergeBase(ctx, upstream, s.end)
	if err != nil || nearer == s.base || nearer == s.end { // an upstream that holds the whole range would leave nothing
		return
	}
	if older, _ := r.mergeBase(ctx, nearer, s.base); older == s.base {
		s.base, s.upstream = nearer, strings.TrimPrefix(upstream, "refs/remotes/")
	}
}

// upstreamOf returns the remote branch that a local one follows, or else its namesake at origin.
func (r repo) upstreamOf(ctx context.Context, branch string) string {
	branch = strings.TrimPrefix(branch, "refs/heads/")
	rows, _ := r.output(ctx, "", "for-each-ref", "--format=%(refname) %(upstream)",
		"refs/heads/"+branch) // any other name has no row
	for row := range strings.Lines(rows) {
		if name, upstream, _ := strings.Cut(strings.TrimSuffix(row, "\n"), " "); name == "refs/heads/"+branch {
			return cmp.Or(upstream, "refs/remotes/origin/"+branch)
		}
	}
	return ""
}
