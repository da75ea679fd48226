package runner

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"triad/engine/api"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

// The functions of this file show people what a run has stored. They read plans and steps of any tool
// by their keys, which never change, and pass over those of another shape.

// Brief returns what a run was asked to do. A pruned run has only its title left.
func (r *Runner) Brief(id string) (api.Brief, error) {
	store, record, err := r.find(id)
	if err != nil {
		return api.Brief{}, err
	}
	priors, followUps, err := store.Linked(record.ID)
	brief := api.Brief{Task: record.Title, Priors: r.summaries(priors...), FollowUps: r.summaries(followUps...)}
	if err != nil || record.Pruned {
		return brief, err
	}
	snapshot, err := store.Plan(record.ID)
	if err != nil {
		return brief, err
	}
	stored, err := run.DecodePlan(record.ID, snapshot)
	var plan struct {
		Task, Question, Acceptance string
		Work                       []api.Excerpt
	}
	_ = json.Unmarshal(stored.Plan, &plan) // a field of another shape stays empty
	brief.Task = cmp.Or(plan.Task, plan.Question, record.Title)
	brief.Acceptance, brief.Reviewed = plan.Acceptance, plan.Work
	return brief, err
}

// eachStep visits the steps of a box, without those of the boxes inside it.
func eachStep(store *journal.Store, runID, box string, nodes []journal.Node,
	visit func(key string, value []byte)) error {
	keys, err := store.StepKeys(runID, box)
	for _, key := range keys {
		inInner := func(n journal.Node) bool { return len(n.Key) > len(box) && strings.HasPrefix(key+"/", n.Key+"/") }
		if slices.ContainsFunc(nodes, inInner) {
			continue
		}
		value, _, err := store.Step(runID, key)
		if err != nil {
			return err
		}
		visit(key, value)
	}
	return err
}

func (r *Runner) boxesOf(id string) (*journal.Store, string, []journal.Node, error) {
	store, record, err := r.find(id)
	if err != nil {
		return nil, "", nil, err
	}
	nodes, err := store.Nodes(record.ID)
	return store, record.ID, nodes, err
}

var callPlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*)/call/(\d{1,2})$`) })

// Transcript returns a box's turns in their order.
func (r *Runner) Transcript(id, key string) ([]api.Turn, error) {
	store, id, nodes, err := r.boxesOf(id)
	if err != nil {
		return nil, err
	}
	turns, byPlace := []api.Turn{}, map[string]int{}
	err = eachStep(store, id, key, nodes, func(place string, value []byte) {
		var step struct {
			dispatch.Answer
			Text   string
			Failed bool
		}
		_ = json.Unmarshal([]byte(r.Keys.Redact(string(value))), &step) // a step of another shape stays empty
		if call := callPlace().FindStringSubmatch(place); call != nil {
			if i, ok := byPlace[call[1]]; ok {
				n, _ := strconv.Atoi(call[2])
				calls := append(turns[i].Calls, make([]api.TurnCall, max(n+1-len(turns[i].Calls), 0))...)
				calls[n].Result, calls[n].Failed, turns[i].Calls = step.Text, step.Failed, calls
			}
		} else if step.ModelID != "" {
			// The calls that follow belong to the second try, where an answer was cut off and asked for again.
			byPlace[strings.TrimSuffix(place, "/room")] = len(turns)
			turns = append(turns, turnOf(step.Answer))
		}
	})
	return turns, err
}

func turnOf(answer dispatch.Answer) api.Turn {
	turn := api.Turn{ModelID: answer.ModelID, Text: answer.Message.Text, Ms: answer.Ms, CutOff: answer.Truncated,
		Rejected: answer.Rejected}
	for _, call := range answer.Message.ToolCalls {
		turn.Calls = append(turn.Calls, api.TurnCall{Name: call.Name, Arguments: call.Arguments})
	}
	return turn
}

// Outputs returns what the commands of one box printed or, for no key, those of every box, oldest first.
func (r *Runner) Outputs(id, key string) ([]api.CommandOutput, error) {
	store, id, nodes, err := r.boxesOf(id)
	outputs := []api.CommandOutput{}
	for _, node := range nodes {
		if err != nil || node.Kind != "commands" || key != "" && node.Key != key {
			continue
		}
		err = eachStep(store, id, node.Key, nodes, func(_ string, value []byte) {
			var trial struct{ Results []api.CommandOutput }
			_ = json.Unmarshal(value, &trial) // a step of another shape stays empty
			for _, result := range trial.Results {
				result.Output = r.Keys.Redact(testreport.Plain(result.Output))
				outputs = append(outputs, result)
			}
		})
	}
	return outputs, err
}
