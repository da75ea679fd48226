package change

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/runs/run"
	"triad/internal/atomicfile"
)

// measure is the first run without the change. It stores nothing of a set-up that does not work, so that the
// run can be resumed once that is mended. works is called as soon as tests are seen to run.
func (s *Session) measure(ctx context.Context, scope run.Scope, works func()) (*CommandRun, error) {
	untouched := s.request(s.untouched())
	memory := memoryOf(scope.Setup, untouched)
	ran, err := journaled(scope, run.Label{Name: "before the change"}, func() (*CommandRun, error) {
		ran, err := memory.confirm(ctx, scope, untouched)
		if ran == nil && err == nil {
			untouched.onFirstPass = works
			ran, err = untouched.share(ctx, scope)
		}
		if err != nil {
			return nil, err
		}
		return ran, s.setupError(scope.Workspace.Root, ran)
	})
	if err == nil {
		memory.keep(scope.Setup, ran)
	}
	return ran, err
}

// repeat runs failing tests a second time. Otherwise a flaky test that happens to pass later would look
// like the worker's fix, and so would a failure that the fix commands mend by themselves.
func (s *Session) repeat(ctx context.Context, scope run.Scope) ([]*CommandRun, error) {
	first, err := s.first()
	if err != nil {
		return nil, err
	}
	again := s.request(s.origin())
	label := func(name string) run.Label { return run.Label{Name: name, After: []string{first.Box}} }
	if !first.passes() && len(s.tidying) > 0 {
		first, err = again.run(ctx, scope.At("tidied"), label("fix commands alone"))
	}
	if err != nil || first.passes() {
		return []*CommandRun{first}, err
	}
	runs := []*CommandRun{first}
	known := first.Results
	// A runner that stops at a failure hides the tests that a change could then switch off unseen.
	if unreached := known.Unreached(); len(unreached) > 0 {
		hidden := again.of(slices.Concat(known.Failures(), unreached))
		rest, err := hidden.run(ctx, scope.At("rest"), label("before the change, the rest"))
		if err != nil {
			return nil, err
		}
		runs = append(runs, rest)
		known = known.Updated(rest.Results)
	}
	if known.FailsOnlyInTests() {
		again = again.of(known.Failures())
	}
	second, err := again.runTrusted(ctx, scope.At("again"), label("before the change, again"), known.FailsAgain)
	return append(runs, second), err
}

// memory is the file in which a baseline is kept between runs. Its name stands for all that the result
// rests on, but for the project's files, whose fingerprint is inside.
type memory string

// memoryLife is how long an unused baseline is kept.
const memoryLife = 7 * 24 * time.Hour

func memoryOf(setup run.Setup, r request) memory {
	sandbox := setup.Config.Settings.Sandbox
	key := fmt.Appendf(nil, "%q %q %q %s %+v", setup.Workspace.Root, r.folder, r.commands, r.changes.Hash(), sandbox)
	for _, setting := range append([]string{"PATH"}, sandbox.Env...) {
		name, _, _ := strings.Cut(setting, "=")
		key = fmt.Appendf(key, " %q", os.Getenv(name))
	}
	return memory(filepath.Join(setup.Home, "baselines", fmt.Sprintf("%x.json", sha256.Sum256(key))))
}

// keep ignores a failure to write, which only costs the next run its time.
func (m memory) keep(setup run.Setup, ran *CommandRun) {
	results := ran.Results
	if ran.Remembered || ran.Moved || !ran.hasTests() || !results.FailsOnlyInTests() || len(results.Unreached()) > 0 {
		return
	}
	folder := filepath.Dir(string(m))
	others, _ := os.ReadDir(folder)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > memoryLife {
			_ = os.Remove(filepath.Join(folder, other.Name()))
		}
	}
	kept := CommandRun{Fingerprint: ran.Fingerprint}
	for _, result := range results {
		result.Output = ""
		if result.Tests != nil {
			report := *result.Tests
			report.Tests, report.Unbuilt = withoutOutput(report.Tests), withoutOutput(report.Unbuilt)
			result.Tests = &report
		}
		kept.Results = append(kept.Results, result)
	}
	data, _ := json.Marshal(kept)
	_ = os.MkdirAll(folder, 0o700)
	_ = atomicfile.WriteUnsynced(string(m), setup.Secrets.JSON(data), 0o600)
}

func withoutOutput(tests []testreport.Test) []testreport.Test {
	tests = slices.Clone(tests)
	for i := range tests {
		tests[i].Output = ""
	}
	return tests
}

func (m memory) forget() { _ = os.Remove(string(m)) }

// confirm takes only the passes from memory. It runs the tests that failed, which also shows that the set-up
// still works. It returns nil if there is no memory of this very project, or if those tests now end otherwise.
func (m memory) confirm(ctx context.Context, scope run.Scope, r request) (*CommandRun, error) {
	var kept CommandRun
	data, _ := os.ReadFile(string(m))
	err := json.Unmarshal(scope.Secrets.RestoreJSON(data), &kept)
	if err != nil || len(kept.Results) != len(r.commands) {
		return nil, nil //nolint:nilerr // a damaged memory is as good as none
	}
	now, err := scope.Workspace.Fingerprint(ctx)
	if err != nil || now != kept.Fingerprint {
		return nil, err
	}
	ran, err := r.of(kept.Results.Failures()).share(ctx, scope)
	if err != nil || !ran.Results.Selected() {
		return ran, err
	}
	if ran.Fingerprint != now || !kept.Results.FailsAgain(ran.Results) {
		return nil, nil
	}
	ran.Results = kept.Results.Updated(ran.Results)
	ran.Remembered = true
	return ran, nil
}
