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
	// OnlyOldFailures says that the change would be accepted if the failures that it leaves were excused.
	OnlyOldFailures bool
	Level           string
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
		d.Rejected = true
		d.Reason = cmp.Or(e.Findings.Why, "The commands fail") + goOn
	case e.Opinion.Outcome == handoff.Fail:
		d.Rejected = true
		d.Reason = fmt.Sprintf("The verifier %q rejected the change (%s)", e.Opinion.ModelID, e.Opinion.Why) + goOn
	default:
		obstacle := e.obstacle()
		old := e.Findings.OldFailures
		d.Accepted = obstacle == "" && old == ""
		d.OnlyOldFailures = obstacle == "" && old != ""
		d.Reason = obstacle
		if d.OnlyOldFailures {
			d.Reason = old + orYourself
		}
	}
	if e.Findings.OldFailures != "" {
		d.Level = api.ProofNone
	}
	return d
}

// WipesWork is the text of the one doubt that no verifier settles, since only the user knows what that work was worth.
const WipesWork = "the change wipes uncommitted work in this file"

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
		names := listOf(f.Silenced, maxListed)
		return "Failing tests were edited so that they pass on the old source (" + names + ")" + setVerifier
	case e.level() == api.ProofNone:
		return f.whyUnproven()
	case slices.ContainsFunc(f.Doubts, func(doubt api.Doubt) bool { return doubt.Text == WipesWork }):
		return "The change wipes work of yours that git does not hold; " +
			"read the diff, and apply it yourself if you want that."
	case e.passed():
		return ""
	case e.Due.ModelID != "":
		unread := fmt.Sprintf("The verifier %q has not read this change; call again with prior", e.Due.ModelID)
		return unread + orYourself
	case len(f.Doubts) > 0:
		return "No verifier has settled the doubt " + f.Doubts[0].Kind + setVerifier
	case e.Idle:
		return "The worker changed nothing, and no verifier has said that the task needed no change; " +
			"give the role a verifierModelId."
	}
	return ""
}

func (f Findings) whyUnproven() string {
	switch {
	case f.PassesOnlyWithEditedTests:
		return "The commands pass only because tests or their settings were changed" + setVerifier
	case f.Level == api.ProofOwnTests, f.Level == api.ProofIndependentTests:
		return "Only the worker's own tests show this change, and no verifier has passed them" + setVerifier
	case f.Level == api.ProofNoRegression:
		return "The change breaks no test, but none shows what it does, and no verifier has passed it" + setVerifier
	case f.After == nil:
		return "No command was mended or gave per-test results, so nothing shows that the task is done; " +
			"pass a command that runs a known test runner or fails without the change" + orYourself
	}
	return "No failing test or command was mended, so nothing shows that the task is done; " +
		"pass a command that fails without the change" + orYourself
}

// passed holds only for the very work that the verifier read.
func (e Evidence) passed() bool {
	return e.Opinion.Outcome == handoff.Pass && e.Opinion.Subject == e.Subject
}

func (e Evidence) level() string {
	f := e.Findings
	needsPass := f.Level == api.ProofOwnTests || f.ByWorkersModel
	switch {
	case f.Failed, f.Why != "":
		return api.ProofNone
	case f.Mends() && (!needsPass || e.passed()):
		return f.Level
	case e.passed() && e.Opinion.Named:
		return api.ProofReview
	case e.passed() && f.Level == api.ProofNoRegression:
		return f.Level
	}
	return api.ProofNone
}

// AwaitsVerifier reports whether the due verifier has yet to read the work, and its pass would count.
func (e Evidence) AwaitsVerifier() bool {
	if e.Due.ModelID == "" || e.passed() || e.Opinion.Outcome == handoff.Fail {
		return false
	}
	e.Opinion = Opinion{Verifier: e.Due, Subject: e.Subject, Outcome: handoff.Pass}
	e.Objector = ""
	decision := Decide(e)
	return decision.Accepted || decision.OnlyOldFailures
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
	f := e.Findings
	decision := Decide(e)
	shown := &api.Proof{
		Level: decision.Level, Reason: decision.Reason, Before: f.Before, After: f.After,
		StillFailing: f.StillFailing, Independent: f.Independent,
		Fixed: append([]string{}, f.Fixed...), Doubts: append([]api.Doubt{}, f.Doubts...),
	}
	if said := e.Opinion; said.Outcome != "" {
		shown.Verifier = &api.Verifier{ModelID: said.ModelID, Verdict: string(said.Outcome), Notes: said.Notes}
	}
	return shown
}
