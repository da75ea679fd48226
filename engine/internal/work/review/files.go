package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/git"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/notebook"
)

// MaxWorkBytes bounds all the files or changes of one call together, as they are kept with its run.
const MaxWorkBytes = 16 << 20

// Files are those that a `files` argument stands for.
type Files struct {
	Pieces []Piece
	// Skipped are the files of a folder or a glob that are not shown.
	Skipped []api.Skipped
}

// ReadFiles reads each file of a `files` argument once. A file that is named must be text. Of those
// that a folder or a glob matches, lock, generated and binary files are skipped.
func ReadFiles(ctx context.Context, setup run.Setup, names []string) (Files, error) {
	if len(names) == 0 {
		return Files{}, nil
	}
	files, err := readFiles(ctx, setup, names)
	if err != nil && ctx.Err() == nil {
		err = fault.New(fault.KindOf(err), "files: %w", err)
	}
	return files, err
}

// ReadContext is ReadFiles for files that only come with a task. It returns a warning if it left source out.
func ReadContext(ctx context.Context, setup run.Setup, names []string) (_ []Piece, warnings []string, _ error) {
	files, err := ReadFiles(ctx, setup, names)
	if unread := Unread(files.Skipped); unread != "" {
		warnings = []string{"the models were not shown " + unread}
	}
	return files.Pieces, warnings, err
}

// Unread names the skipped files that may hold source, each with its reason.
func Unread(skipped []api.Skipped) string {
	var names []string
	for _, file := range skipped {
		if file.Unread {
			names = append(names, file.File+" ("+file.Reason+")")
		}
	}
	return clip.Head(strings.Join(names, ", "), 2000, "…")
}

func readFiles(ctx context.Context, setup run.Setup, names []string) (files Files, _ error) {
	named, err := setup.Workspace.Select(names)
	if err != nil {
		return files, err
	}
	all, err := setup.Workspace.Expand(ctx, names)
	if err != nil {
		return files, err
	}
	binaries, err := setup.Workspace.Binaries(ctx, all)
	if err != nil {
		return files, err
	}
	for _, glob := range all.Patterns {
		if !slices.ContainsFunc(all.Files, workspace.Writable{Patterns: []string{glob}}.Matches) {
			return files, fault.New(fault.NotFound, "%s matches no text file that is not ignored; "+
				"a glob starts at the workspace, so write **/*.go for every folder", glob)
		}
	}
	view, total := setup.Workspace.View(nil, workspace.Writable{}), 0
	for _, file := range slices.Concat(all.Files, slices.Sorted(maps.Keys(binaries))) {
		text, skipped, err := readFile(view, file, slices.Contains(named.Files, file), binaries[file])
		if err != nil {
			return files, err
		}
		if skipped.Reason != "" {
			files.Skipped = append(files.Skipped, SkippedOf(skipped))
			continue
		}
		piece := Piece{File: file, Text: Plain(setup, notebook.Source(file, text))}
		if notebook.Is(file) {
			piece.Note = notebook.Note
		}
		total += len(piece.Text)
		if total > MaxWorkBytes {
			return files, fault.New(fault.Limit, "with %s they pass the limit of %d MiB in all; give fewer",
				file, MaxWorkBytes>>20)
		}
		files.Pieces = append(files.Pieces, piece)
	}
	return files, nil
}

// readFile is given the start of a file that holds a NUL, which spares it from reading a binary whole.
func readFile(
	view *workspace.View, file string, isNamed bool, start string,
) (text string, skipped git.Skipped, err error) {
	if isNamed {
		text, err = view.Text(file)
		return text, skipped, err
	}
	skipped = git.Skip(file, start)
	if skipped.Reason != "" {
		return "", skipped, nil
	}
	data, unread := view.Bytes(file, workspace.MaxFileBytes)
	if unread != nil {
		skipped = git.Skipped{Path: file, Reason: unread.Error(), Unread: true}
		return "", skipped, nil //nolint:nilerr // the result names the file and the cause
	}
	return string(data), git.Skip(file, string(data)), nil
}

// SkippedOf returns a skipped file as results show it.
func SkippedOf(file git.Skipped) api.Skipped {
	return api.Skipped{File: file.Path, Reason: file.Reason, Unread: file.Unread}
}

var plainer = strings.NewReplacer("\r\n", "\n", "\x00", "\uFFFD")

// Plain makes a text read the same however it was saved, and keeps the user's keys out of it.
func Plain(setup run.Setup, text string) string {
	text = plainer.Replace(strings.TrimPrefix(text, "\uFEFF"))
	return setup.Secrets.Text(strings.ToValidUTF8(text, "\uFFFD"))
}
