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
	"triad/engine/internal/project/sandbox/shell"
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
	Ports         []int  `json:"ports,omitempty"`  // of the machine's loopback, which commands may reach
	Shell         string `json:"shell,omitempty"`  // unless it is bash
	Reason        string `json:"reason,omitempty"` // why this is not the best back end, or a promise is missing
	Advice        string `json:"advice,omitempty"`
}

// KeepsAllPromises reports whether commands are fully confined.
func (r Report) KeepsAllPromises() bool { return r.WorkspaceSafe && r.KeysHidden && r.NoNetwork }

// Err returns the refusal to run commands, or nil if they can be run.
func (r Report) Err() error {
	if r.Available {
		return nil
	}
	return fault.New(fault.Sandbox, "commands cannot be run: %s. %s", r.Reason, r.Advice)
}

const offAdvice = "The user can let a project's commands run unconfined, in a private copy, by running " +
	"`triad project --unconfined` in its folder (it sets sandbox.mode: off there). " +
	"They can then read keys, write outside the copy and reach the network."

// choose returns the first back end that passes its trial.
func choose(backends []launcher.Backend, opts Options, trial func(launcher.Backend) error) (launcher.Backend, Report) {
	var reasons []string
	var advice string
	if len(backends) == 0 {
		reasons = []string{"triad has no sandbox for this operating system (on Windows, it has one under WSL)"}
	}
	for _, backend := range backends {
		if len(opts.Ports) > 0 && !opts.Network {
			if err := backend.CheckPorts(); err != nil {
				const reason = "the %s back end cannot open sandbox.ports and keep the rest closed (%v)"
				reasons = append(reasons, fmt.Sprintf(reason, backend.Traits().Name, err))
				advice += " Remove sandbox.ports, or set sandbox.network: true."
				continue
			}
		}
		err := trial(backend)
		if err == nil {
			report, limits := promises(backend.Traits(), opts)
			report.Reason = strings.Join(append(reasons, limits...), "; ")
			report.Advice = advice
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
	report := Report{Backend: backend.Name, Available: true, Ports: opts.ports()}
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
	report.WorkspaceSafe = true
	report.NoNetwork = !opts.Network
	report.KeysHidden = len(exposed) == 0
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
	sh, err := shell.Find(opts.Shell)
	if err != nil {
		const advice = "Install it, or set sandbox.shell (or triad serve --shell) to auto, bash, powershell or cmd."
		return nil, Report{Backend: "none", Reason: err.Error(), Advice: advice}
	}
	backend, report := choose(candidates(launcher.Confining(), mode), opts, func(backend launcher.Backend) error {
		if known, ok := launched.Load(backend); ok {
			err, _ := known.(error)
			return err
		}
		err := try(ctx, backend)
		// A lack of processes or of a temporary folder may pass.
		if ctx.Err() == nil && fault.KindOf(err) != fault.Sandbox {
			launched.Store(backend, err)
		}
		return err
	})
	if sh.Name != shell.Bash {
		report.Shell = sh.Name
	}
	return backend, report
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
	command := "echo made > made"
	if backend.Traits().Confines {
		// An overlay whose scratch space lacks extended attributes mounts, but cannot replace a folder.
		command = "PATH=$PATH:/usr/bin:/bin; rm -r old && mkdir old && echo made > old/file && chmod 700 old/file"
		command += fmt.Sprintf(" && ! (read -r line < %[1]s) && { (echo made >> %[1]s); true; }",
			testreport.Quote(outside))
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
