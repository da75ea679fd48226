package api

import (
	"bytes"
	"encoding/json"

	"triad/handoff"
)

// RouteArgs are the arguments of agent_delegation_route, and agent_orchestrate's `delegation`.
type RouteArgs struct {
	ScopeCount            *int   `json:"scopeCount" validate:"required,gte=0"`
	Risk                  string `json:"risk,omitempty" validate:"omitempty,oneof=low medium high"`
	TaskKind              string `json:"taskKind,omitempty" validate:"omitempty,oneof=conversation exploration implementation testing research review vision decision"`
	Effort                string `json:"effort,omitempty" validate:"omitempty,oneof=small substantial"`
	Complexity            string `json:"complexity,omitempty" validate:"omitempty,oneof=simple moderate complex"`
	Bounded               bool   `json:"bounded,omitempty"`
	ExplicitRequest       bool   `json:"explicitRequest,omitempty"`
	NeedsIndependentCheck bool   `json:"needsIndependentCheck,omitempty"`
	// UseNativeTool is accepted and ignored.
	UseNativeTool bool `json:"useNativeTool,omitempty"`
}

// Route is the result of agent_delegation_route.
type Route struct {
	Route                string `json:"route"`
	Complexity           string `json:"complexity"`
	Reason               string `json:"reason"`
	ManagerOwnsDecisions bool   `json:"managerOwnsDecisions"`
	ParallelAllowed      bool   `json:"parallelAllowed"`
}

// AgentArgs are the arguments of agent_delegate.
type AgentArgs struct {
	Role               string `json:"role" validate:"notblank"`
	Task               string `json:"task" validate:"notblank,text"`
	Files              List   `json:"files,omitempty" validate:"dive,notblank"`
	Commands           List   `json:"commands,omitempty" validate:"max=32,dive,notblank"`
	VisionInputs       List   `json:"visionInputs,omitempty" validate:"max=32,dive,notblank"`
	Constraints        List   `json:"constraints,omitempty"`
	AcceptanceCriteria List   `json:"acceptanceCriteria,omitempty"`
	Apply              string `json:"apply,omitempty" validate:"omitempty,oneof=on-pass never"`
	RunArgs
}

// OrchestrateArgs are the arguments of agent_orchestrate.
type OrchestrateArgs struct {
	Task               string         `json:"task" validate:"notblank,text"`
	Plan               List           `json:"plan,omitempty"`
	Prior              *Handoff       `json:"prior,omitempty"`
	Delegation         *RouteArgs     `json:"delegation,omitempty"`
	VisionTargets      List           `json:"visionTargets,omitempty" validate:"max=32,dive,notblank"`
	ExploreTargets     List           `json:"exploreTargets,omitempty" validate:"max=32,dive,notblank"`
	ResearchQuestions  List           `json:"researchQuestions,omitempty" validate:"max=32,dive,notblank"`
	WorkTasks          []WorkTask     `json:"workTasks,omitempty" validate:"max=32,dive"`
	TestTasks          List           `json:"testTasks,omitempty" validate:"max=32,dive,notblank"`
	ReviewTasks        List           `json:"reviewTasks,omitempty" validate:"max=32,dive,notblank"`
	ScribeTasks        List           `json:"scribeTasks,omitempty" validate:"max=32,dive,notblank"`
	TestCommands       List           `json:"testCommands,omitempty" validate:"max=32,dive,notblank"`
	ScribeFiles        List           `json:"scribeFiles,omitempty" validate:"dive,notblank"`
	Capabilities       List           `json:"capabilities,omitempty"`
	VisionInputs       List           `json:"visionInputs,omitempty" validate:"max=32,dive,notblank"`
	Constraints        List           `json:"constraints,omitempty"`
	AcceptanceCriteria List           `json:"acceptanceCriteria,omitempty"`
	ChannelConcurrency map[string]int `json:"channelConcurrency,omitempty" validate:"dive,gte=1"`
	ResumeFrom         string         `json:"resumeFrom,omitempty"`
	Candidates         int            `json:"candidates,omitempty" validate:"gte=0,lte=8"`
	Apply              string         `json:"apply,omitempty" validate:"omitempty,oneof=on-pass never"`
	RunArgs
	FixCommands   List `json:"fixCommands,omitempty" validate:"max=32,dive,notblank"`
	KnownFailures List `json:"knownFailures,omitempty" validate:"max=200,dive,notblank"`
}

// Resumes gives access to ResumeFrom.
func (a *OrchestrateArgs) Resumes() *string { return &a.ResumeFrom }

// WorkTask is one worker's share of the implement stage.
type WorkTask struct {
	Objective string `json:"objective"`
	Files     List   `json:"files" validate:"dive,notblank"`
}

// Handoff is what one call of agent_orchestrate passes to the next, as `prior`.
type Handoff struct {
	RunID string `json:"runId,omitempty"`
	// RootPlan is the manager's decision: a string, or an object whose `files` may be changed.
	RootPlan           json.RawMessage    `json:"rootPlan,omitempty"`
	Constraints        List               `json:"constraints"`
	AcceptanceCriteria List               `json:"acceptanceCriteria"`
	Vision             Items[StageReport] `json:"vision,omitempty"`
	Explore            Items[StageReport] `json:"explore,omitempty"`
	Research           Items[StageReport] `json:"research,omitempty"`
	Impl               Items[StageReport] `json:"impl,omitempty"`
	Test               Items[StageReport] `json:"test,omitempty"`
	Review             Items[StageReport] `json:"review,omitempty"`
	Scribe             Items[StageReport] `json:"scribe,omitempty"`
}

// UnmarshalJSON passes over unknown fields, since a manager may keep notes of its own in `prior`.
func (h *Handoff) UnmarshalJSON(data []byte) error {
	type plain Handoff
	return json.Unmarshal(data, (*plain)(h))
}

// StageReport is one agent's report, with what triad itself saw of its work.
type StageReport struct {
	handoff.Report
	FilesModified []string `json:"filesModified,omitempty"`
	Commands      string   `json:"commands,omitempty"`
	Source        *Source  `json:"source,omitempty"`
}

// UnmarshalJSON takes a lone string as a summary, for evidence that the manager wrote itself.
func (r *StageReport) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &r.Summary)
	}
	type plain StageReport
	return json.Unmarshal(data, (*plain)(r))
}

// Source is where a whole report is kept: a file, and a JSON pointer into it.
type Source struct {
	Path    string `json:"path"`
	Pointer string `json:"pointer"`
}

// Items are a stage's items: an object when there is one, and an array when there are several.
type Items[T any] []T

// MarshalJSON implements json.Marshaler.
func (items Items[T]) MarshalJSON() ([]byte, error) {
	if len(items) == 1 {
		return json.Marshal(items[0])
	}
	return json.Marshal([]T(items))
}

// UnmarshalJSON implements json.Unmarshaler.
func (items *Items[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || bytes.Equal(data, []byte("null")) {
		return json.Unmarshal(data, (*[]T)(items))
	}
	*items = make(Items[T], 1)
	return json.Unmarshal(data, &(*items)[0])
}
