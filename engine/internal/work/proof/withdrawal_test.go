package proof

import (
	"strings"
	"testing"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

const authorsFile = "package m\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tt.Fail()\n}\n\nfunc TestB(t *testing.T) {\n\tt.Fail()\n}\n"

func authored(path string) workspace.Changeset {
	return workspace.Changeset{{Path: path, New: []byte(authorsFile)}}
}

func ended(file, name string, status testreport.Status) testreport.Test {
	test := testreport.Test{Name: file + "::" + name, File: file, Status: status}
	if function, _, isCase := strings.Cut(name, "/"); isCase {
		test.Function, test.Output = file+"::"+function, "wrong"
	}
	return test
}

func reported(report testreport.Report) Run { return Run{{Tests: &report}} }

func failingOf(tests IndependentTests, before, after testreport.Report) string {
	return NamesOf((&Independent{IndependentTests: tests, Before: []Run{reported(before)}, After: reported(after)}).Failing())
}

func TestAWithdrawalDoesNotReachTestsThatAreWrittenLater(t *testing.T) {
	for withdrawn, later := range map[string]string{"a_test.go": "a_test.go", "TestA": "b_test.go"} {
		tests := IndependentTests{Files: authored("a_test.go")}
		tests.Withdraw([]Withdrawal{{Test: withdrawn}}, []testreport.Test{ended("a_test.go", "TestA", testreport.Failed)})
		tests.Files = tests.Files.With(authored(later))
		after := testreport.Report{Tests: []testreport.Test{ended(later, "TestA", testreport.Failed)}}
		if got := failingOf(tests, testreport.Report{}, after); got != later+"::TestA" {
			t.Errorf("after withdrawing %s, want the new test to fail the change, got %q", withdrawn, got)
		}
	}
}

func TestAWithdrawnCrashHidesNoOtherTest(t *testing.T) {
	known := []testreport.Test{ended("a_test.go", "TestA", testreport.Failed), ended("a_test.go", "TestA/nil", testreport.Failed)}
	tests := IndependentTests{Files: authored("a_test.go")}
	tests.Withdraw([]Withdrawal{{Test: "a_test.go::TestA/nil"}}, known)
	if got := failingOf(tests, testreport.Report{}, testreport.Report{Tests: known}); got != "" {
		t.Errorf("want a withdrawn case to count for nothing, got %q", got)
	}
	if got := failingOf(tests, testreport.Report{}, testreport.Report{Tests: known, StoppedEarly: true}); got != "a_test.go" {
		t.Errorf("want the file back with its author while that case ends the run, got %q", got)
	}
	tests.Withdraw([]Withdrawal{{Test: "TestA"}}, known)
	if text := string(tests.Files[0].New); strings.Contains(text, "TestA") || !strings.Contains(text, "TestB") {
		t.Errorf("want only the withdrawn function cut out, got:\n%s", text)
	}
}

func TestAChangeCannotSkipATestOfNewCode(t *testing.T) {
	tests := IndependentTests{Files: authored("a_test.go")}
	unbuilt := testreport.Report{Unbuilt: []testreport.Test{{Name: "./", File: "./", Status: testreport.Failed}}}
	after := testreport.Report{Tests: []testreport.Test{
		ended("a_test.go", "TestA", testreport.Passed), ended("a_test.go", "TestB", testreport.Skipped),
	}}
	if got := failingOf(tests, unbuilt, after); got != "a_test.go::TestB" {
		t.Errorf("want the skipped test back with its author, got %q", got)
	}
	if got := failingOf(tests, after, after); got != "" {
		t.Errorf("want no complaint about a test that skips itself, got %q", got)
	}
}
