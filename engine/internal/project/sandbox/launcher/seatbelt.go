//go:build unix

package launcher

import (
	_ "embed"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"triad/engine/internal/project/sandbox/policy"
)

// Seatbelt runs commands in a copy, under macOS's sandbox-exec.
type Seatbelt struct{ Off }

// Traits implements Backend.
func (Seatbelt) Traits() Traits { return Traits{Name: "seatbelt", Confines: true, Nests: true} }

func (Seatbelt) start(j *Job, cmd *exec.Cmd) (tree, error) {
	cmd.Path = "/usr/bin/sandbox-exec"
	cmd.Args = slices.Concat([]string{cmd.Path}, j.seatbeltArguments(), cmd.Args)
	return startTree(cmd)
}

//go:embed seatbelt.sb
var seatbeltBase string

const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"
  "com.apple.SystemConfiguration.DNSConfiguration"))
`

const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltPreferences lets Codex look for its managed settings, without which it does not start.
const seatbeltPreferences = `(allow mach-lookup (global-name "com.apple.cfprefsd.agent" "com.apple.cfprefsd.daemon"))
(allow mach-lookup (local-name "com.apple.cfprefsd.agent"))
(allow ipc-posix-shm-read* (ipc-posix-name-prefix "apple.cfprefs."))
(allow user-preference-read (preference-domain "com.openai.codex" "kCFPreferencesAnyApplication"))
`

// seatbeltArguments returns the options of macOS's sandbox-exec. Paths go in as parameters, so no
// file name can be read as a rule. The last rule that matches decides.
func (j *Job) seatbeltArguments() []string {
	var profile strings.Builder
	var arguments []string
	add := func(rule, path string) {
		name := fmt.Sprint("P", len(arguments)/2)
		arguments = append(arguments, "-D", name+"="+path)
		fmt.Fprintf(&profile, rule+"\n", `(subpath (param "`+name+`"))`)
	}
	const readable = "(allow file-read-data file-read-xattr file-map-executable %s)"
	const unreadable = "(deny file-read-data file-read-xattr %s)"
	profile.WriteString(seatbeltBase)
	if !j.Sealed {
		profile.WriteString(seatbeltLoopback)
	}
	if j.Program != nil {
		profile.WriteString(seatbeltPreferences)
	}
	if j.Network {
		profile.WriteString(seatbeltNetwork)
	}
	for _, rule := range j.Plan.Rules {
		if rule.Access == policy.Hidden || rule.Access == policy.View {
			add(unreadable, rule.Path)
		} else {
			add(readable, rule.Path)
		}
		if rule.Access == policy.Writable {
			add("(allow file-write* %s)", rule.Path)
		} else if j.Program != nil {
			add("(deny file-write* %s)", rule.Path) // It may be a setting inside the login folder.
		}
	}
	for _, path := range slices.Sorted(maps.Keys(j.Plan.Covers)) {
		if access := j.Plan.AccessTo(path); access == policy.System || access == policy.Shown {
			add(unreadable, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(j.Plan.Omitted)) {
		if policy.Within(j.Plan.GitDir, path) || policy.Within(j.Plan.Base+"/.git", path) {
			add(unreadable, path) // The rest lies in the real workspace, which is closed as a whole.
		}
	}
	for _, own := range []string{j.Scratch, j.Temp} {
		add(readable, own)
		add("(allow file-write* network-bind network-outbound %s)", own)
	}
	return append(arguments, "-p", profile.String())
}
