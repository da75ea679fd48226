package change

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
)

// link is the patch of one run in a chain of follow-ups, with what the files show of it.
type link struct {
	runID string
	workspace.Patch
	workspace.Presence
}

func (s SavedChange) link(setup run.Setup, runID string) link {
	patch := workspace.Patch{Changes: s.Changes, Earlier: s.Earlier, RecordFile: record(setup.Journal, runID)}
	return link{runID: runID, Patch: patch}
}

// chain returns the patches that a run's change was made on, the oldest first, and then its own.
func (s SavedChange) chain(setup run.Setup, runID string) ([]link, error) {
	var chain []link
	if len(s.EarlierRuns) == 0 && len(s.Earlier) > 0 { // it does not say whose work that is
		chain = append(chain, link{Patch: workspace.Patch{Changes: s.Earlier}})
	}
	for i, id := range s.EarlierRuns {
		earlier, err := Load(setup, id)
		if err != nil {
			return nil, err
		}
		if i == 0 && len(earlier.EarlierRuns) == 0 {
			chain, _ = earlier.chain(setup, id) // that reads nothing
			continue
		}
		chain = append(chain, earlier.link(setup, id))
	}
	return append(chain, s.link(setup, runID)), nil
}

// lookFor finds what the files show of each link. It looks under the later ones, since a follow-up may have
// rewritten or removed what an earlier run wrote.
func lookFor(ws *workspace.Workspace, chain []link) (err error) {
	var peeled workspace.Changeset
	for i := range slices.Backward(chain) {
		chain[i].Presence, err = ws.Presence(peeled, chain[i].Patch)
		if err != nil {
			return err
		}
		if i > 0 {
			without, _ := ws.RebaseOver(peeled, chain[i].Shown.Reverse())
			peeled = peeled.With(without)
		}
	}
	return nil
}

// Carried is what a follow-up takes over from an earlier run.
type Carried struct {
	SavedChange
	// Clashes is the work that does not merge with the files as they are now, so that a worker must redo it.
	Clashes workspace.Changeset
	// Reverted are the files in which the user has taken back applied work. They stay as they are.
	Reverted []string
}

// Carry splits the work of an earlier run, and of those that it went on from, into what the workspace has by
// now and what is still to be written. The latter is merged with the files as they are.
func Carry(setup run.Setup, runID string, saved SavedChange) (Carried, error) {
	chain, err := saved.chain(setup, runID)
	if err == nil {
		err = lookFor(setup.Workspace, chain)
	}
	if err != nil {
		return Carried{}, err
	}
	carried := Carried{SavedChange: SavedChange{AuthorID: saved.AuthorID, Independent: saved.Independent}}
	for _, l := range chain {
		carried.add(setup.Workspace, l)
	}
	if len(carried.Changes) > 0 {
		carried.Run, carried.Objections, carried.Overwrites = saved.Run, saved.Objections, saved.Overwrites
	}
	// What was said of the work holds after a clean merge. The commands run again before it is written.
	if evidence, known := saved.Evidence(); known && len(carried.Clashes) == 0 {
		evidence.Subject = carried.Whole().Hash()
		if evidence.Opinion.Subject == saved.Proof.Subject {
			evidence.Opinion.Subject = evidence.Subject
		}
		carried.Proof = &evidence
	}
	return carried, nil
}

func (c *Carried) add(ws *workspace.Workspace, l link) {
	lacking := l.Lacking(l.Changes)
	// A patch that has been applied may be edited at will. Reverted whole, it is as good as undone.
	if l.Applied != "" && len(l.Has) > 0 {
		c.Reverted = append(c.Reverted, l.Lacks...)
		lacking = nil
	}
	merged, clashes := ws.RebaseOver(c.Changes, lacking)
	c.Changes = c.Changes.With(merged)
	c.Clashes = c.Clashes.With(clashes)
	there := l.Changes.Without(lacking)
	c.Earlier = c.Earlier.With(there)
	if len(there) > 0 && l.runID != "" {
		c.EarlierRuns = append(c.EarlierRuns, l.runID)
	}
}

// Presence tells how much of a run's patch the files show. Without a workspace it goes by the record.
func Presence(setup run.Setup, runID string) (workspace.Presence, error) {
	saved, err := Load(setup, runID)
	if err != nil || len(saved.Changes) == 0 {
		return workspace.Presence{}, err
	}
	own := saved.link(setup, runID)
	ws := setup.Workspace
	if ws == nil {
		return own.LastLeft()
	}
	presence, err := ws.Presence(nil, own.Patch)
	if err != nil || presence.Whole() || presence.Transaction == "" {
		return presence, err
	}
	later, err := followUps(setup, runID)
	chain := append([]link{own}, later...)
	if err == nil && len(later) > 0 {
		if err := lookFor(ws, chain); err == nil && chain[0].Whole() {
			return chain[0].Presence, nil
		}
	}
	if presence.Applied != "" || len(presence.Kept) > 0 || len(presence.Has) == 0 {
		return presence, nil
	}
	// A second try at the same task often shares lines with the first, which was undone all the same.
	_, err = neighbourWithout(setup, own, func(without workspace.Changeset) bool {
		under, err := ws.Presence(without, own.Patch)
		if err == nil && len(under.Has) == 0 {
			presence = under
		}
		return len(presence.Has) == 0
	})
	return presence, err
}

// followUps returns the patches of the runs that go on from one, directly or not, the oldest first.
func followUps(setup run.Setup, runID string) (links []link, err error) {
	tasks, err := setup.Journal.Children(runID)
	if err != nil {
		return nil, err
	}
	ids := []string{runID}
	for _, task := range tasks { // what goes on from one of a batch's tasks rests on the batch's patch
		ids = append(ids, task.ID)
	}
	for i := 0; i < len(ids); i++ {
		_, later, err := setup.Journal.Linked(ids[i])
		if err != nil {
			return nil, err
		}
		for _, r := range later {
			if !slices.Contains(ids, r.ID) {
				ids = append(ids, r.ID)
			}
		}
	}
	for _, id := range slices.Sorted(slices.Values(ids[1+len(tasks):])) {
		saved, err := Load(setup, id)
		if err != nil {
			return nil, err
		}
		links = append(links, saved.link(setup, id))
	}
	return links, nil
}

// diffToRedo bounds the clashing work that a worker is shown.
const diffToRedo = 24_000

// ToRedo is the clashing work, as a part of a worker's instruction. It is empty if there is none.
func (c Carried) ToRedo(setup run.Setup) string {
	if len(c.Clashes) == 0 {
		return ""
	}
	return "Others have edited the same lines, so this part of the earlier work is NOT in the files. Read those " +
		"files again and redo it there, keeping their edits:\n\n" +
		prompt.Fence(clip.Middle(setup.DiffForModel(c.Clashes), diffToRedo))
}

// Warnings tell the caller which parts of the earlier work are not taken over.
func (c Carried) Warnings() (warnings []string) {
	if len(c.Clashes) > 0 {
		warnings = append(warnings, fmt.Sprintf("the prior work clashes with later edits to %.500s, "+
			"so the worker was asked to redo it there", strings.Join(c.Clashes.Paths(), ", ")))
	}
	if len(c.Reverted) > 0 {
		warnings = append(warnings, fmt.Sprintf("the prior work has been taken back in %.500s, and is left so",
			strings.Join(c.Reverted, ", ")))
	}
	return warnings
}

// CheckNothingToRedo refuses a follow-up in which no worker could redo the work that clashes.
func (c Carried) CheckNothingToRedo() error {
	if len(c.Clashes) == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "the prior run's change no longer fits the workspace; have a worker redo it, "+
		"or leave that run out of the call to start afresh: %w", workspace.Conflict(c.Clashes.Paths()))
}
