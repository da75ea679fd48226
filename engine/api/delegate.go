package api

// ApplyNever is the value of `apply` that keeps an accepted patch out of the workspace.
const ApplyNever = "never"

// DelegateArgs are the arguments of team_delegate.
type DelegateArgs struct {
	Role       string `json:"role"`
	Task       string `json:"task" validate:"notblank,text"`
	Acceptance string `json:"acceptance" validate:"text"`
	Context    string `json:"context,omitempty" validate:"text"`
	Files      List   `json:"files,omitempty" validate:"dive,notblank"`
	Commands   List   `json:"commands,omitempty" validate:"max=32,dive,notblank"`
	Candidates int    `json:"candidates,omitempty" validate:"gte=0,lte=8"`
	Apply      string `json:"apply,omitempty" validate:"omitempty,oneof=on-pass never"`
	RunArgs
	FixCommands   List `json:"fixCommands,omitempty" validate:"max=32,dive,notblank"`
	KnownFailures List `json:"knownFailures,omitempty" validate:"max=200,dive,notblank"`
	// Model takes the first attempts, in place of the role's.
	Model string `json:"model,omitempty"`
	// Prior is the id of the run to go on from.
	Prior string `json:"prior,omitempty"`
	// Tasks make the call a batch. Task is then their common goal, and the other arguments their defaults.
	Tasks []Task `json:"tasks,omitempty" validate:"max=32,dive"`
}

// Task is one job of a batch.
type Task struct {
	ID         string `json:"id,omitempty" validate:"max=64"`
	Task       string `json:"task" validate:"notblank,text"`
	Files      List   `json:"files,omitempty" validate:"dive,notblank"`
	Commands   List   `json:"commands,omitempty" validate:"max=32,dive,notblank"`
	Acceptance string `json:"acceptance,omitempty" validate:"text"`
	// After lists the ids of the tasks whose accepted work it starts from.
	After List `json:"after,omitempty" validate:"max=32,dive,notblank"`
}

// TaskResult is how one job of a batch ended. RunID is empty for one that was not started.
type TaskResult struct {
	ID       string `json:"id"`
	RunID    string `json:"runId,omitempty"`
	Accepted *bool  `json:"accepted"`
	Level    string `json:"level"`
	Stat     *Stat  `json:"stat,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// MendFailingTests is the task of a caller who names none. Nothing is paid for it while the commands pass.
const MendFailingTests = "Make the failing tests pass by fixing the code that they test."

// DelegateResult is the result of team_delegate.
type DelegateResult struct {
	RunInfo
	// Accepted is nil when nothing independent showed the work to be right or wrong.
	Accepted *bool `json:"accepted"`
	// Proof is nil only in a result that the first release stored.
	Proof    *Proof    `json:"proof,omitempty"`
	Role     string    `json:"role"`
	Output   string    `json:"output"`
	Attempts []Attempt `json:"attempts"`
	Checks   []Check   `json:"checks"`
	Changes  Changes   `json:"changes"`
	Sandbox  *Sandbox  `json:"sandbox,omitempty"`
	// Tasks are those of a batch, in the order given. The other fields are then about their combined patch.
	Tasks []TaskResult `json:"tasks,omitempty"`
}

// Attempt is one agent's try at a delegated job.
type Attempt struct {
	SessionID         string `json:"sessionId"`
	ModelID           string `json:"modelId"`
	StopReason        string `json:"stopReason"`
	VerifierSessionID string `json:"verifierSessionId,omitempty"`
	Feedback          string `json:"feedback"`
	Cost              Cost   `json:"cost"`
}

// Check is one command's exit code on the untouched workspace and on the changed one. A code is nil
// where the command did not run.
type Check struct {
	Command string `json:"command"`
	Before  *int   `json:"before"`
	After   *int   `json:"after"`
	Ms      int64  `json:"ms"`
	Tail    string `json:"tail"`
}

// Changes is what a run changed, whether or not it has reached the workspace.
type Changes struct {
	Files []string `json:"files"`
	// Stat is nil only in a result that the first release stored.
	Stat    *Stat `json:"stat,omitempty"`
	Applied bool  `json:"applied"`
	// State is one of the Patch constants, and Note explains one that needs attention.
	State     string `json:"state,omitempty"`
	Note      string `json:"note,omitempty"`
	PatchFile string `json:"patchFile,omitempty"`
	Diff      string `json:"diff"`
}

// Stat is the size of a change, in files and lines.
type Stat struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// TeamRoles is the result of team_roles.
type TeamRoles struct {
	Enabled        bool        `json:"enabled"`
	Roles          []TeamRole  `json:"roles"`
	Models         []TeamModel `json:"models"`
	MaxParallel    int         `json:"maxParallel"`
	QualityRetries int         `json:"qualityRetries"`
	// Verifier says who reads the worker's changes, or that nobody does.
	Verifier    string `json:"verifier"`
	Instruction string `json:"instruction"`
}

// TeamRole is a role with the models and tools that it would use now.
type TeamRole struct {
	Name            string `json:"name"`
	Description     string `json:"description,omitempty"`
	ModelID         string `json:"modelId"`
	FallbackModelID string `json:"fallbackModelId,omitempty"`
	VerifierModelID string `json:"verifierModelId,omitempty"`
	// DefaultVerifier reads the role's changes where it names no verifier.
	DefaultVerifier string   `json:"defaultVerifierModelId,omitempty"`
	Tools           []string `json:"tools"`
}

// TeamModel is a configured model. Prices are for a million tokens, and nil when unknown.
type TeamModel struct {
	ID          string   `json:"id"`
	Endpoint    string   `json:"endpoint"`
	Model       string   `json:"model"`
	InputPrice  *float64 `json:"inputPrice"`
	OutputPrice *float64 `json:"outputPrice"`
	Currency    string   `json:"currency"`
	PriceSource string   `json:"priceSource,omitempty"`
	PriceDate   string   `json:"priceDate,omitempty"`
}
