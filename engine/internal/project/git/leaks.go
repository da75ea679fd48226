package git

import (
	"context"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
)

// addPastLeaks adds the secret files that a range's commits hold and its end does not. A push sends them too.
func (r repo) addPastLeaks(ctx context.Context, s sides, opts Options, review *Review) error {
	if s.end == "" {
		return nil
	}
	objects, err := r.output(ctx, "", "rev-list", "--objects", "--missing=allow-any", s.base+".."+s.end)
	if err != nil {
		return err
	}
	prefix, err := r.output(ctx, "", "rev-parse", "--show-prefix")
	for row := range strings.SplitSeq(objects, "\n") {
		id, fromTop, _ := strings.Cut(row, " ")
		file, inside := strings.CutPrefix(fromTop, strings.TrimSuffix(prefix, "\n"))
		listed := slices.ContainsFunc(review.Skipped, func(other Skipped) bool { return other.Path == file })
		if !inside || !workspace.IsSecret(file) || !opts.wants(file) || listed || s.after[file].id == id {
			continue
		}
		text, _ := r.output(ctx, "", "cat-file", "blob", id) // a folder of such a name has none
		past := change{path: file, after: version{modeFile, id}, newText: text}
		if past.leaks() {
			review.Skipped = append(review.Skipped, skipLeak.of(file))
		}
	}
	return err
}
