package delegate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/change"
	"triad/engine/internal/work/proof"
)

// maxReasonBytes keeps a task's row short. Its own run has the whole reason.
const maxReasonBytes = 200

// batch is a plan with tasks being carried out. The tasks work side by side, but join in a fixed order,
// so that the result does not depend on which of them was quicker.
type batch struct {
	Plan
	scope   run.Scope
	session *change.Session
	members []member
	// joined are the members whose work is in joint, in the order of joining.
	joined []int
	joint  change.Joint
	// joins numbers the places at which work was tried together.
	joins int
}

// member is how one task stands.
type member struct {
	api.TaskResult
	// saved is the work of its latest run, and mayJoin says that nothing speaks against it but old failures.
	saved   change.SavedChange
	mayJoin bool
	// attempts counts those of all its runs.
	runs, attempts int
	// clash is set while its work cannot join the others'.
	clash *clash
	// box stands for its latest run in the call graph.
	box string
}

func executeBatch(ctx context.Context, scope run.Scope, plan Plan) (*api.DelegateResult, error) {
	b := &batch{Plan: plan, scope: scope, members: make([]member, len(plan.Tasks))}
	spec := change.Spec{Testing: plan.Testing, May: plan.listed()}
	spec.FixCommands = nil // each task has run them
	for i, task := range plan.Tasks {
		b.members[i].ID = task.ID
		b.members[i].end(nil, "The batch stopped before it was judged.")
		spec.Task += task.Args.Task + "\n"
		spec.May.Any = spec.May.Any || !task.Listed
	}
	var err error
	b.session, err = change.Begin(ctx, scope, spec)
	defer b.session.Close()
	b.joint.Checked = b.session.Unchecked(change.Draft{})
	if err == nil {
		err = b.work(ctx)
	}
	if err == nil {
		err = b.join(ctx)
	}
	return b.deliver(ctx, err)
}

// work runs each task once, as soon as those that it starts from are done and there is room.
func (b *batch) work(ctx context.Context) error {
	type ending struct {
		task int
		err  error
	}
	ended := make(chan ending)
	waiting := b.order()
	done := map[int]bool{}
	running := 0
	var stopped error
	for {
		next := slices.IndexFunc(waiting, func(i int) bool {
			return !slices.ContainsFunc(b.Tasks[i].After, func(earlier int) bool { return !done[earlier] })
		})
		switch {
		case next >= 0 && running < max(b.Parallel, 1) && stopped == nil:
			i := waiting[next]
			waiting = slices.Delete(waiting, next, next+1)
			running++
			go func() { ended <- ending{i, b.start(ctx, i)} }()
		case running > 0:
			e := <-ended
			running--
			done[e.task] = true
			stopped = cmp.Or(stopped, e.err)
		default:
			return stopped
		}
	}
}

// start leaves a task for later if the work that it starts from does not fit together yet.
func (b *batch) start(ctx context.Context, i int) (err error) {
	defer run.Recover(&err)
	var foundation workspace.Changeset
	for _, earlier := range b.ancestors(i) {
		merged, clashes := b.members[earlier].saved.Changes.Onto(foundation)
		if !b.members[earlier].mayJoin || len(clashes) > 0 {
			return nil
		}
		foundation = foundation.With(merged)
	}
	return b.delegate(ctx, i, &Share{Foundation: foundation})
}

// ancestors are the tasks that one starts from, directly or not, in the order of joining.
func (b *batch) ancestors(i int) []int {
	order := b.order()
	needed := slices.Clone(b.Tasks[i].After)
	for _, task := range slices.Backward(order) {
		if slices.Contains(needed, task) {
			needed = append(needed, b.Tasks[task].After...)
		}
	}
	return slices.DeleteFunc(order, func(task int) bool { return !slices.Contains(needed, task) })
}

// delegate gives a task one more run of its own.
func (b *batch) delegate(ctx context.Context, i int, share *Share) error {
	m, task := &b.members[i], b.Tasks[i]
	share.Goal, share.AttemptsUsed = b.Task, m.attempts
	place := b.scope.At("task", task.ID, m.runs)
	m.runs++
	child := run.Child{Name: task.ID, Tool: "team_delegate", Args: &task.Args, Given: share}
	child.After = b.boxesOf(task.After)
	if m.clash != nil {
		child.After, child.Rework = []string{m.clash.box}, true
	}
	m.box = place.Key
	var result *api.DelegateResult
	call := func() error {
		answer, err := place.Child(ctx, child)
		result, _ = answer.(*api.DelegateResult)
		if result != nil {
			m.RunID = result.RunID
		}
		return err
	}
	// A task whose own set-up has stopped working must not hold up the others for good.
	refusal, err := run.Once(place.At("refusal"), func() (string, error) {
		err := call()
		if err != nil && slices.Contains([]fault.Kind{fault.Argument, fault.Sandbox, fault.Guard}, fault.KindOf(err)) {
			return err.Error(), nil
		}
		return "", err
	})
	m.mayJoin, m.clash = false, nil
	if refusal != "" {
		m.end(nil, refusal)
		return nil
	}
	if err == nil && result == nil {
		err = call() // it is read back from the journal
	}
	if err == nil {
		m.saved, err = change.Load(b.scope.Setup, m.RunID)
	}
	if err != nil {
		return err
	}
	decision := proof.Decide(*m.saved.Proof)
	m.attempts += len(result.Attempts) / max(b.Candidates, 1)
	m.Stat = result.Changes.Stat
	m.mayJoin = decision.Accepted || decision.OnlyOldFailures
	if !m.mayJoin {
		m.end(result.Accepted, decision.Reason)
	}
	return nil
}

func (b *batch) boxesOf(tasks []int) (boxes []string) {
	for _, i := range tasks {
		boxes = append(boxes, b.members[i].box)
	}
	return boxes
}

// end gives a task that is not accepted its verdict.
func (m *member) end(accepted *bool, reason string) {
	m.Accepted, m.Level = accepted, api.ProofNone
	short := clip.Head(reason, maxReasonBytes, "…")
	m.Reason = strings.Join(strings.Fields(short), " ")
}

// deliver keeps the combined patch, and applies it unless some of its tasks still leave failures.
func (b *batch) deliver(ctx context.Context, stopped error) (*api.DelegateResult, error) {
	saved := change.SavedChange{}
	saved.Take(b.joint.Checked)
	saved.Run = saved.Run.Passing()
	saved.Proof.Stopped = stopped != nil
	result := &api.DelegateResult{Role: b.Role.Name, Attempts: []api.Attempt{}, Sandbox: b.joint.Before.Report()}
	var err error
	result.Changes, err = saved.Save(b.scope)
	result.Changes.Diff = ""
	err = cmp.Or(stopped, err)
	isUnlisted := func(i int) bool { return !b.Tasks[i].Listed }
	switch {
	case err != nil || len(saved.Changes) == 0:
	case proof.Decide(*saved.Proof).Accepted && b.Apply && !slices.ContainsFunc(b.joined, isUnlisted):
		err = saved.ApplyAccepted(ctx, b.scope, &result.RunInfo, &result.Changes)
	default:
		result.Next = change.ApplyCall(b.scope.ID)
	}
	change.WarnOfChangedTests(b.scope, saved.Changes)
	result.Checks = change.Attempt{Checked: b.joint.Checked}.Checks()
	result.Proof = saved.Proof.Proof()
	for i, check := range result.Checks {
		if len(result.Checks) > 1 && check.After != nil && *check.After == 0 {
			result.Checks[i].Tail = "" // with a command for each task, their last lines would crowd out the rest
		}
	}
	if err == nil {
		b.conclude(result, proof.Decide(*saved.Proof))
	}
	for _, m := range b.members {
		result.Tasks = append(result.Tasks, m.TaskResult)
	}
	return result, err
}

// conclude judges the joined tasks by the combined patch, and the batch by its tasks.
func (b *batch) conclude(result *api.DelegateResult, decision proof.Decision) {
	for n, i := range b.joined {
		m := &b.members[i]
		switch {
		case decision.Rejected: // by the recheck before the apply
			m.end(new(false), decision.Reason)
		case b.joint.Unexcused[n] != "":
			m.end(nil, b.joint.Unexcused[n]+".")
		default:
			m.Accepted, m.Level, m.Reason = new(true), m.saved.Proof.LevelIfExcused(), ""
		}
	}
	left := 0
	for _, m := range b.members {
		if m.Accepted == nil || !*m.Accepted {
			left++
		}
		if m.Accepted != nil && !*m.Accepted {
			result.Accepted = new(false)
		}
	}
	if left == 0 {
		result.Accepted = new(true)
	} else if decision.Accepted || len(b.joined) == 0 {
		const advice = "%d of %d tasks were not accepted; go on with each by its runId as prior."
		result.Proof.Reason = fmt.Sprintf(advice, left, len(b.members))
	}
}
