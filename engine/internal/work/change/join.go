package change

import (
	"cmp"
	"context"
	"slices"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/proof"
)

// maxJoinRuns is how many parts have their independent tests run at once.
const maxJoinRuns = 4

// Joint is several changes together, each of which was judged alone.
type Joint struct {
	Checked
	// Clash says what fails only when they are together, and Details quotes it. Without one, the evidence is theirs.
	Clash, Details string
	// Unexcused says, for each part, why its own commands do not pass yet. It is empty where they do.
	Unexcused []string
}

// Join runs the commands once on the combined changes of some parts, and each part's independent tests beside them.
// In the call graph they follow the boxes in after.
func (s *Session) Join(ctx context.Context, scope run.Scope, after []string, combined workspace.Changeset,
	parts []SavedChange) (Joint, error) {
	draft := Draft{Changes: combined}
	ran, err := s.runOn(ctx, scope, after, combined, s.Commands)
	if err != nil {
		return Joint{}, err
	}
	st, err := s.newStudy(scope.At("experiments"), draft, ran)
	if err == nil && ran != nil {
		err = st.conduct(ctx, scope.At("experiments"), settling)
	}
	if err != nil {
		return Joint{}, err
	}
	joint := Joint{Checked: s.unchecked(draft, st.shown)}
	joint.Run = st.judgedRun()
	var judged []proof.Part
	for _, part := range parts {
		judged = append(judged, proof.Part{Changes: part.Changes, Alone: part.Run.results(), Evidence: *part.Proof})
		why, _ := st.Unexcused(part.Run.Commands())
		joint.Unexcused = append(joint.Unexcused, why)
	}
	joint.Clash = st.Clash(judged)
	joint.Details = Complaint(joint.Run.Verdict())
	joint.Evidence = st.Joined(joint.Evidence.Subject, judged)
	if joint.Clash != "" {
		return joint, nil
	}
	failing, err := st.failingIndependently(ctx, scope.At("independent"), parts)
	if len(failing) > 0 {
		joint.Clash = "independent tests fail: " + proof.NamesOf(failing)
		joint.Details = ownOutputs(failing)
	}
	return joint, err
}

// failingIndependently gives each part's tests a run of their own, since two authors may use the same names.
func (s *study) failingIndependently(
	ctx context.Context, scope run.Scope, parts []SavedChange,
) ([]testreport.Test, error) {
	source, _ := s.Split()
	slots := make(chan struct{}, maxJoinRuns)
	failing, errs := run.Each(len(parts), func(i int) ([]testreport.Test, error) {
		tests := parts[i].Independent
		if tests == nil || len(tests.Files) == 0 || parts[i].Whole().Hash() == s.changes.Hash() {
			return nil, nil
		}
		slots <- struct{}{}
		defer func() { <-slots }()
		r := s.independentRun(source, tests.Files)
		r.commands = parts[i].Run.Commands()
		ran, err := r.run(ctx, scope.At(i), run.Label{Name: "independent tests", After: []string{s.after.Box}})
		if err != nil {
			return nil, err
		}
		independent := proof.Independent{IndependentTests: *tests, Before: []proof.Run{nil}, After: ran.Results}
		failing := independent.Failing()
		// Old test files beside them may no longer build, which the parts' own experiments have judged.
		return slices.DeleteFunc(failing, func(test testreport.Test) bool { return test.Name == test.File }), nil
	})
	return slices.Concat(failing...), cmp.Or(errs...)
}

// Complaint tells a worker why its part cannot join the others.
func (j Joint) Complaint() string {
	return "Other work has been added to the files, and together with yours " + j.Clash +
		". Mend that, and keep what the others have done.\n\n" + prompt.Fence(j.Details)
}

// Passing is the run as far as its commands pass, which is what a recheck must hold a change to.
func (r *CommandRun) Passing() *CommandRun {
	if r == nil {
		return nil
	}
	part := *r
	part.Results = slices.DeleteFunc(slices.Clone(r.Results), r.fails)
	if len(part.Results) == 0 {
		return nil
	}
	return &part
}
