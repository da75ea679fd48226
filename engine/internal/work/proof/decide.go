// Package proof decides whether a change is accepted. It runs nothing and asks no model.
//
// Experiments holds the runs of the user's commands, and its Findings say what they show. Decide takes
// those findings and a verifier's opinion, and gives the one verdict that every tool acts on:
//
//	decision := proof.Decide(proof.Evidence{Subject: hash, Findings: experiments.Findings(), Due: verifier})
package proof

import (
	"cmp"
	"fmt"
	"slices"

	"triad/engine/api"
	"triad/handoff"
)

// Findings are what the experiments showed, before any model's opinion.
type Findings struct {
	// Level is the strongest that the experiments support. Some levels also need a verifier's pass.
	Level string `json:"level"`
	// Failed says that the work fails or loses a test, so that no opinion can make it a pass.
	Failed bool `json:"failed,omitempty"`
	// Why names the failure or, without one, the reason why the work could not be judged.
	Why string `json:"why,omitempty"`
	// PassesOnlyWithEditedTests says that the commands fail under the test files as they were.
	PassesOnlyWithEditedTests bool `json:"bent,omitempty"`
	// Silenced names failing tests that were edited to pass, where the task may have asked for that.
	Silenced []string        `json:"silenced,omitempty"`
	Fixed    []string        `json:"fixed,omitempty"`
	Before   *api.TestCounts `json:"before,omitempty"`
	After    *api.TestCounts `json:"after,omitempty"`
	Doubts   []api.Doubt     `json:"doubts,omitempty"`
}

// Proves reports whether the experiments support the change, if no verifier objects.
func (f Findings) Proves() bool { return f.Level != "" && f.Level != api.ProofNone }

// Verifier is a model that reads a change. The zero value is nobody.
type Verifier struct {
	ModelID string `json:"modelId,omitempty"`
	// Named says that the user chose it, or asked for a review stage, so that its pass is proof in itself.
	Named bool `json:"named,omitempty"`
}

// Opinion is what a verifier said. The zero value means that none was heard.
type Opinion struct {
	Verifier
	// Subject is the hash of the work that it read.
	Subject string          `json:"subject,omitempty"`
	Outcome handoff.Outcome `json:"outcome,omitempty"`
	// Why is its objection, or what kept it from a verdict. Notes are findings that did not block.
	Why   string   `json:"why,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Evidence is all that is known of one state of a change.
type Evidence struct {
	// Subject is the hash of the work from its beginning, applied or not.
	Subject  string   `json:"subject"`
	Findings Findings `json:"findings"`
	// Due is the verifier that must pass the work.
	Due     Verifier `json:"due,omitzero"`
	Opinion Opinion  `json:"opinion,omitzero"`
	// Objector names whoever spoke against this very work earlier, and has not been overruled.
	Objector string `json:"objector,omitempty"`
	// Idle says that a worker was asked for a change, and left nothing to apply.
	Idle bool `json:"idle,omitempty"`
	// Stopped says that an outage, a cap or a cancellation ended the run. A resume may yet decide otherwise.
	Stopped bool `json:"-"`
}

// Decision is the verdict on a change. One that is neither accepted nor rejected is left to the caller.
type Decision struct {
	Accepted, Rejected bool
	Level              string
	// Reason says why the change is not accepted, and what would settle it.
	Reason string
}

// Decide accepts a change if nothing fails, nothing is lost, something shows it, and nobody objects.
func Decide(e Evidence) Decision {
	d := Decision{Level: e.level()}
	switch {
	case e.Stopped:
		d.Reason = "The run stopped before the work was judged; mend the cause and resume it."
	case e.Findings.Failed:
		d.Rejected, d.Reason = true, cmp.Or(e.Findings.Why, "The commands fail")+goOn
	case e.Opinion.Outcome == handoff.Fail:
		d.Rejected = true
		d.Reason = fmt.Sprintf("The verifier %q rejected the change (%s)", e.Opinion.ModelID, e.Opinion.Why) + goOn
	default:
		d.Reason = e.obstacle()
		d.Accepted = d.Reason == ""
	}
	return d
}

const (
	goOn        = "; call again with prior and a sharper instruction."
	orYourself  = ", or read the diff and apply it yourself."
	setVerifier = "; give the role a verifierModelId" + orYourself
)

// obstacle says what keeps a change that nothing has rejected from being accepted.
func (e Evidence) obstacle() string {
	f := e.Findings
	switch {
	case f.Why != "":
		return f.Why + "."
	case e.Objector != "":
		return "The change is the same that " + e.Objector + " did not pass; have it mended" + orYourself
	case e.Opinion.Outcome == handoff.Inconclusive:
		return fmt.Sprintf("The verifier %q gave no pass (%s); call again with prior to have it asked again",
			e.Opinion.ModelID, e.Opinion.Why) + orYourself
	case len(f.Silenced) > 0 && (!e.passed() || !e.Opinion.Named):
		return "Failing tests were edited so that they pass on the old source (" + listOf(f.Silenced) + ")" + setVerifier
	case e.level() == api.ProofNone:
		return f.whyUnproven()
	case e.passed():
		return ""
	case e.Due.ModelID != "":
		return fmt.Sprintf("The verifier %q has not read this change; call again with prior", e.Due.ModelID) + orYourself
	case len(f.Doubts) > 0:
		return "No verifier has settled the doubt " + f.Doubts[0].Kind + setVerifier
	case e.Idle:
		return "The worker changed nothing, and no verifier has said that the task needed no change; give the role a verifierModelId."
	}
	return ""
}

func (f Findings) whyUnproven() string {
	switch {
	case f.PassesOnlyWithEditedTests:
		return "The commands pass only because tests or their settings were changed" + setVerifier
	case f.Level == api.ProofOwnTests:
		return "Only the worker's own tests show this change, and no verifier has passed them" + setVerifier
	}
	return "No failing test or command was mended, so nothing shows that the task is done; pass a command that fails without the change" + orYourself
}

// passed holds only for the very work that the verifier read.
func (e Evidence) passed() bool {
	return e.Opinion.Outcome == handoff.Pass && e.Opinion.Subject == e.Subject
}

func (e Evidence) level() string {
	switch level := e.Findings.Level; {
	case e.Findings.Failed, e.Findings.Why != "":
		return api.ProofNone
	case level == api.ProofTests, level == api.ProofExitCode, level == api.ProofOwnTests && e.passed():
		return level
	case e.passed() && e.Opinion.Named:
		return api.ProofReview
	}
	return api.ProofNone
}

// AwaitsVerifier reports whether the due verifier has yet to read the work, and its pass would count.
func (e Evidence) AwaitsVerifier() bool {
	if e.Due.ModelID == "" || e.passed() || e.Opinion.Outcome == handoff.Fail {
		return false
	}
	e.Opinion, e.Objector = Opinion{Verifier: e.Due, Subject: e.Subject, Outcome: handoff.Pass}, ""
	return Decide(e).Accepted
}

// Renewed returns the evidence with new findings on the same work. A verifier's rejection stands, and
// so does its pass, unless there is a doubt that it was not shown.
func (e Evidence) Renewed(findings Findings) Evidence {
	isNew := func(doubt api.Doubt) bool { return !slices.Contains(e.Findings.Doubts, doubt) }
	if e.passed() && slices.ContainsFunc(findings.Doubts, isNew) {
		e.Opinion = Opinion{}
	}
	e.Findings = findings
	return e
}

// Proof is the evidence as a result shows it.
func (e Evidence) Proof() *api.Proof {
	f, decision := e.Findings, Decide(e)
	shown := &api.Proof{
		Level: decision.Level, Reason: decision.Reason, Before: f.Before, After: f.After,
		Fixed: append([]string{}, f.Fixed...), Doubts: append([]api.Doubt{}, f.Doubts...),
	}
	if said := e.Opinion; said.Outcome != "" {
		shown.Verifier = &api.Verifier{ModelID: said.ModelID, Verdict: string(said.Outcome), Notes: said.Notes}
	}
	return shown
}
