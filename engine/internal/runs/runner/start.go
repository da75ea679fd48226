package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
)

const titleRunes = 120

// Call starts a run of a tool, or finds the run that its operationId or resumeFrom names, and waits.
func (r *Runner) Call(ctx context.Context, name string, data []byte, wait Wait) (api.Result, error) {
	tool := r.Tools[name]
	arguments, err := tool.decode(data)
	if err != nil {
		return nil, err
	}
	store, err := r.Journal()
	if err != nil {
		return nil, err
	}
	common := *arguments.Common()
	wanted := journal.NewRun{Tool: name, OperationID: common.OperationID, Budget: budgetOf(common.Budget)}
	wanted.Workspace, err = r.workspaceFor(store, tool, arguments)
	if err != nil {
		return nil, err
	}
	wanted.InputHash = inputHash(name, arguments, wanted.Workspace)
	earlier, found, err := findEarlier(store, cmp.Or(resumeFrom(arguments), common.OperationID), wanted.InputHash)
	switch {
	case err != nil:
		return nil, err
	case resumeFrom(arguments) == "" && found:
		return r.replay(ctx, earlier.ID, wait)
	case resumeFrom(arguments) == "":
		return r.start(ctx, wanted, arguments, wait)
	case !found:
		return nil, fault.New(fault.NotFound,
			"resumeFrom names no run; pass the result's operationId, or leave it out to start afresh")
	case earlier.Status != journal.Done:
		return r.Resume(ctx, earlier.ID, common.Budget, wait)
	case earlier.Verdict == api.VerdictPassed:
		return r.replay(ctx, earlier.ID, wait)
	}
	// A run that ended without passing stays as it is; a new one takes over the stages that passed.
	*arguments.(resumer).Resumes() = earlier.ID
	if wanted.OperationID == earlier.OperationID || wanted.OperationID == earlier.ID {
		wanted.OperationID = ""
	}
	return r.start(ctx, wanted, arguments, wait)
}

// flaggedWorkspace gives --workspace as if the call had named it, so that the root or the home folder
// is refused, where a mere default would give way to the next one.
func (r *Runner) flaggedWorkspace() string {
	dir := strings.TrimSpace(r.Workspace)
	switch {
	case dir == "" || strings.HasPrefix(dir, "${"): // a host with no project open leaves its placeholder
		return ""
	case strings.HasPrefix(dir, "~"):
		return dir
	}
	absolute, _ := filepath.Abs(dir) // Resolve reports a working directory that is gone
	return absolute
}

// resumer is implemented by arguments that can name an earlier run of the same call to go on from.
type resumer interface{ Resumes() *string }

func resumeFrom(arguments Args) string {
	if named, ok := arguments.(resumer); ok {
		return *named.Resumes()
	}
	return ""
}

// inputHash leaves out what may differ between a call and its repetition or resumption. Stored runs
// are found by it, so an argument that is absent must add nothing: give each optional one omitempty.
func inputHash(name string, arguments Args, root string) string {
	var fields map[string]any
	encoded, _ := json.Marshal(arguments)
	_ = json.Unmarshal(encoded, &fields)
	for _, key := range []string{"budget", "operationId", "resumeFrom", "workspace"} {
		delete(fields, key)
	}
	encoded, _ = json.Marshal([]any{name, root, fields})
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// findEarlier looks an operation up. A run that was given no operationId goes by its run id.
func findEarlier(store *journal.Store, operationID, hash string) (journal.Run, bool, error) {
	if operationID == "" {
		return journal.Run{}, false, nil
	}
	earlier, err := store.ByOperation(operationID)
	if fault.KindOf(err) == fault.NotFound {
		earlier, err = store.Get(operationID)
	}
	switch {
	case fault.KindOf(err) == fault.NotFound:
		return earlier, false, nil
	case err == nil && earlier.InputHash != hash:
		err = fault.New(fault.Conflict, "operationId %q belongs to run %s, which had other input; "+
			"repeat that call's arguments and workspace exactly, or use a new operationId", operationID, earlier.ID)
	}
	return earlier, true, err
}

func (r *Runner) replay(ctx context.Context, id string, wait Wait) (api.Result, error) {
	result, err := r.Wait(ctx, id, wait)
	if adviser, ok := result.(api.Adviser); ok {
		adviser.Replayed()
	}
	return result, err
}

func (r *Runner) start(ctx context.Context, wanted journal.NewRun, arguments Args, wait Wait) (api.Result, error) {
	endTurn := awaitTurn()
	defer endTurn()
	setup, err := r.setup(wanted.Workspace)
	if err != nil {
		return nil, err
	}
	leave, err := r.admit(r.Tools[wanted.Tool], setup)
	if err == nil {
		err = r.plan(ctx, setup, arguments, &wanted)
	}
	var record journal.Run
	var owner *journal.Owner
	if err == nil {
		record, owner, err = setup.Journal.Start(wanted)
	}
	if owner == nil {
		leave()
		if err != nil {
			return nil, err
		}
		return r.replay(ctx, record.ID, wait) // another process took the operationId first
	}
	started := r.launch(record, owner, setup, wanted.Snapshot, false, leave)
	endTurn()
	result, err := r.await(ctx, record.ID, started, wait)
	if ctx.Err() == nil {
		return result, err
	}
	// Only the call that started a run takes it along when it is cancelled.
	return started.abandon()
}

// abandon cancels a run, and returns what it had finished.
func (l *live) abandon() (api.Result, error) {
	l.cancel(errCancelled)
	<-l.done
	return l.outcome()
}

// plan lets the tool check its arguments, and fills in what the run keeps.
func (r *Runner) plan(ctx context.Context, setup run.Setup, arguments Args, wanted *journal.NewRun) error {
	if err := r.checkBudget(wanted.Budget, setup); err != nil {
		return err
	}
	go setup.Secrets.Text("") // so that the project's secret files are read meanwhile
	plan, err := r.Tools[wanted.Tool].prepare(ctx, setup, arguments)
	if err != nil {
		return err
	}
	for _, id := range plan.ModelIDs() {
		target, err := setup.Config.Target(id)
		if err == nil {
			err = dispatch.Affordable(target, wanted.Budget, setup.Config.Settings)
		}
		if err != nil {
			return err
		}
		// A key can be redacted only once it has been read. A missing one is reported by the call that needs it.
		_, _ = r.Configs.Key(ctx, target)
	}
	if setup.Secrets.Known(wanted.OperationID) != wanted.OperationID {
		return fault.New(fault.Argument, "operationId holds a key, and would be stored; make up another id")
	}
	snapshot, err := run.EncodePlan(plan, namedIgnored(setup, arguments))
	wanted.Snapshot = setup.Secrets.JSON(snapshot)
	wanted.Priors = priorsOf(arguments, plan)
	wanted.Title = title(setup.Secrets.Text(plan.Title()))
	return cmp.Or(err, ctx.Err())
}

// namedIgnored reads `files`, which means the same in every tool's arguments.
func namedIgnored(setup run.Setup, arguments Args) workspace.Writable {
	var named struct{ Files []string }
	encoded, _ := json.Marshal(arguments)
	_ = json.Unmarshal(encoded, &named)
	if setup.Workspace == nil {
		return workspace.Writable{}
	}
	return setup.Workspace.Ignored(named.Files)
}

func title(text string) string {
	runes := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 8*titleRunes)], "")), " "))
	if len(runes) > titleRunes {
		return string(runes[:titleRunes]) + "…"
	}
	return string(runes)
}

func budgetOf(budget *float64) *decimal.Decimal {
	if budget == nil {
		return nil
	}
	return new(decimal.NewFromFloat(*budget))
}

func (r *Runner) checkBudget(budget *decimal.Decimal, setup run.Setup) error {
	limit := decimal.NewFromFloat(setup.Config.Settings.RunBudget)
	if budget == nil || limit.IsZero() || !budget.GreaterThan(limit) {
		return nil
	}
	return fault.New(fault.Guard, "budget %s is above runBudget %s; ask for at most that, "+
		"or have the user raise settings.runBudget in %s", budget, limit, r.Configs.Path())
}

// Resume carries on a run that has stopped. One that is running or done is waited for instead.
func (r *Runner) Resume(ctx context.Context, id string, budget *float64, wait Wait) (api.Result, error) {
	store, record, err := r.findWhole(id)
	if err != nil {
		return nil, err
	}
	if record.Status == journal.Done || record.Status == journal.Running {
		return r.Wait(ctx, record.ID, wait)
	}
	snapshot, err := store.Plan(record.ID)
	if err != nil {
		return nil, err
	}
	// A run of a newer release is refused before it is claimed, so that it stays as that release left it.
	if _, err := run.DecodePlan(record.ID, snapshot); err != nil {
		return nil, err
	}
	setup, err := r.setup(record.Workspace)
	if err != nil {
		return nil, err
	}
	leave, err := r.admit(r.Tools[record.Tool], setup)
	err = cmp.Or(err, r.checkBudget(budgetOf(budget), setup))
	if err != nil {
		leave()
		return nil, err
	}
	claimed, owner, err := store.Claim(record.ID, budgetOf(budget))
	if err != nil {
		leave()
		if errors.Is(err, journal.ErrDone) || errors.Is(err, journal.ErrRunning) {
			return r.Wait(ctx, record.ID, wait) // another process was first
		}
		return nil, err
	}
	resumed := r.launch(claimed, owner, setup, snapshot, true, leave)
	result, err := r.await(ctx, record.ID, resumed, wait)
	if ctx.Err() == nil || wait.For >= 0 {
		return result, err
	}
	// A caller who waits to the end has no time-out, so its cancellation is meant for the run.
	return resumed.abandon()
}

const (
	startsAtOnce = 4
	// longestTurn keeps a run that is slow to start, as on a large diff, from holding up the others.
	longestTurn = 20 * time.Millisecond
)

var starting = make(chan struct{}, startsAtOnce)

// awaitTurn starts a burst of runs a few at a time. Started together, they would share the processors,
// ask their models at the same late moment, and meet again after every answer.
func awaitTurn() (end func()) {
	starting <- struct{}{}
	end = sync.OnceFunc(func() { <-starting })
	time.AfterFunc(longestTurn, end)
	return end
}
