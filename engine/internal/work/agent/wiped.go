package agent

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/gitcmd"
	"triad/engine/internal/project/workspace/linediff"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent/damage"
)

// findWiped looks for the traces of `git clean` and `git checkout .` in what a program or the shell changed.
func (a *agent) findWiped(ctx context.Context) (err error) {
	if len(a.handled) == 0 {
		return nil
	}
	a.outcome.Wiped, err = run.Once(a.scope.At("wiped"), func() ([]string, error) {
		changes := a.view.Changeset()
		suspects := changes.Within(workspace.Writable{Files: a.handled})
		suspects = slices.DeleteFunc(suspects, func(e workspace.Entry) bool { return !e.Existed })
		committed, inRepository := committedTexts(ctx, a.scope.Workspace.Root, suspects.Paths())
		if !inRepository {
			return nil, context.Cause(ctx)
		}
		lost := lostLines(changes)
		return slices.DeleteFunc(suspects, func(e workspace.Entry) bool {
			_, tracked := committed[e.Path]
			if !tracked && e.Deleted && len(e.Old) == 0 {
				return slices.ContainsFunc(changes, isNewAndEmpty) // it may have been moved
			}
			return !wipes(committed[e.Path], string(e.Old), string(e.New), lost)
		}).Paths(), nil
	})
	return err
}

func isNewAndEmpty(e workspace.Entry) bool { return !e.Existed && len(e.New) == 0 }

// committedTexts returns the files as HEAD holds them. It lacks those that are untracked.
func committedTexts(ctx context.Context, root string, paths []string) (texts map[string]string, inRepository bool) {
	var names strings.Builder
	for _, path := range paths {
		fmt.Fprintf(&names, "HEAD:./%s\n", strings.ReplaceAll(path, "\n", " "))
	}
	command := gitcmd.Command(ctx, root, "cat-file", "--batch=%(objectsize)")
	command.Stdin = strings.NewReader(names.String())
	output, err := command.Output()
	if err != nil {
		return nil, false
	}
	texts = map[string]string{}
	reader := bufio.NewReader(bytes.NewReader(output))
	for _, path := range paths {
		header, _ := reader.ReadString('\n')
		var size int
		if _, err := fmt.Sscan(header, &size); err == nil { // otherwise it says that the file is missing
			data := make([]byte, size+1)
			_, _ = io.ReadFull(reader, data)
			texts[path] = string(data[:size])
		}
	}
	return texts, true
}

// lostLines counts how often a changeset removes each line. One that only moves is not lost.
func lostLines(changes workspace.Changeset) map[string]int {
	lost := map[string]int{}
	for _, entry := range changes {
		for line, count := range damage.LineCounts(string(entry.Old)) {
			lost[line] += count
		}
		for line, count := range damage.LineCounts(string(entry.New)) {
			lost[line] -= count
		}
	}
	return lost
}

// wipes reports whether going from the user's text to the new one takes back a passage that was not
// committed. To alter such a passage is ordinary work.
func wipes(committed, users, now string, lost map[string]int) bool {
	head, old, lines := damage.FilledLines(committed), damage.FilledLines(users), damage.FilledLines(now)
	standing := linediff.Changes(head, lines)
	return slices.ContainsFunc(linediff.Changes(head, old), func(edit linediff.Change) bool {
		added := old[edit.ReplStart:edit.ReplEnd]
		gone := slices.DeleteFunc(slices.Clone(added), func(line string) bool { return lost[line] <= 0 })
		if 2*len(gone) < len(added) {
			return false
		}
		if len(lines) == 0 {
			return len(added) > 0
		}
		if len(head) == 0 && len(gone) == len(added) && len(lines) < len(added) {
			return true // an untracked file has given way to something shorter, and no line of it is left
		}
		return !slices.ContainsFunc(standing, func(other linediff.Change) bool {
			meets := other.Start <= edit.End && edit.Start <= other.End
			return meets && (growth(edit) <= 0 || growth(other) > 0)
		})
	})
}

func growth(c linediff.Change) int { return c.ReplEnd - c.ReplStart - (c.End - c.Start) }
