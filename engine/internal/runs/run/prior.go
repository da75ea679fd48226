package run

import (
	"encoding/json"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
)

// MaxChain is how many runs may build on one another through `prior`.
const MaxChain = 50

// Prior is an earlier run that a call builds on. The zero value is none: its ID is empty, and its
// methods read nothing.
type Prior struct {
	journal.Run
	setup Setup
}

// Prior returns the run that a call names as `prior`, or none for a blank id. It must be done, and of one of the tools.
func (s Setup) Prior(id string, tools ...string) (Prior, error) {
	prior, err := s.PriorSoFar(id, tools...)
	if err == nil && prior.ID != "" && prior.Status != journal.Done {
		return Prior{}, notDone(prior.Run)
	}
	return prior, err
}

// PriorSoFar is Prior, but also takes a run that has stopped with a part of its result.
func (s Setup) PriorSoFar(id string, tools ...string) (Prior, error) {
	id = strings.TrimSpace(id)
	if id == "" {
		return Prior{}, nil
	}
	record, err := s.Journal.Get(id)
	switch {
	case err != nil:
		return Prior{}, fault.New(fault.KindOf(err), "prior: %w", err)
	case !slices.Contains(tools, record.Tool):
		return Prior{}, fault.New(fault.Argument, "prior: run %s is one of %s; give the runId of an earlier %s",
			record.ID, record.Tool, strings.Join(tools, " or "))
	case record.Pruned:
		return Prior{}, fault.New(fault.NotFound,
			"prior: run %s has been pruned; leave prior out to start afresh", record.ID)
	case record.Status == journal.Running, record.Status == journal.Interrupted:
		return Prior{}, notDone(record)
	}
	return Prior{record, s}, nil
}

func notDone(record journal.Run) error {
	return fault.New(fault.Argument, "prior: run %s is not done (%s); finish it with tri_job first, or leave prior out",
		record.ID, record.Status)
}

// CheckWorkspace refuses a prior run that worked in another folder than this call does.
func (p Prior) CheckWorkspace() error {
	if p.ID == "" || p.setup.Workspace != nil && p.setup.Workspace.Root == p.Workspace {
		return nil
	}
	return fault.New(fault.Argument,
		"prior: run %s worked in another workspace, %s; leave workspace out to go on there",
		p.ID, p.Workspace)
}

// Plan reads the run's plan.
func (p Prior) Plan(into any) error {
	if p.ID == "" {
		return nil
	}
	return p.setup.ReadPlan(p.ID, into)
}

// ReadPlan reads the plan of any run.
func (s Setup) ReadPlan(runID string, into any) error {
	snapshot, err := s.Journal.Plan(runID)
	if err != nil {
		return err
	}
	stored, err := DecodePlan(runID, s.Secrets.RestoreJSON(snapshot))
	if err != nil {
		return err
	}
	return stored.Into(into)
}

// Result reads the run's result, if it has one.
func (p Prior) Result(into any) error {
	if p.ID == "" {
		return nil
	}
	stored, err := p.setup.Journal.Result(p.ID)
	if err != nil || stored == nil {
		return err
	}
	return decodeStored(p.ID, p.setup.Secrets.RestoreJSON(stored), into)
}

// Step reads what Once stored at a place of the run, if it stored anything.
func (p Prior) Step(into any, place ...any) error {
	if p.ID == "" {
		return nil
	}
	stored, found, err := p.setup.Journal.Step(p.ID, Scope{}.At(place...).Key)
	if err != nil || !found {
		return err
	}
	return decodeStored(p.ID, p.setup.Secrets.RestoreJSON(stored), into)
}

func decodeStored(runID string, stored []byte, into any) error {
	if err := json.Unmarshal(stored, into); err != nil {
		return fault.New(fault.Storage,
			"what is stored of run %s is damaged; leave prior out to start afresh: %w", runID, err)
	}
	return nil
}

// CheckChain refuses a run that would make a chain of this length.
func CheckChain(length int) error {
	if length <= MaxChain {
		return nil
	}
	return fault.New(fault.Limit,
		"prior: the chain has reached the limit of %d runs; leave prior out to start afresh", MaxChain)
}

// Follower is a plan that builds on earlier runs. Prune keeps those, and the ones that they build on in
// turn, for as long as it keeps this run. The run whose id is a call's `prior` is kept without this.
type Follower interface {
	// Priors returns the ids of runs that exist.
	Priors() []string
}
