package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
)

// Report names the back end and the promises that hold on it.
type Report struct {
	Backend       string `json:"backend"` // overlay, landlock, seatbelt, off or none
	Available     bool   `json:"available"`
	WorkspaceSafe bool   `json:"workspaceSafe"`
	KeysHidden    bool   `json:"keysHidden"`
	NoNetwork     bool   `json:"noNetwork"`
	Loopback      bool   `json:"loopback"`
	Reason        string `json:"reason,omitempty"` // why this is not the best back end, or a promise is missing
	Advice        string `json:"advice,omitempty"`
}

// Err returns the refusal to run commands, or nil if they can be run.
func (r Report) Err() error {
	if r.Available {
		return nil
	}
	return fault.New(fault.Sandbox, "commands cannot be run: %s. %s", r.Reason, r.Advice)
}

const offAdvice = "To run commands unconfined, in a private copy, set sandbox.mode: off in config.yaml."

// choose returns the first back end that passes its trial.
func choose(backends []launcher.Backend, opts Options, trial func(launcher.Backend) error) (launcher.Backend, Report) {
	var reasons []string
	var advice string
	if len(backends) == 0 {
		reasons = []string{"triad has no sandbox for this operating system"}
	}
	for _, backend := range backends {
		err := trial(backend)
		if err == nil {
			report, limits := promises(backend.Traits(), opts)
			report.Reason, report.Advice = strings.Join(append(reasons, limits...), "; "), advice
			return backend, report
		}
		reasons = append(reasons, fmt.Sprintf("the %s back end does not start (%v)", backend.Traits().Name, err))
		advice += backend.Advice()
	}
	if !slices.Contains(backends, launcher.Backend(launcher.Off{})) {
		advice = strings.TrimSpace(advice + " " + offAdvice)
	}
	return nil, Report{Backend: "none", Reason: strings.Join(reasons, "; "), Advice: advice}
}

// promises returns what holds on a back end under the user's settings, and the reasons for what does not.
func promises(backend launcher.Traits, opts Options) (Report, []string) {
	report := Report{Backend: backend.Name, Available: true}
	report.Loopback = backend.Loopback != launcher.NoLoopback || opts.Network
	if !backend.Confines {
		return report, []string{"sandbox.mode is off, so commands run in a private copy but are not confined"}
	}
	var limits []string
	switch {
	case opts.Network:
		limits = append(limits, "sandbox.network is on")
	case backend.Loopback == launcher.SharedLoopback:
		limits = append(limits, "loopback is the machine's own, so commands can reach local servers")
	}
	exposed := exposedKeys(opts)
	report.WorkspaceSafe, report.NoNetwork, report.KeysHidden = true, !opts.Network, len(exposed) == 0
	return report, append(limits, exposed...)
}

// exposedKeys names the settings with which the user has handed commands something secret.
func exposedKeys(opts Options) (reasons []string) {
	for _, path := range opts.ReadPaths {
		home, _ := os.UserHomeDir()
		if workspace.IsSecret(filepath.ToSlash(path)) || policy.Within(policy.ExpandPath(path, "."), home) {
			reasons = append(reasons, "sandbox.readPaths shows "+path)
		}
	}
	for _, setting := range opts.Env {
		if name, _, _ := strings.Cut(setting, "="); namesSecret(name) {
			reasons = append(reasons, "sandbox.env passes "+name)
		}
	}
	return reasons
}

// namesSecret reports whether NAME or NAME=value is a variable that may hold a secret.
func namesSecret(setting string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
	words := []string{"KEY", "TOKEN", "SECRET", "PASSWORD"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// launched holds the outcome of each back end's trial, so that none is tried twice.
var launched sync.Map

// Probe finds the best back end that really launches here, and reports what it promises under opts.
func Probe(ctx context.Context, opts Options) Report {
	_, report := findBackend(ctx, opts)
	return report
}

func findBackend(ctx context.Context, opts Options) (launcher.Backend, Report) {
	mode := strings.ToLower(strings.TrimSpace(opts.Mode))
	if mode != "" && mode != "auto" && mode != "copy" && mode != "off" {
		reason := fmt.Sprintf("sandbox.mode is %q", opts.Mode)
		return nil, Report{Backend: "none", Reason: reason, Advice: "Set it to auto, copy or off."}
	}
	return choose(candidates(launcher.Confining(), mode), opts, func(backend launcher.Backend) error {
		if known, ok := launched.Load(backend); ok {
			err, _ := known.(error)
			return err
		}
		err := try(ctx, backend)
		if ctx.Err() == nil {
			launched.Store(backend, err)
		}
		return err
	})
}

// candidates returns those of the system's back ends that a mode allows.
func candidates(system []launcher.Backend, mode string) []launcher.Backend {
	if mode == "off" {
		return []launcher.Backend{launcher.Off{}}
	}
	return slices.DeleteFunc(system, func(b launcher.Backend) bool { return mode == "copy" && b.Traits().InPlace })
}

// try runs a command that must be able to write its view, and unable to read or write a file beside it.
func try(ctx context.Context, backend launcher.Backend) error {
	dir, err := os.MkdirTemp("", "triad-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root, outside := filepath.Join(dir, "workspace"), filepath.Join(dir, "outside")
	err = errors.Join(
		os.MkdirAll(filepath.Join(root, "old", "folder"), 0o700),
		os.WriteFile(outside, []byte("key\n"), 0o600))
	if err != nil {
		return err
	}
	// An overlay whose scratch space lacks extended attributes mounts, but cannot replace a folder.
	command := "PATH=$PATH:/usr/bin:/bin; rm -r old && mkdir old && echo made > old/file && chmod 700 old/file"
	if backend.Traits().Confines {
		command += fmt.Sprintf(" && ! (read -r line < %[1]s) && { (echo made >> %[1]s); true; }", testreport.Quote(outside))
	}
	trial := request{Options: Options{Timeout: time.Minute}, root: root, commands: []string{command}}
	results, err := trial.runOn(ctx, backend)
	if err != nil {
		return err
	}
	if results[0].Exit != 0 {
		return fmt.Errorf("a trial command ended with status %d: %.300s", results[0].Exit,
			strings.TrimSpace(results[0].Output))
	}
	if text, _ := os.ReadFile(outside); string(text) != "key\n" {
		return errors.New("a trial command wrote outside its view")
	}
	return nil
}
