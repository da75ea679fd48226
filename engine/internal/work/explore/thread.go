package explore

import (
	"context"

	"triad/engine/internal/project/git"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/work/agent"
)

// RecapPlace is where a run keeps its Recap, or a type that embeds it.
const RecapPlace = "recap"

// Recap is what a later question needs to know of a review or of an earlier question.
type Recap struct {
	// Prior is the question that this one followed up. Length counts the runs of the chain, this one included.
	Prior  string `json:"prior,omitempty"`
	Length int    `json:"length"`
	// Asked is what the models were asked, for one that has no conversation to go on from.
	Asked    string        `json:"asked"`
	Models   []string      `json:"models"`
	Explore  bool          `json:"explore,omitempty"`
	Revision *git.Revision `json:"revision,omitempty"`
}

// Thread is one model's conversation, with all that a later request must repeat to have the same prefix.
type Thread struct {
	System       string              `json:"system"`
	Tools        []string            `json:"tools,omitempty"`
	Commands     []string            `json:"commands,omitempty"`
	MaxSteps     int                 `json:"maxSteps,omitempty"`
	Conversation *agent.Conversation `json:"conversation,omitempty"`
	// Explore is that of the call, whether or not this model could use tools.
	Explore bool `json:"explore,omitempty"`
}

// ThreadOf returns the thread that a job leaves.
func ThreadOf(job agent.Job, result agent.Result) Thread {
	return Thread{
		System: job.System, Tools: job.Tools, Commands: job.Commands, MaxSteps: job.MaxSteps,
		Conversation: result.Conversation,
	}
}

// Job goes on in the thread. A review's check tool is still offered, for the prefix's sake, but runs nothing.
func (t Thread) Job(modelID, brief, followUp string) agent.Job {
	job := agent.Job{
		ModelID: modelID, System: t.System, Tools: t.Tools, Commands: t.Commands, MaxSteps: t.MaxSteps,
		Brief: brief, Continue: t.Conversation, FollowUp: followUp,
	}
	if len(t.Commands) > 0 {
		job.Check = func(context.Context, run.Scope, workspace.Changeset, int) (string, workspace.Changeset, error) {
			return "Commands cannot be run in a follow-up question. Answer from what you can read.", nil, nil
		}
	}
	return job
}

// Keep stores the thread for later runs, if it has a conversation.
func (t Thread) Keep(root run.Scope) error {
	if t.Conversation == nil {
		return nil
	}
	_, err := run.Once(root.At("thread", t.Conversation.ModelID), func() (Thread, error) { return t, nil })
	return err
}

// KeptThread returns the thread that an earlier run kept of a model. Where it kept none, there is no conversation.
func KeptThread(prior run.Prior, modelID string) (thread Thread, err error) {
	err = prior.Step(&thread, "thread", modelID)
	return thread, err
}
