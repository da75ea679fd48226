package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent/damage"
)

// write gives a file a whole new text, unless that would damage it.
func (a *agent) write(path, text string) (workspace.Effect, error) {
	if err := a.outdated(path); err != nil {
		return workspace.Effect{}, err
	}
	old, _ := a.view.Text(path) // Write reports whatever is wrong with the file
	if a.isGenerated(a.canonical(path), cmp.Or(old, a.deletedText(path))) {
		return workspace.Effect{}, errors.New(say("generated", path))
	}
	text, err := damage.Written(path, a.redact(cmp.Or(old, a.deletedText(path))), text)
	if err != nil {
		return workspace.Effect{}, fmt.Errorf("%s was not written: %w", path, err)
	}
	if err := a.keepsUnseen(path, cmp.Or(old, a.deletedText(path)), text, false); err != nil {
		return workspace.Effect{}, err
	}
	return a.view.Write(path, text)
}

// remove deletes a whole file.
func (a *agent) remove(_ context.Context, args arguments) (workspace.Effect, error) {
	if args.Part.isGiven() {
		return workspace.Effect{}, errors.New(say("no_part", "delete"))
	}
	if err := a.outdated(args.Path); err != nil {
		return workspace.Effect{}, err
	}
	old, _ := a.view.Text(args.Path) // Delete reports whatever is wrong with the file
	if err := a.keepsUnseen(args.Path, old, "", true); err != nil {
		return workspace.Effect{}, err
	}
	return a.view.Delete(args.Path)
}

// move renames a file. Under the name of a deleted one, it is a rewrite of that.
func (a *agent) move(_ context.Context, args arguments) (workspace.Effect, error) {
	text, _ := a.view.Text(args.Path) // Move reports whatever is wrong with the file
	if a.isGenerated(a.canonical(args.To), a.deletedText(args.To)) {
		return workspace.Effect{}, errors.New(say("generated", args.To))
	}
	if err := a.keepsUnseen(args.To, a.deletedText(args.To), text, false); err != nil {
		return workspace.Effect{}, err
	}
	return a.view.Move(args.Path, args.To)
}

// noteRewritten takes files that were given a whole new text.
func (a *agent) noteRewritten(entries ...workspace.Entry) {
	for _, entry := range entries {
		if entry.Existed && !entry.Deleted && !slices.Contains(a.outcome.Rewritten, entry.Path) {
			a.outcome.Rewritten = append(a.outcome.Rewritten, entry.Path)
		}
	}
}

// isGenerated reports whether a file is a generator's, which the caller has not named for an edit by hand.
func (a *agent) isGenerated(path, text string) bool {
	if !damage.IsGenerated(path, text) || slices.Contains(a.job.May.Named(), path) {
		return false
	}
	original, _ := a.scope.Workspace.View(nil, workspace.Writable{}).Text(path) // a new file is the change's own
	return damage.IsGenerated(path, original)
}

// warnOfGenerated names the generated files that a program or the shell has changed. Only the caller can
// tell whether it ran the generator.
func (a *agent) warnOfGenerated() {
	changed := a.view.Changeset().Within(workspace.Writable{Files: a.handled})
	changed = slices.DeleteFunc(changed, func(e workspace.Entry) bool {
		return e.Deleted || !a.isGenerated(e.Path, string(e.Old))
	})
	if len(changed) > 0 {
		a.scope.Warn("the worker changed generated files itself (%.500s), and an edit by hand will be lost; "+
			"name the generator in fixCommands to be sure", strings.Join(changed.Paths(), ", "))
	}
}

// refuseBrokenData fails a job that leaves a data file unreadable. triad's own tools refuse such an
// edit, but a program or the shell can make one. It is kept, for the next attempt to mend.
func (a *agent) refuseBrokenData() {
	if a.outcome.StopReason != Completed || a.gaveUp() {
		return
	}
	for _, entry := range a.view.Changeset().Within(a.job.May) {
		err := damage.StillParses(entry.Path, string(entry.Old), string(entry.New))
		if err != nil && !entry.Deleted {
			a.outcome.Report = nil
			a.stop(Malformed, fmt.Sprintf("after the change to %s, %s", entry.Path, err))
			return
		}
	}
}

// outdated refuses to do away with a text that holds someone else's change, which the model has not seen.
func (a *agent) outdated(path string) error {
	if len(a.unread) > 0 && slices.Contains(a.unread, a.canonical(path)) {
		return errors.New(say("outdated", path))
	}
	return nil
}

// deletedText is what a file held before the change deleted it. Writing it anew can lose as much as a rewrite.
func (a *agent) deletedText(name string) string {
	path := a.canonical(name)
	for _, entry := range a.view.Changeset() {
		if entry.Deleted && entry.Path == path {
			return string(entry.Old)
		}
	}
	return ""
}

// edit replaces one passage or, as other agents' edit tools can, every such passage of the file.
func (a *agent) edit(ctx context.Context, args arguments) (workspace.Effect, error) {
	text, err := a.view.Text(args.Path)
	if args.All.isTrue() && err == nil {
		return a.replace(ctx, args)
	}
	old, replacement, err := damage.Passages(args.Path, text, args.Old, args.New)
	if err != nil {
		return workspace.Effect{}, fmt.Errorf("%s was not edited: %w", args.Path, err)
	}
	effect, err := a.view.Edit(args.Path, old, replacement)
	if err != nil {
		return effect, err
	}
	return a.undamaged(effect, old, replacement)
}

// replace keeps to a path if it is given one, since another agent's tool of this name changes one file.
func (a *agent) replace(ctx context.Context, args arguments) (workspace.Effect, error) {
	effect, err := a.view.Replace(ctx, args.Old, args.New, args.Path, args.Glob)
	if err != nil {
		return effect, err
	}
	return a.undamaged(effect, args.Old, args.New)
}

// undamaged returns the effect of putting a passage in the place of old, unless it damages one of the
// files. Generated files are left out of it.
func (a *agent) undamaged(effect workspace.Effect, old, passage string) (workspace.Effect, error) {
	var kept []workspace.Entry
	var generated []string
	for _, entry := range effect.Changes() {
		before, _ := a.view.Bytes(entry.Path, workspace.MaxFileBytes) // it was read a moment ago
		if a.isGenerated(entry.Path, string(before)) {
			generated = append(generated, entry.Path)
			continue
		}
		if err := damage.Edited(entry.Path, string(before), string(entry.New), old, passage); err != nil {
			return workspace.Effect{}, fmt.Errorf("%s was not edited: %w", entry.Path, err)
		}
		kept = append(kept, entry)
	}
	if len(generated) == 0 {
		return effect, nil
	}
	note := say("generated", fmt.Sprintf("%.2000s", strings.Join(generated, ", ")))
	if len(kept) == 0 {
		return workspace.Effect{}, errors.New(note)
	}
	return workspace.Effect{Text: effect.Text + "\nBut " + note, Seen: effect.Seen, Entries: kept}, nil
}
