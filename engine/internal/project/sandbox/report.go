package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/workspace"
)

const (
	offAdvice        = "To run commands unconfined, in a private copy, set sandbox.mode: off in config.yaml."
	namespacesAdvice = "Allow unprivileged user namespaces to get the overlay, which is faster and has a private loopback."
	appArmorAdvice   = `AppArmor withholds user namespaces from triad. Save this as /etc/apparmor.d/triad, run "sudo apparmor_parser -r /etc/apparmor.d/triad", and restart triad:

abi <abi/4.0>,
include <tunables/global>
profile triad "%s" flags=(unconfined) {
  userns,
}
`
)

// choose reports on the first back end that passes its trial.
func choose(backends []launcher.Backend, opts Options, trial func(launcher.Backend) error) Report {
	var reasons, advice []string
	if len(backends) == 0 {
		reasons = []string{"triad has no sandbox for this operating system"}
	}
	for _, backend := range backends {
		err := trial(backend)
		if err == nil {
			report, limits := promises(backend, opts)
			report.Reason, report.Advice = strings.Join(append(reasons, limits...), "; "), strings.Join(advice, " ")
			return report
		}
		reasons = append(reasons, fmt.Sprintf("the %s back end does not start (%v)", backend, err))
		if backend == launcher.Overlay {
			restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
			advice = append(advice, overlayAdvice(string(restricted)))
		}
	}
	if !slices.Contains(backends, launcher.Off) {
		advice = append(advice, offAdvice)
	}
	return Report{Backend: "none", Reason: strings.Join(reasons, "; "), Advice: strings.Join(advice, " ")}
}

func overlayAdvice(appArmorSwitch string) string {
	self, err := os.Executable()
	if err != nil || strings.TrimSpace(appArmorSwitch) != "1" {
		return namespacesAdvice
	}
	return fmt.Sprintf(appArmorAdvice, self)
}

// promises returns what holds on a back end under the user's settings, and the reasons for what does not.
func promises(backend launcher.Backend, opts Options) (Report, []string) {
	report := Report{Backend: string(backend), Available: true, Loopback: backend != launcher.Landlock || opts.Network}
	if backend == launcher.Off {
		return report, []string{"sandbox.mode is off, so commands run in a private copy but are not confined"}
	}
	var limits []string
	switch {
	case opts.Network:
		limits = append(limits, "sandbox.network is on")
	case backend == launcher.Seatbelt:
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
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(name, word) })
}
