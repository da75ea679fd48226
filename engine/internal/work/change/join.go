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
	// Broken are the independent tests of the other parts that fail beside the last one.
	Broken proof.IndependentTests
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
	return joint, st.joinIndependent(ctx, scope.At("independent"), parts, &joint)
}

// joinIndependent gives each part's tests a run of their own, since two authors may use the same names.
func (s *study) joinIndependent(ctx context.Context, scope run.Scope, parts []SavedChange, joint *Joint) error {
	tests := testsOf(parts)
	slots := make(chan struct{}, maxJoinRuns)
	failing, errs := run.Each(len(parts), func(i int) ([]testreport.Test, error) {
		if len(tests[i].Files) == 0 || parts[i].Whole().Hash() == s.changes.Hash() {
			return nil, nil
		}
		slots <- struct{}{}
		defer func() { <-slots }()
		return s.failingTogether(ctx, scope.At(i), tests[i], parts[i])
	})
	var together proof.Independent
	for i, own := range tests {
		together.Adopt(own)
		together.FailedBefore = together.FailedBefore || own.FailedBefore
		own.Files = slices.DeleteFunc(slices.Clone(own.Files), func(file workspace.Entry) bool {
			return !slices.ContainsFunc(failing[i], func(test testreport.Test) bool { return test.File == file.Path })
		})
		if i < len(parts)-1 {
			joint.Broken.Adopt(own)
		}
	}
	if together.ModelID != "" {
		joint.Independent = &together
	}
	if all := slices.Concat(failing...); len(all) > 0 {
		joint.Clash = "independent tests fail: " + proof.NamesOf(all)
		joint.Details = ownOutputs(all)
	}
	return cmp.Or(errs...)
}

// testsOf returns each part's independent tests, less those that a later part has overruled.
func testsOf(parts []SavedChange) []proof.IndependentTests {
	tests := make([]proof.IndependentTests, len(parts))
	for i, part := range parts {
		if part.Independent != nil {
			tests[i] = *part.Independent
		}
		for earlier := range i {
			tests[earlier] = tests[earlier].OverruledBy(tests[i])
		}
	}
	return tests
}

// failingTogether runs a part's tests beside the old test files, or beside the new ones if the old no longer build.
func (s *study) failingTogether(
	ctx context.Context, scope run.Scope, tests proof.IndependentTests, part SavedChange,
) (failing []testreport.Test, _ error) {
	source, newTests := s.Split()
	for i, overlay := range []workspace.Changeset{source, s.changes} {
		r := s.independentRun(overlay, tests.Files)
		r.commands = part.Run.Commands()
		ran, err := r.run(ctx, scope.At(i), run.Label{Name: "independent tests", After: []string{s.after.Box}})
		if err != nil {
			return nil, err
		}
		together := proof.Independent{
			IndependentTests: tests, Before: []proof.Run{part.IndependentRun}, After: ran.Results,
		}
		failing = together.Failing()
		isUnbuilt := func(test testreport.Test) bool { return test.Name == test.File }
		if len(newTests) == 0 || !slices.ContainsFunc(failing, isUnbuilt) {
			break
		}
	}
	return failing, nil
}

// Complaint tells a worker why its part cannot join the others.
func (j Joint) Complaint() string {
	advice := "Mend that, and keep what the others have done."
	if len(j.Broken.Files) > 0 {
		advice += " If a test asserts what your task asks you to change, leave it failing and say so."
	}
	return "Other work has been added to the files, and together with yours " + j.Clash + ". " + advice + "\n\n" +
		prompt.Fence(j.Details)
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
