package git

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
)

const maxGuides = 8

// Guide is a file of instructions for agents.
type Guide struct{ Path, Text string }

// messages returns those of a range's commits that touch the folder under review.
func (r repo) messages(ctx context.Context, s sides) ([]string, error) {
	if s.end == "" {
		return nil, nil
	}
	// Unlike log, rev-list takes no order from the config to run a signature checker.
	out, err := r.output(ctx, "", "rev-list", "--max-count=50", "--no-merges", "--encoding=UTF-8", "--format=%B%x00", s.base+".."+s.end, "--", ".")
	var messages []string
	for entry := range strings.SplitSeq(out, "\x00") {
		if _, message, _ := strings.Cut(strings.TrimSpace(entry), "\n"); message != "" { // the first line names the commit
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
			if text = strings.TrimSpace(text); text != "" {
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
