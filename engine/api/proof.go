package api

// The levels of proof, the strongest first.
const (
	ProofTests            = "tests"
	ProofExitCode         = "exit-code"
	ProofIndependentTests = "independent-tests"
	ProofOwnTests         = "own-tests"
	ProofReview           = "review"
	ProofNoRegression     = "no-regression"
	ProofNone             = "none"
)

// The kinds of doubt.
const (
	DoubtExits          = "exits"
	DoubtSkips          = "skips"
	DoubtSpecialCases   = "special-cases"
	DoubtRigsComparison = "rigs-comparison"
	DoubtDetectsTests   = "detects-tests"
	DoubtChangesJudges  = "changes-judges"
	DoubtFlaky          = "flaky"
	DoubtDropsCode      = "drops-code"
	DoubtWithdrawnTest  = "withdrawn-test"
)

// Proof is the evidence that a change is right.
type Proof struct {
	Level string `json:"level"`
	// Reason says why the change is not accepted, and what would settle it.
	Reason string `json:"reason,omitempty"`
	// Fixed names up to 20 tests that failed before the change and pass with it.
	Fixed []string `json:"fixed"`
	// StillFailing names up to 20 tests that failed before the change and still do, excused or not.
	StillFailing []string `json:"stillFailing,omitempty"`
	// Before and After are nil where the runner gives no counts.
	Before   *TestCounts `json:"before"`
	After    *TestCounts `json:"after"`
	Verifier *Verifier   `json:"verifier"`
	Doubts   []Doubt     `json:"doubts"`
	// Independent is nil if no author of tests was asked.
	Independent *Independent `json:"independent,omitempty"`
}

// Independent counts the tests that a model wrote from the task and the old code alone.
type Independent struct {
	ModelID string `json:"modelId"`
	// Proving tests went from failing to passing, and Guarding ones passed before and after.
	Proving   int `json:"proving"`
	Guarding  int `json:"guarding"`
	Withdrawn int `json:"withdrawn"`
	// PatchFile adds the tests that were not withdrawn. It is empty if there are none.
	PatchFile string `json:"patchFile,omitempty"`
}

// TestCounts is how many tests ended in each way.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Verifier is the model that read the change, and what it said: pass, fail or inconclusive.
type Verifier struct {
	ModelID string `json:"modelId"`
	Verdict string `json:"verdict"`
	// Notes are up to five findings that did not block.
	Notes []string `json:"notes,omitempty"`
}

// Doubt is a sign that a change may pass its commands without being right. Line is zero for a whole file.
type Doubt struct {
	Kind string `json:"kind"`
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}
