//go:build hosts

// Package real_test runs the built triad under programs that others wrote: MCP Inspector, agent hosts
// and Ollama. .ci/hosts installs them and runs these tests.
package real_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	checkout = "../../../../.."
	// binaryVariable tells the copy of this program that runs the tests where triad is.
	binaryVariable = "TRIAD_UNDER_TEST"
)

func triad() string { return os.Getenv(binaryVariable) }

func TestMain(m *testing.M) {
	if triad() != "" {
		os.Exit(m.Run())
	}
	if err := buildAndIsolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndIsolate runs the tests in a network namespace with nothing but loopback, since hosts call
// their vendors unasked.
func buildAndIsolate() error {
	// The path is an awkward one on purpose: every host has to carry it through its settings.
	folder, err := os.MkdirTemp("", "triad 工具 ")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "triad")
	if output, err := exec.Command("go", "build", "-o", binary, "triad/cmd/triad").CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build triad: %w\n%s", err, output)
	}
	flags := []string{"--net"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	flags = append(flags, "sh", "-c", `ip link set lo up && exec "$@"`, "sh")
	tests := exec.Command("unshare", append(flags, os.Args...)...)
	tests.Env = append(os.Environ(), binaryVariable+"="+binary)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", program)
	}
	t.Skipf("needs %s, which .ci/hosts installs", program)
}

// user is someone with an empty home, a project, and only the environment given here.
type user struct {
	t                        *testing.T
	home, project, triadHome string
	env                      []string
}

func newUser(t *testing.T, config string) *user {
	root := t.TempDir()
	u := &user{t: t, home: filepath.Join(root, "home"), project: filepath.Join(root, "my 项目")}
	u.triadHome = filepath.Join(u.home, "triad 配置")
	u.env = []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	u.write(filepath.Join(u.triadHome, "config.yaml"), config)
	u.write(filepath.Join(u.project, "greeting.txt"), "helo\n")
	return u
}

func (u *user) write(path, text string) {
	u.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) read(path string) string {
	u.t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

// run runs a program in the project, and fails the test if the program fails.
func (u *user) run(input, program string, args ...string) (stdout, stderr string) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 4*time.Minute)
	defer cancel()
	var out, errs bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = u.project, append(u.env, "PWD="+u.project), 10*time.Second
	command.Stdout, command.Stderr = &out, &errs
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	if err := command.Run(); err != nil {
		u.t.Fatalf("%s %q: %v\n%s\n%s", program, args, err, &out, &errs)
	}
	return out.String(), errs.String()
}

// triad runs a command of triad's. Hosts never get TRIAD_HOME: they must take it from their settings.
func (u *user) triad(input string, args ...string) string {
	u.t.Helper()
	stdout, stderr := u.run(input, "env", append([]string{"TRIAD_HOME=" + u.triadHome, triad()}, args...)...)
	return stdout + stderr
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
