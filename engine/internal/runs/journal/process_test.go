package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

const childHome = "JOURNAL_TEST_HOME"

type child struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// spawn runs the calling test again in a process of its own, where childHome is set.
func spawn(t *testing.T, home string) child {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{childHome + "=" + home, "GORACE=atexit_sleep_ms=0"}
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	return child{cmd, in, bufio.NewReader(out)}
}

func (c child) line(t *testing.T) string {
	line, err := c.out.ReadString('\n')
	check(t, err)
	return strings.TrimSpace(line)
}

func (c child) succeed(t *testing.T) {
	rest, _ := io.ReadAll(c.out)
	if err := c.Wait(); err != nil {
		t.Fatalf("%v: %s", err, rest)
	}
}

func waitForParent() { _, _ = io.Copy(io.Discard, os.Stdin) }

func spendUntilRefused(t *testing.T, s *Store) (calls int) {
	_, owner := start(t, s)
	for ; ; calls++ {
		held, err := owner.Reserve(t.Context(), dollarHold(), Limits{Daily: dec("40")})
		if _, refused := errors.AsType[*CapError](err); refused {
			check(t, owner.Finish(Ending{Status: Paused}))
			return calls
		}
		check(t, err)
		_, err = held.Settle(halfDollar())
		check(t, err)
	}
}

func TestEightProcessesRaceForOneDailyCap(t *testing.T) {
	if home := os.Getenv(childHome); home != "" {
		s := open(t, home) // they race to create the database too
		_, owner := start(t, s)
		held := reserve(t, owner, dollarHold(), Limits{Daily: dec("40")})
		fmt.Println("ready")
		waitForParent()
		_, err := held.Settle(halfDollar())
		check(t, err)
		fmt.Println(1 + spendUntilRefused(t, s))
		return
	}
	home := t.TempDir()
	var children [8]child
	for i := range children {
		children[i] = spawn(t, home)
	}
	for _, c := range children {
		equal(t, c.line(t), "ready")
	}
	for _, c := range children {
		check(t, c.in.Close())
	}
	calls := dec("0")
	for _, c := range children {
		calls = calls.Add(dec(c.line(t)))
		c.succeed(t)
	}
	// Each call holds 1 and costs 0.5, so the last that fits starts at 39.
	stats, err := open(t, home).Stats(1, Limits{})
	check(t, err)
	equal(t, fmt.Sprint(calls, stats.Today.Calls, stats.Today.Amount), "79 79 39.5")
}

func TestKilledOwner(t *testing.T) {
	if home := os.Getenv(childHome); home != "" {
		id, owner := start(t, open(t, home))
		call(t, owner, dollarHold(), Limits{}, Settlement{Usage: halfDollar().Usage, StepKey: "plan", StepValue: []byte("paid for")})
		reserve(t, owner, dollarHold(), Limits{})
		fmt.Println(id)
		waitForParent()
		return
	}
	for _, notice := range []func(s *Store, id string){
		func(s *Store, _ string) {
			runs, err := s.List(1, "")
			check(t, err)
			equal(t, runs[0].Status, Interrupted)
		},
		func(s *Store, _ string) {
			_, other := start(t, s)
			equal(t, refused(t, other, dollarHold(), Limits{Daily: dec("2")}, "dailyBudget").Spent.String(), "1.5")
		},
		func(*Store, string) {}, // Claim is the first to notice
	} {
		home := t.TempDir()
		s, c := open(t, home), spawn(t, home)
		id := c.line(t)
		_, _, err := s.Claim(id, nil)
		wantFault(t, err, fault.Conflict, "still running")
		check(t, c.Process.Kill())
		_ = c.Wait()

		notice(s, id)
		run, owner, err := s.Claim(id, nil)
		check(t, err)
		equal(t, summary(run.Totals), "1.5 USD, 2 known, 0 unknown, 1 estimated, {1000 0 0 1000}")
		value, _, err := owner.Step("plan")
		check(t, err)
		equal(t, string(value), "paid for")
		reserve(t, owner, dollarHold(), Limits{Run: dec("2.5")})
	}
}
