package api

import "time"

// ConfigArgs are the arguments of tri_config.
type ConfigArgs struct {
	Action   string         `json:"action" validate:"oneof=show validate presets list-models set-endpoint remove-endpoint add-model update-model remove-model add-layer update-layer remove-layer move-layer set-role remove-role set-settings reset"`
	ID       string         `json:"id,omitempty"`
	Spec     map[string]any `json:"spec,omitempty"`
	Index    *int           `json:"index,omitempty"`
	Settings map[string]any `json:"settings,omitempty"`
}

// DoctorArgs are the arguments of tri_doctor.
type DoctorArgs struct {
	Model string `json:"model,omitempty"`
	RunArgs
}

// DoctorResult is the result of tri_doctor.
type DoctorResult struct {
	RunInfo
	Models  []ModelHealth `json:"models"`
	Sandbox Sandbox       `json:"sandbox"`
	// Verifier says who reads the worker's changes, or that nobody does.
	Verifier string `json:"verifier,omitempty"`
}

// ModelHealth is how one model answered a short request.
type ModelHealth struct {
	ID       string   `json:"id"`
	OK       bool     `json:"ok"`
	Protocol string   `json:"protocol"`
	Ms       int64    `json:"ms"`
	Degraded []string `json:"degraded"`
	Reply    string   `json:"reply"`
	Error    string   `json:"error,omitempty"`
	// AnsweredBy is the model that took the place of a default one which cannot be had.
	AnsweredBy string `json:"answeredBy,omitempty"`
}

// Sandbox names the back end that runs commands, and which of its promises hold.
type Sandbox struct {
	Backend       string `json:"backend"`
	Available     bool   `json:"available"`
	WorkspaceSafe bool   `json:"workspaceSafe"`
	KeysHidden    bool   `json:"keysHidden"`
	NoNetwork     bool   `json:"noNetwork"`
	Loopback      bool   `json:"loopback"`
	Ports         []int  `json:"ports,omitempty"`
	Shell         string `json:"shell,omitempty"`
	Reason        string `json:"reason,omitempty"`
	Advice        string `json:"advice,omitempty"`
}

// JobArgs are the arguments of tri_job.
type JobArgs struct {
	Action string `json:"action,omitempty" validate:"omitempty,oneof=wait list read cancel resume apply undo"`
	RunID  string `json:"runId,omitempty"`
	// Poll rises with each wait, because some hosts stop at a call that repeats.
	Poll   int      `json:"poll,omitempty" validate:"gte=0"`
	File   string   `json:"file,omitempty"`
	Offset int64    `json:"offset,omitempty" validate:"gte=0"`
	Budget *float64 `json:"budget,omitempty" validate:"omitnil,gt=0"`
	// Brief leaves output, diffs and tails to the result's file.
	Brief bool `json:"brief,omitempty"`
}

// RunList is the result of tri_job's list.
type RunList struct {
	Runs []RunSummary `json:"runs"`
	// Warnings name each unfinished patch, whether or not its run is in the list.
	Warnings []string `json:"warnings,omitempty"`
}

// RunSummary is one line of the run history.
type RunSummary struct {
	RunID   string    `json:"runId"`
	Tool    string    `json:"tool"`
	Status  string    `json:"status"`
	Verdict string    `json:"verdict,omitempty"`
	Title   string    `json:"title"`
	Created time.Time `json:"created"`
	Cost    Cost      `json:"cost"`
	// ParentRunID is the batch or the bench that this run is a part of.
	ParentRunID string `json:"parentRunId,omitempty"`
	// Unproven marks an orchestration whose stages passed, but whose work cannot be accepted.
	Unproven bool `json:"unproven,omitempty"`
	// Patch is the state of the run's patch, and PatchNote explains one that needs attention.
	Patch     string `json:"patch,omitempty"`
	PatchNote string `json:"patchNote,omitempty"`
}

// Page is the result of tri_job's read. NextOffset is nil on the last page.
type Page struct {
	RunID      string `json:"runId"`
	File       string `json:"file"`
	NextOffset *int64 `json:"nextOffset"`
	Text       string `json:"text"`
}

// KeyStatus says where an endpoint's key comes from, and never what it is.
type KeyStatus struct {
	Endpoint string `json:"endpoint"`
	// Status is env, stored, unbound (stored for another origin), missing or none.
	Status   string `json:"status"`
	Variable string `json:"variable,omitempty"`
	Backend  string `json:"backend,omitempty"`
	Origin   string `json:"origin,omitempty"`
}

// Usable reports whether a key will be sent.
func (k KeyStatus) Usable() bool { return k.Status == "env" || k.Status == "stored" }

// Imported says what an import took, and what it left out and why.
type Imported struct {
	Source  string   `json:"source"`
	Merged  []string `json:"merged"`
	Dropped []string `json:"dropped"`
	Notes   []string `json:"notes,omitempty"`
}
