package api

// The verdicts of an orchestration.
const (
	VerdictPassed       = "passed"
	VerdictFailed       = "failed"
	VerdictBlocked      = "blocked"
	VerdictRootRequired = "root_required"
)

// OrchestrateResult is the result of agent_orchestrate and agent_delegate.
type OrchestrateResult struct {
	RunInfo
	AgentsStarted int           `json:"agentsStarted"`
	Roles         []string      `json:"roles"`
	Result        Orchestration `json:"result"`
}

// AppliedAdvice is an orchestration's suggestion while its change is in the workspace.
const AppliedAdvice = "The change is applied; tri_job undo takes it back. Decide whether the task is complete."

// Replayed implements Adviser.
func (r *OrchestrateResult) Replayed() { r.Result.Recovery.Replayed = true }

// PatchChanged implements Adviser.
func (r *OrchestrateResult) PatchChanged() {
	recovery := &r.Result.Recovery
	switch r.Result.Changes.State {
	case PatchApplied:
		recovery.SafeToRetry, recovery.Suggestion = false, AppliedAdvice
	case PatchConflict:
		recovery.Suggestion = "The change is not applied, as it met a conflict. Read the error, and make the next call."
	case PatchUndone:
		recovery.SafeToRetry, recovery.Suggestion = true, "The change was taken back; tri_job apply writes it again."
	}
}

// Orchestration is how the stages went.
type Orchestration struct {
	Verdict   string `json:"verdict"`
	CanAccept bool   `json:"canAccept"`
	// Proof is nil only in a result that the first release stored.
	Proof *Proof `json:"proof,omitempty"`
	// TaskComplete is always false: the manager decides that.
	TaskComplete bool                    `json:"taskComplete"`
	OperationID  string                  `json:"operationId"`
	Recovery     Recovery                `json:"recovery"`
	Continuation *Continuation           `json:"continuation,omitempty"`
	Delegation   *Route                  `json:"delegation,omitempty"`
	Errors       []string                `json:"errors"`
	Warnings     []string                `json:"warnings"`
	Phases       map[string]Items[Phase] `json:"phases"`
	Checks       []Check                 `json:"checks"`
	Changes      Changes                 `json:"changes"`
	Sandbox      *Sandbox                `json:"sandbox,omitempty"`
	Handoff      Handoff                 `json:"handoff"`
	ReportFiles  []ReportFile            `json:"reportFiles"`
	Runs         []StageRun              `json:"runs"`
	Metrics      []Metric                `json:"metrics"`
}

// Phase is one item of a stage, in brief.
type Phase struct {
	Status  string  `json:"status"`
	Summary string  `json:"summary"`
	Source  *Source `json:"source,omitempty"`
}

// ReportFile holds a stage's whole reports.
type ReportFile struct {
	Stage string `json:"stage"`
	Path  string `json:"path"`
}

// StageRun names the run in which a stage's work was done.
type StageRun struct {
	Stage string `json:"stage"`
	RunID string `json:"runId"`
}

// Metric is what one item of a stage took, over all its attempts.
type Metric struct {
	Stage        string `json:"stage"`
	Role         string `json:"role"`
	Provider     string `json:"provider"`
	Model        string `json:"model"`
	RunID        string `json:"runId"`
	Verdict      string `json:"verdict"`
	FailureCount int    `json:"failureCount"`
	Escalated    bool   `json:"escalated"`
	Spend
}

// Recovery advises the manager on what to do next.
type Recovery struct {
	SafeToRetry        bool   `json:"safeToRetry"`
	RequiresInspection bool   `json:"requiresInspection"`
	NextStage          string `json:"nextStage"`
	Replayed           bool   `json:"replayed"`
	Resumed            bool   `json:"resumed"`
	EscalateToManager  bool   `json:"escalateToManager"`
	Suggestion         string `json:"suggestion"`
}

// Continuation asks the manager for the decision that the next stages need.
type Continuation struct {
	RequiresRootDecision bool     `json:"requiresRootDecision"`
	SuggestedPlan        []string `json:"suggestedPlan"`
}

// RoleModels is the result of agent_role_models.
type RoleModels struct {
	Enabled   bool         `json:"enabled"`
	Snapshot  RoleSnapshot `json:"snapshot"`
	Catalogue Catalogue    `json:"catalogue"`
}

// RoleSnapshot maps each role to the model that a run started now would use.
type RoleSnapshot struct {
	Roles map[string]RoleModel `json:"roles"`
}

// RoleModel is a model by its id in the config, its endpoint and its vendor's name for it.
type RoleModel struct {
	ModelID  string `json:"modelId"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Catalogue is what the endpoints' own lists say of those models.
type Catalogue struct {
	OK      bool     `json:"ok"`
	Partial bool     `json:"partial"`
	Errors  []string `json:"errors"`
	// Availability is, by role, available, missing or unknown.
	Availability map[string]string `json:"availability"`
}
