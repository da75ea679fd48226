package delegate

import (
	"cmp"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/agent"
	"triad/engine/internal/work/change"
)

const (
	// conversationPlace is where a finished run keeps its last worker's conversation.
	conversationPlace = "conversation"
	// joinedPlace is where a finished batch keeps which of its tasks are in its patch.
	joinedPlace = "joined"
	// maxEarlierTaskBytes keeps a long chain of instructions within a model's context.
	maxEarlierTaskBytes = 16_000
)

// Prior is what a delegation takes over from the run that it goes on from.
type Prior struct {
	RunID string `json:"runId"`
	// Tasks are the instructions of the runs before this one, the first one first.
	Tasks  []string           `json:"tasks"`
	Change change.SavedChange `json:"change"`
	// Context is that of the prior run, which its conversation holds already.
	Context string `json:"context,omitempty"`
	// Unlisted says that a part of the change is still unapplied and was made without a list of files.
	Unlisted bool `json:"unlisted,omitempty"`
	// ToRedo shows the worker what did not merge with the files.
	ToRedo string `json:"toRedo,omitempty"`

	// carried is set only while the plan is prepared.
	carried change.Carried
}

// loadPrior returns an earlier delegation's plan, whose arguments are the defaults, and what is taken over from it.
func loadPrior(setup run.Setup, runID string) (earlier Plan, prior Prior, _ error) {
	record, err := setup.Prior(runID, "team_delegate")
	if err != nil || record.ID == "" {
		return earlier, prior, err
	}
	if err := cmp.Or(record.CheckWorkspace(), record.Plan(&earlier)); err != nil {
		return earlier, prior, err
	}
	var joined []int
	if err := record.Step(&joined, joinedPlace); err != nil {
		return earlier, prior, err
	}
	earlier = earlier.asOneTask(joined)
	tasks := append(earlier.Prior.Tasks, clip.Middle(earlier.Task, maxEarlierTaskBytes))
	prior = Prior{RunID: record.ID, Tasks: tasks, Context: earlier.Context}
	if err := run.CheckChain(len(prior.Tasks) + 1); err != nil {
		return earlier, prior, err
	}
	saved, err := change.Load(setup, record.ID)
	if err == nil {
		prior.carried, err = change.Carry(setup, record.ID, saved)
	}
	prior.Change = prior.carried.SavedChange
	prior.ToRedo = prior.carried.ToRedo(setup)
	prior.Change.Run, prior.Change.Objections = nil, nil
	prior.Unlisted = len(prior.Change.Changes) > 0 && (earlier.Prior.Unlisted || earlier.listed().IsEmpty())
	return earlier, prior, err
}

// asOneTask is a batch as a follow-up takes it: the instructions and commands of the tasks in its patch,
// or of them all if it has none.
func (p Plan) asOneTask(joined []int) Plan {
	var commands []string
	for i, task := range p.Tasks {
		if len(joined) > 0 && !slices.Contains(joined, i) {
			continue
		}
		p.Task += "\n\n- " + task.Args.Task
		if task.Args.Acceptance != p.Acceptance {
			p.Task += "\n  Acceptance: " + task.Args.Acceptance
		}
		commands = union(commands, task.Args.Commands)
	}
	p.Commands = listOr(commands, p.Commands)
	return p
}

func keepConversation(scope run.Scope, last change.Attempt) error {
	if len(last.Workers) == 0 {
		return nil
	}
	_, err := run.Once(scope.At(conversationPlace), func() (*agent.Conversation, error) {
		return last.Workers[0].Conversation, nil
	})
	return err
}

// Redo implements change.Redoer. The follow-up takes its other arguments from the prior run.
func (Plan) Redo(runID string, _ change.SavedChange) *api.Next {
	return api.FollowUpCall("team_delegate", map[string]any{"task": change.RedoTask, "prior": runID})
}
