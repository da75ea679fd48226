package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
)

// clash is why a task's work cannot join the others'.
type clash struct {
	// Why is a few words for the caller, and Complaint the whole for the worker.
	Why, Complaint string
	// Broken are the others' independent tests that it fails. Its next attempt is judged by them too,
	// so that their author can withdraw what this task has changed on purpose.
	Broken proof.IndependentTests
	// box shows it in the call graph.
	box string
}

// merge is a task's work as it would be made after the combined patch, on the files as they are now.
type merge struct {
	Merged  workspace.Changeset `json:"merged,omitempty"`
	Clashes workspace.Changeset `json:"clashes,omitempty"`
}

// join tries all the finished work together. What clashes then goes on from the combined work, one task at a time,
// so that a second try cannot clash with another second try.
func (b *batch) join(ctx context.Context) error {
	order := b.order()
	if err := b.add(ctx, slices.Clone(order)); err != nil {
		return err
	}
	for _, i := range order {
		if err := b.settle(ctx, i); err != nil {
			return err
		}
	}
	b.showJoined()
	_, err := run.Once(b.scope.At(joinedPlace), func() ([]int, error) { return b.joined, nil })
	return err
}

// showJoined ends the call graph with a box that follows the work in the combined patch.
func (b *batch) showJoined() {
	if len(b.joined) == 0 {
		return
	}
	label := run.Label{Kind: "join", Name: "combined patch", After: b.boxesOf(b.joined)}
	if b.joint.Run != nil {
		label.After = append(label.After, b.joint.Run.Box)
	}
	b.scope.At("combined").Open(label).Close("joined", api.BoxDetail{}, nil)
}

// keepOut notes why a task's latest work cannot join the others'.
func (b *batch) keepOut(i int, c clash) {
	m := &b.members[i]
	box := b.scope.At("clash", m.ID, m.runs).Open(run.Label{Kind: "clash", Name: "clash", After: []string{m.box}})
	box.Close("clash", api.BoxDetail{Text: c.Why}, nil)
	c.box = box.Key
	m.clash = &c
}

// add joins those of some tasks that fit. If they harm a test together, it halves them until it has the one to blame.
func (b *batch) add(ctx context.Context, tasks []int) error {
	combined := b.joint.Changes
	joined := slices.Clone(b.joined)
	for _, i := range tasks {
		if !b.members[i].mayJoin || b.missingBefore(i, joined) >= 0 {
			continue
		}
		m, err := b.merge(i, combined)
		if err != nil {
			return err
		}
		if len(m.Clashes) > 0 {
			b.keepOut(i, clash{Why: "its edits clash with others in " + strings.Join(m.Clashes.Paths(), ", ")})
			continue
		}
		combined = combined.With(m.Merged)
		joined = append(joined, i)
	}
	added := joined[len(b.joined):]
	if len(added) == 0 {
		return nil
	}
	var parts []change.SavedChange
	for _, i := range joined {
		parts = append(parts, b.members[i].saved)
	}
	b.joins++
	joint, err := b.session.Join(ctx, b.scope.At("join", b.joins), b.boxesOf(joined), combined, parts)
	switch {
	case err != nil:
		return err
	case joint.Clash == "":
		b.joint, b.joined = joint, joined
		return nil
	case len(added) == 1:
		why := "with the other tasks' work, " + joint.Clash
		b.keepOut(added[0], clash{Why: why, Complaint: joint.Complaint(), Broken: joint.Broken})
		return nil
	}
	half := len(added) / 2
	if err := b.add(ctx, added[:half]); err != nil {
		return err
	}
	return b.add(ctx, added[half:])
}

// missingBefore returns a task that task i starts from and that has not joined, or else -1.
func (b *batch) missingBefore(i int, joined []int) int {
	for _, earlier := range b.Tasks[i].After {
		if !slices.Contains(joined, earlier) {
			return earlier
		}
	}
	return -1
}

// merge is journaled, since the user may be editing the files.
func (b *batch) merge(i int, combined workspace.Changeset) (merge, error) {
	m := b.members[i]
	return run.Once(b.scope.At("merge", m.ID, m.runs, b.joins, combined.Hash()[:12]), func() (merge, error) {
		merged, clashes := b.scope.Workspace.RebaseOver(combined, m.saved.Changes)
		return merge{merged, clashes}, nil
	})
}

// settle works on a task until it has joined, or never will.
func (b *batch) settle(ctx context.Context, i int) error {
	m := &b.members[i]
	for !slices.Contains(b.joined, i) {
		var err error
		missing := b.missingBefore(i, b.joined)
		switch {
		case m.runs > 0 && !m.mayJoin:
			return nil
		case missing >= 0:
			m.end(nil, fmt.Sprintf("It starts from task %q, which was not accepted.", b.Tasks[missing].ID))
			return nil
		case m.runs == 0:
			err = b.delegate(ctx, i, &Share{Foundation: b.joint.Changes})
		case m.clash == nil:
			// It was only waiting for a task that it starts from.
		case m.attempts >= b.Retries+len(b.Role.ModelIDs()):
			m.end(new(false), "No attempt is left, and "+m.clash.Why+".")
			return nil
		default:
			err = b.redo(ctx, i)
		}
		if err == nil {
			err = b.add(ctx, []int{i})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// redo has a task's worker go on from the combined work, with as much of its own as merges with that.
func (b *batch) redo(ctx context.Context, i int) error {
	m := &b.members[i]
	merged, err := b.merge(i, b.joint.Changes)
	if err != nil {
		return err
	}
	prior := Prior{RunID: m.RunID, Context: b.Context, ToRedo: m.clash.Complaint}
	if len(merged.Clashes) > 0 {
		prior.ToRedo = change.Carried{Clashes: merged.Clashes}.ToRedo(b.scope.Setup)
	}
	prior.Change = change.SavedChange{Changes: merged.Merged, Overwrites: m.saved.Overwrites}
	tests := *cmp.Or(m.saved.Independent, &proof.IndependentTests{})
	tests.Adopt(m.clash.Broken)
	if m.saved.Independent != nil || len(tests.Files) > 0 {
		prior.Change.Independent = &tests
	}
	return b.delegate(ctx, i, &Share{Foundation: b.joint.Changes, prior: prior})
}
