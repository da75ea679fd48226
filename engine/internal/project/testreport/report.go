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
	// Retried says that the runner tried the test again after a failure. Status is that of the last try.
	Retried bool `json:"retried,omitempty"`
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
	// Selected says that every runner obeyed the Selection. Otherwise at least one ran as the command says.
	Selected bool `json:"selected,omitempty"`
	// WholeFiles are the files of which the Selection asked for every test.
	WholeFiles []string `json:"wholeFiles,omitempty"`
	// StoppedEarly says that a runner left tests out, after a failure under -x or the like, or a crash.
	StoppedEarly bool `json:"stoppedEarly,omitempty"`
	// NotRun are those tests, as far as the runner names them. They have no Status. Where only their
	// file is known, it is also the Name.
	NotRun []Test `json:"notRun,omitempty"`
	// FailsBeside says that a runner failed for more than its tests, such as a coverage floor or an unhandled error.
	FailsBeside bool `json:"failsBeside,omitempty"`
	// Running says that a test or a test file had not ended when the command did.
	Running bool `json:"running,omitempty"`
	// Missing are the test files that the runner did not find, as the command spelt them. It is set
	// only if the command failed and no test ran.
	Missing []string `json:"missing,omitempty"`
	// Refused says that a runner has no such option or test as its arguments name. It lists the files
	// that could add one, each as a failed Test. The first has the runner's message.
	Refused []Test `json:"refused,omitempty"`
}
