package testreport

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// WrapArgument, as the first argument of this binary, makes it call Wrap with the others.
const WrapArgument = "triad-test-binary"

// Wrap runs a program for go or cargo and returns its exit status. If it is a test binary, Wrap asks it
// for single results and logs them, and prints what it would have printed unasked.
func Wrap(runner, logs string, command []string) int {
	switch {
	case runner == adjustArguments:
		command = adjusted(logs, command)
		if command == nil {
			return 0
		}
	case os.Getenv(insideTest) != "":
	case runner == goTest && isGoTest(command):
		return wrapGoTest(logs, command)
	case runner == cargoTest && isLibtest(command):
		return wrapLibtest(logs, command)
	}
	// Go finds a runner for another system's binaries by this name, when it is not given one.
	other, err := exec.LookPath("go_" + os.Getenv("GOOS") + "_" + os.Getenv("GOARCH") + "_exec")
	if err == nil && runner == goTest {
		command = append([]string{other}, command...)
	}
	if runtime.GOOS == "windows" {
		return runTests(command, os.Stdout, os.Stderr) // There a process cannot become another.
	}
	fmt.Fprintln(os.Stderr, command[0]+":", syscall.Exec(command[0], command, os.Environ()))
	return 126
}

// listTests runs a test binary with the arguments that make it print its tests.
func listTests(command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), insideTest+"=1")
	cmd.WaitDelay = 2 * time.Second
	listed, _ := cmd.Output()
	return string(listed)
}

// runTests runs a test binary, and passes on the signals with which go or cargo would stop it.
func runTests(command []string, stdout, stderr io.Writer) int {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	cmd.Env = append(os.Environ(), insideTest+"=1")
	cmd.WaitDelay = 2 * time.Second // A daemon that a test started may hold the pipe.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(stderr, err)
		return 126
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received)
		}
	}()
	_ = cmd.Wait()
	if !cmd.ProcessState.Exited() {
		fmt.Fprintln(stderr, cmd.ProcessState)
		return 1
	}
	return cmd.ProcessState.ExitCode()
}
