// Package proof decides what experiments with the user's commands show of a change. It runs nothing
// and asks no model: its rules are pure functions of the change and of the commands' results.
package proof

import (
	"triad/engine/api"
	"triad/handoff"
)

// maxFixed keeps the list of mended tests short enough for a host to read.
const maxFixed = 20

// Findings are what the experiments showed, before any model's opinion.
type Findings struct {
	// Level is tests, exit-code, own-tests or none. own-tests still needs a verifier's pass.
	Level string `json:"level"`
	// Failed says that a command or a test fails with the change, so that no opinion can make it a pass.
	Failed bool `json:"failed,omitempty"`
	// Bent says that the commands pass only because a judge that objected was changed to stop objecting.
	Bent   bool            `json:"bent,omitempty"`
	Fixed  []string        `json:"fixed,omitempty"`
	Before *api.TestCounts `json:"before,omitempty"`
	After  *api.TestCounts `json:"after,omitempty"`
	Doubts []api.Doubt     `json:"doubts,omitempty"`
}

// Proves reports whether the experiments support the change, if no verifier objects.
func (f Findings) Proves() bool { return f.Level != "" && f.Level != api.ProofNone }

// Opinion is what a verifier said of a change. The zero value means that none was heard.
type Opinion struct {
	ModelID string          `json:"modelId,omitempty"`
	Outcome handoff.Outcome `json:"outcome,omitempty"`
	// Named says that the user chose this verifier, or asked for a review stage, so that its pass is proof in itself.
	Named bool `json:"named,omitempty"`
}

func (o Opinion) passes() bool  { return o.Outcome == handoff.Pass }
func (o Opinion) objects() bool { return o.Outcome != "" && !o.passes() }

// Evidence is all that is known of one state of a change.
type Evidence struct {
	Findings Findings `json:"findings"`
	Opinion  Opinion  `json:"opinion,omitzero"`
}

// Level is the strongest level of proof that holds.
func (e Evidence) Level() string {
	switch level := e.Findings.Level; {
	case e.Findings.Failed:
		return api.ProofNone
	case level == api.ProofTests, level == api.ProofExitCode, level == api.ProofOwnTests && e.Opinion.passes():
		return level
	case e.Opinion.Named && e.Opinion.passes():
		return api.ProofReview
	default:
		return api.ProofNone
	}
}

// InDoubt reports whether there is a doubt that no verifier has settled.
func (e Evidence) InDoubt() bool { return len(e.Findings.Doubts) > 0 && !e.Opinion.passes() }

// Accepted reports whether the change is proven, with no objection and no doubt left.
func (e Evidence) Accepted() bool {
	return e.Level() != api.ProofNone && !e.Opinion.objects() && !e.InDoubt()
}

// Proof is the evidence as a result shows it.
func (e Evidence) Proof() *api.Proof {
	f := e.Findings
	shown := &api.Proof{
		Level: e.Level(), Fixed: append([]string{}, f.Fixed...), Before: f.Before, After: f.After, Doubts: append([]api.Doubt{}, f.Doubts...),
	}
	if e.Opinion.Outcome != "" {
		shown.Verifier = &api.Verifier{ModelID: e.Opinion.ModelID, Verdict: string(e.Opinion.Outcome)}
	}
	return shown
}
