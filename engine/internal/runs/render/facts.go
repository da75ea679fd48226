package render

import (
	"slices"

	"triad/engine/api"
	"triad/engine/internal/settings/config"
	"triad/handoff"
)

// unproven is the verdict on a change that no check failed, and that cannot be accepted either.
const unproven = "unproven"

// Facts is all that the engine needs to know of a run's result, whichever tool made it.
type Facts struct {
	// Verdict is the word by which lists show the run.
	Verdict string
	// Passed says that a check passed the work, Failed that one failed it, and Unsettled that one
	// was asked for and decided nothing.
	Passed, Failed, Unsettled bool
	// Changes points into the result. It is empty for a tool that changes no files.
	Changes *api.Changes

	// longTexts point at what may be shortened, and names at the lists that a brief result may cut.
	longTexts []*string
	names     []*[]string
	// write gives the result as Markdown.
	write func(*page)
}

// FactsOf is the table of results. A new tool adds its one case here.
func FactsOf(result api.Result) Facts {
	facts := Facts{Changes: &api.Changes{}, write: func(p *page) { p.head(result.Info(), "") }}
	switch result := result.(type) {
	case *api.PipelineResult:
		facts.ofPipeline(result)
	case *api.ReviewResult:
		facts.ofReview(result)
	case *api.AskResult:
		facts.ofAnswers(result)
	case *api.DoctorResult:
		facts.ofDoctor(result)
	case *api.BenchResult:
		facts.write = func(p *page) { p.bench(result) }
	case *api.DelegateResult:
		facts.ofDelegation(result)
	case *api.OrchestrateResult:
		facts.ofOrchestration(&result.Result)
	}
	for i := range result.Info().Unsaved {
		facts.longTexts = append(facts.longTexts, &result.Info().Unsaved[i].Text)
	}
	return facts
}

func (f *Facts) ofVerdict(verdict handoff.Outcome) {
	f.Verdict = string(verdict)
	f.Passed = verdict == handoff.Pass
	f.Failed = verdict == handoff.Fail
}

func (f *Facts) ofPipeline(result *api.PipelineResult) {
	f.ofVerdict(result.Verdict)
	checked := slices.ContainsFunc(result.Steps, func(s api.Step) bool { return config.Layer{Kind: s.Kind}.Checks() })
	f.Unsettled = result.Verdict == handoff.Inconclusive || result.Verdict == handoff.Unreviewed && checked
	f.longTexts = []*string{&result.Product}
	f.write = func(p *page) { p.pipeline(result) }
}

func (f *Facts) ofReview(result *api.ReviewResult) {
	f.ofVerdict(result.Verdict)
	f.Unsettled = !f.Passed && !f.Failed
	for i := range result.Checks {
		f.longTexts = append(f.longTexts, &result.Checks[i].Tail)
	}
	for i := range result.Issues {
		f.longTexts = append(f.longTexts, &result.Issues[i].TestOutput)
	}
	f.write = func(p *page) { p.review(result) }
}

func (f *Facts) ofAnswers(result *api.AskResult) {
	f.Unsettled = !slices.ContainsFunc(result.Answers, func(a api.Answer) bool { return a.Error == "" })
	for i := range result.Answers {
		f.longTexts = append(f.longTexts, &result.Answers[i].Text)
	}
	f.write = func(p *page) { p.answers(result) }
}

func (f *Facts) ofDoctor(result *api.DoctorResult) {
	f.Failed = slices.ContainsFunc(result.Models, func(m api.ModelHealth) bool { return !m.OK })
	f.write = func(p *page) { p.doctor(result) }
}

func (f *Facts) ofDelegation(result *api.DelegateResult) {
	switch last := len(result.Attempts) - 1; {
	case last >= 0 && result.Attempts[last].StopReason == api.VerdictBlocked:
		f.Verdict, f.Unsettled = api.VerdictBlocked, true
	case result.Accepted == nil:
		verified := slices.ContainsFunc(result.Attempts, func(a api.Attempt) bool { return a.VerifierSessionID != "" })
		f.Verdict, f.Unsettled = unproven, verified || len(result.Checks) > 0
	case *result.Accepted:
		f.Verdict, f.Passed = "accepted", true
	default:
		f.Verdict, f.Failed = "rejected", true
	}
	f.ofChange(&result.Changes, result.Proof, result.Checks)
	f.longTexts = append(f.longTexts, &result.Output)
	for i := range result.Attempts {
		f.longTexts = append(f.longTexts, &result.Attempts[i].Feedback)
	}
}

func (f *Facts) ofOrchestration(result *api.Orchestration) {
	f.Verdict, f.Passed = result.Verdict, result.CanAccept
	f.Failed, f.Unsettled = result.Verdict == api.VerdictFailed, result.Verdict == api.VerdictBlocked
	f.ofChange(&result.Changes, result.Proof, result.Checks)
	f.longTexts = append(f.longTexts, excerpts(result)...)
	for i := range result.Handoff.Impl {
		f.names = append(f.names, &result.Handoff.Impl[i].FilesModified)
	}
	if result.Verdict == api.VerdictPassed && inDoubt(result.Proof) {
		f.Verdict, f.Unsettled = unproven, true
	}
}

func inDoubt(proof *api.Proof) bool {
	return proof != nil && len(proof.Doubts) > 0 &&
		(proof.Verifier == nil || proof.Verifier.Verdict != string(handoff.Pass))
}

func (f *Facts) ofChange(changes *api.Changes, proof *api.Proof, checks []api.Check) {
	f.Changes, f.longTexts, f.names = changes, []*string{&changes.Diff}, []*[]string{&changes.Files}
	if proof != nil {
		f.names = append(f.names, &proof.Fixed)
	}
	for i := range checks {
		f.longTexts = append(f.longTexts, &checks[i].Tail)
	}
}

func excerpts(result *api.Orchestration) (texts []*string) {
	for _, phases := range result.Phases {
		for i := range phases {
			texts = append(texts, &phases[i].Summary)
		}
	}
	h := result.Handoff
	for _, reports := range []api.Items[api.StageReport]{h.Vision, h.Explore, h.Research, h.Impl, h.Test, h.Review,
		h.Scribe} {
		for i := range reports {
			texts = append(texts, &reports[i].Summary, &reports[i].Evidence, &reports[i].Commands)
		}
	}
	return texts
}
