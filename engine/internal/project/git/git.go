// Package git reads a change out of a repository for review. It never writes the repository,
// never fetches, and runs nothing that the repository's config names.
package git

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/linediff"
)

const (
	specForms    = "`working`, `staged`, a branch, a commit, or a range such as main..HEAD"
	maxSpecBytes = 1000
)

// Options narrow a change.
type Options struct {
	// Private is a folder, such as triad's home, that is no part of any change.
	Private string
	// Wanted, if set, picks the files to review.
	Wanted func(path string) bool
}

func (o Options) wants(path string) bool { return o.Wanted == nil || path != "" && o.Wanted(path) }

// Review is a change, sorted by path. Paths are relative to the folder that was asked about.
type Review struct {
	Files   []File
	Skipped []Skipped
	// Unwanted are the changed files that Options.Wanted left out.
	Unwanted []string
	// Messages are those of a range's commits, the newest first.
	Messages []string
	// Guides are the repository's instructions for agents, as they were before the change.
	Guides []Guide
	// Revision is the state of the files after the change.
	Revision Revision
	// Base is the commit before the change. It is empty before the first commit.
	Base string
	// Uncommitted is set when a range ends at HEAD, and tracked files have edits that it leaves out.
	Uncommitted bool
	// Upstream is set when the range starts from it, because the branch that was named lags behind it.
	Upstream string
}

// File is one changed file. One that was only renamed, or is empty, has no hunks.
type File struct {
	Path    string
	OldPath string // of a renamed file
	Status  string // added, modified, deleted or renamed
	Hunks   []linediff.Hunk
}

// Changes returns what changed under root. spec is `working` (against HEAD, with untracked files), `staged`,
// a branch or commit (from its merge base to HEAD), or a range (from the merge base to its end).
func Changes(ctx context.Context, root, spec string, opts Options) (Review, error) {
	spec = strings.TrimSpace(spec)
	if spec == "" || len(spec) > maxSpecBytes || strings.ContainsFunc(spec, unicode.IsControl) {
		return Review{}, fault.New(fault.Argument, "git: %.100q names no change; give %s", spec, specForms)
	}
	r, err := open(ctx, root)
	if err != nil {
		return Review{}, err
	}
	var uncommitted bool
	var beside sync.WaitGroup
	if endsAtHead(spec) {
		beside.Go(func() { uncommitted = r.hasEdits(ctx, opts.Private) })
	}
	review, err := r.review(ctx, spec, opts)
	beside.Wait()
	review.Uncommitted = uncommitted
	switch {
	case err != nil || len(review.Files)+len(review.Skipped) > 0:
		return review, err
	case len(review.Unwanted) > 0:
		return review, fault.New(fault.Argument, "git: nothing to review: %q changes none of `files`; "+
			"it changes %.1000s", spec, strings.Join(review.Unwanted, ", "))
	case review.Uncommitted:
		return review, fault.New(fault.Argument,
			"git: nothing to review: %q covers only commits; for your uncommitted edits, give `working`", spec)
	}
	return review, fault.New(fault.Argument,
		"git: nothing to review: %q has no changes in %s; make a change, or give another of %s", spec, root, specForms)
}

func (r repo) review(ctx context.Context, spec string, opts Options) (Review, error) {
	s, err := r.sides(ctx, spec)
	if err != nil {
		return Review{}, err
	}
	// The wanted files are read first, so that the others cannot use up the room.
	paths := r.without(differing(s.before, s.after), opts.Private)
	wanted := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !opts.wants(path) })
	changes, err := r.load(ctx, slices.Concat(wanted, slices.DeleteFunc(paths, opts.wants)), s)
	if err != nil {
		return Review{}, err
	}
	slices.SortFunc(changes, func(a, b *change) int { return strings.Compare(a.path, b.path) })
	review := Review{Upstream: s.upstream, Base: s.base, Revision: pin(s, changes)}
	for _, c := range pairRenames(changes) {
		if c.skip == skipSecret && c.oldPath != "" {
			review.Revision.Files[c.path] = Pinned{} // its new name would not keep it from being read
		}
		review.add(c, opts)
	}
	err = r.addPastLeaks(ctx, s, opts, &review)
	if err == nil {
		review.Messages, err = r.messages(ctx, s)
	}
	if err == nil {
		review.Guides, err = r.guides(ctx, s.before, wanted)
	}
	return review, err
}

func (review *Review) add(c *change, opts Options) {
	if !opts.wants(c.path) && !opts.wants(c.oldPath) {
		review.Unwanted = append(review.Unwanted, c.path)
	} else if f, reason := c.describe(); reason != "" {
		review.Skipped = append(review.Skipped, reason.of(c.path))
	} else {
		review.Files = append(review.Files, f)
	}
}

// hasEdits passes over new files, since CI leaves its own reports in the checkout.
func (r repo) hasEdits(ctx context.Context, private string) bool {
	s, err := r.sides(ctx, "working")
	if err != nil {
		return false // the range can be reviewed without this answer
	}
	isNew := func(path string) bool { return s.before[path] == version{} }
	tracked := slices.DeleteFunc(r.without(differing(s.before, s.after), private), isNew)
	edits, _ := r.load(ctx, tracked, s)
	return len(edits) > 0
}

func (r repo) without(paths []string, folder string) []string {
	resolved, err := filepath.EvalSymlinks(folder)
	if folder == "" || err != nil {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return strings.HasPrefix(filepath.Join(r.root, path), resolved+string(filepath.Separator))
	})
}

const maxGuides = 8

// Guide is a file of instructions for agents.
type Guide struct{ Path, Text string }

// messages returns those of a range's commits that touch the folder under review.
func (r repo) messages(ctx context.Context, s sides) ([]string, error) {
	if s.end == "" {
		return nil, nil
	}
	// Unlike log, rev-list takes no order from the config to run a signature checker.
	out, err := r.output(ctx, "", "rev-list", "--max-count=50", "--no-merges", "--encoding=UTF-8", "--format=%B%x00",
		s.base+".."+s.end, "--", ".")
	var messages []string
	for entry := range strings.SplitSeq(out, "\x00") {
		_, message, _ := strings.Cut(strings.TrimSpace(entry), "\n") // the first line names the commit
		if message != "" {
			messages = append(messages, strings.ToValidUTF8(message, "\uFFFD"))
		}
	}
	return messages, err
}

// guides reads the instructions of the top folder, and then of each folder that holds a changed file.
func (r repo) guides(ctx context.Context, base listing, changed []string) (guides []Guide, _ error) {
	folders := map[string]bool{"": true}
	for _, file := range changed {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for _, name := range workspace.GuideNames {
			file := path.Join(folder, name)
			text, err := r.guide(ctx, base, file)
			if err != nil && !errors.Is(err, errNothing) {
				return nil, err
			}
			text = strings.TrimSpace(text)
			if text != "" {
				guides = append(guides, Guide{file, strings.ToValidUTF8(text, "\uFFFD")})
				break
			}
		}
		if len(guides) == maxGuides {
			break
		}
	}
	return guides, nil
}

// guide follows one link, since a project often keeps one such file under several names.
func (r repo) guide(ctx context.Context, base listing, file string) (string, error) {
	if link := base[file]; link.mode == modeLink {
		target, err := r.output(ctx, "", "cat-file", "blob", link.id)
		if err != nil {
			return "", err
		}
		file = path.Join(path.Dir(file), target)
	}
	if !base[file].isFile() || workspace.IsSecret(file) {
		return "", errNothing
	}
	return r.output(ctx, "", "cat-file", "blob", base[file].id)
}
