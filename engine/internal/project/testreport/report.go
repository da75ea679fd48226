// Package testreport learns from a command's test runner how each single test ended.
package testreport

// Status is how a test ended.
type Status string

// The ways in which a test ends. An expected failure counts as skipped, and an error as failed.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test's result.
type Test struct {
	// Name is the same from run to run: it holds no line number, time or temporary path.
	Name string `json:"name"`
	// Function is Name without parameters or subtests, and empty when Name has none.
	Function string `json:"function,omitempty"`
	// File holds the test, as a slash path from the workspace. Where a runner names only a package,
	// it is that package's folder with a slash at the end ("./" for the top). It is empty when unknown.
	File   string `json:"file,omitempty"`
	Status Status `json:"status"`
	// Output is what a failed test printed, shortened.
	Output string `json:"output,omitempty"`
}

// Report is what the known runners behind one command reported. A runner that started and reported
// no tests has a Report too.
type Report struct {
	// Runner names the runner, or several joined by "+".
	Runner string `json:"runner"`
	Tests  []Test `json:"tests,omitempty"`
	// Unbuilt are the files or packages whose tests could not be built or imported, each as a failed Test.
	// A test file that does not exist is not among them.
	Unbuilt []Test `json:"unbuilt,omitempty"`
}
