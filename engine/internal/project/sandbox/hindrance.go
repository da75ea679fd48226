package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
)

// What systems and tools print, matched without regard to case.
const (
	socketRefused = `(?:listen|connect|bind) EAFNOSUPPORT|address family not supported by protocol|failed to listen on a port`
	netMissing    = `network is unreachable|connect ENETUNREACH|getaddrinfo EAI_AGAIN|temporary failure in name resolution|could not resolve host|` +
		`lookup \S+ on \S+:53:|UnknownHostException|nodename nor servname provided|disabled by GOPROXY=off|ENOTCACHED|` +
		`but --offline was specified|you're using offline mode|network connectivity is disabled|in offline mode and the artifact|` +
		`has been blocked because of your configuration settings|network access disabled by the environment|\(from versions: none\)`
	overlayLimit   = `invalid cross-device link|cross-device link not permitted|value too large for defined data type`
	sharedMemory   = `_multiprocessing\.SemLock\(|out of pty devices`
	notFound       = `no such file|ENOENT|not found|cannot find|can't find|could not find|does not exist|doesn't exist|can't open|cannot open`
	denied         = `permission denied|EACCES|EPERM|operation not permitted|read-only file system|EROFS`
	refusedPort    = `connection refused|ECONNREFUSED`
	variableWanted = `KeyError|missing|not set|unset|unbound|required|undefined|not defined|must be|is empty|not found|NotPresent`
	fileUnusable   = `error|fail|invalid|empty|missing|cannot|can't|could not|unable|unexpected`
	badPEM         = `any PEM data|no start line|PEM lib`
)

// failure is the output of a failed command, with what the sandbox kept from it.
type failure struct {
	*launcher.Job
	output string
}

// hindrance explains a failure that the sandbox caused. A wrong explanation stops a job that could
// have been done, so each asks for more than a telling word wherever there is a fact to check.
func hindrance(job *launcher.Job, output string) string {
	f := failure{job, output}
	checks := []func() string{f.maskedFile, f.withheldVariable}
	if job.Backend.Traits().Confines {
		checks = slices.Concat([]func() string{f.network, f.localServer, f.backendLimit}, checks, []func() string{f.hiddenPath})
	}
	for _, check := range checks {
		if why := check(); why != "" {
			return why
		}
	}
	return ""
}

// lines returns the lines of output that match pattern.
func (f failure) lines(pattern string) []string {
	expression := regexp.MustCompile("(?i)" + pattern)
	return slices.DeleteFunc(strings.Split(f.output, "\n"), func(line string) bool { return !expression.MatchString(line) })
}

func (f failure) says(pattern string) bool { return len(f.lines(pattern)) > 0 }

func (f failure) network() string {
	refused := f.Backend.Traits().Loopback == launcher.NoLoopback && f.says(socketRefused)
	switch {
	case refused && f.Network:
		return "The command needs a Unix socket, and the landlock back end has none. " + useOverlay
	case refused:
		return "The command needs a socket, and the landlock back end has no loopback. Set sandbox.network: true, or get the overlay back end (see triad doctor)."
	case !f.Network && f.says(netMissing):
		return "The command needs the network, which the sandbox withholds. Install the project's dependencies first, or set sandbox.network: true."
	}
	return ""
}

const useOverlay = "Get the overlay back end (see triad doctor), or set sandbox.mode: off."

// localServer notices a refused connection to a port on which a server listens outside the sandbox.
func (f failure) localServer() string {
	lines := f.lines(refusedPort)
	if !f.Backend.Traits().InPlace || f.Network || len(lines) == 0 {
		return ""
	}
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	for _, match := range regexp.MustCompile(`(?:localhost:|127\.0\.0\.1:|::1\]?:|port[ =])(\d+)`).FindAllStringSubmatch(strings.Join(lines, "\n"), 20) {
		port, _ := strconv.Atoi(match[1])
		if regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, port)).Match(append(v4, v6...)) {
			return fmt.Sprintf("The command needs the server on port %d, and the sandbox has a loopback of its own. Set sandbox.network: true.", port)
		}
	}
	return ""
}

func (f failure) backendLimit() string {
	switch {
	case f.Backend.Traits().InPlace && f.says(overlayLimit):
		return "An overlay cannot rename a folder that existed before (EXDEV) or change other users' files. Set sandbox.mode: copy."
	case !f.Backend.Traits().InPlace && f.says(sharedMemory):
		return "The command needs shared memory or a terminal, which this back end withholds. " + useOverlay
	}
	return ""
}

// maskedFile looks for a complaint about a masked file, or about a variable that one defines.
func (f failure) maskedFile() string {
	complaints, wanted := words(f.lines(fileUnusable), `[\w.-]*\w`), f.wantedVariables()
	definition := regexp.MustCompile(`(?m)^\W*(?:export\s+)?(\w+)\s*=`)
	for _, path := range f.Plan.Masked() {
		if f.Plan.AccessTo(path) != policy.View {
			continue
		}
		name := filepath.Base(path)
		content, _ := os.ReadFile(path)
		defines := slices.ContainsFunc(definition.FindAllSubmatch(content, -1), func(m [][]byte) bool { return slices.Contains(wanted, string(m[1])) })
		isNamed := strings.Contains(name, ".") && slices.Contains(complaints, name)
		if defines || isNamed || strings.Contains(string(content), "-----BEGIN") && f.says(badPEM) {
			shown, _ := filepath.Rel(f.Plan.Root, path)
			return fmt.Sprintf("The command needs %s, which the sandbox shows empty because it may hold secrets. Give test values in sandbox.env, or add the file to sandbox.readPaths.", shown)
		}
	}
	return ""
}

func (f failure) withheldVariable() string {
	for _, name := range f.wantedVariables() {
		if os.Getenv(name) != "" {
			return fmt.Sprintf("The command needs the variable %s, which the sandbox does not pass on. Add it to sandbox.env.", name)
		}
	}
	return ""
}

// wantedVariables lists the names in complaints about something missing that the command was not given.
func (f failure) wantedVariables() []string {
	return slices.DeleteFunc(words(f.lines(variableWanted), `\b[A-Z][A-Z0-9_]{3,}\b`), func(name string) bool {
		setByShell := slices.Contains([]string{"SHELL", "TERM", "OLDPWD", "SHLVL", "HOSTNAME"}, name)
		return setByShell || slices.ContainsFunc(f.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") })
	})
}

func words(lines []string, pattern string) []string {
	return regexp.MustCompile(pattern).FindAllString(strings.Join(lines, "\n"), -1)
}

// hiddenPath looks for a complaint about a path that exists but is hidden, or that cannot be written.
func (f failure) hiddenPath() string {
	const pathPattern = `[^\s'"‘’` + "`" + `:,;()\[\]<>]*/[^\s'"‘’` + "`" + `:,;()\[\]<>]+`
	for _, word := range append(words(f.lines(notFound+"|"+denied), pathPattern), f.missingPrograms()...) {
		path := policy.Resolve(f.realPath(word))
		if info, err := os.Stat(path); err == nil && f.hides(path) && (!info.IsDir() || !policy.Within(path, f.Plan.Root)) {
			return fmt.Sprintf("The command needs %s, which the sandbox hides. Add it to sandbox.readPaths.", path)
		}
	}
	refusal := denied
	if f.Backend.Traits().InPlace {
		refusal = "read-only file system|EROFS"
	}
	for _, word := range words(f.lines(refusal), pathPattern) {
		if path := policy.Resolve(word); filepath.IsAbs(word) && f.refuses(path) {
			return fmt.Sprintf("The command uses %s, outside its view of the workspace. Point it at a relative path or $TMPDIR, or set sandbox.mode: off.", path)
		}
	}
	return ""
}

// missingPrograms returns where the server finds the programs that a shell did not.
func (f failure) missingPrograms() (paths []string) {
	for _, match := range regexp.MustCompile(`(?m)([\w.+-]+): (?:command )?not found$`).FindAllStringSubmatch(f.output, 20) {
		if path, err := exec.LookPath(match[1]); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// realPath returns what a path in the output would have named without the sandbox.
func (f failure) realPath(word string) string {
	home := filepath.Join(f.Scratch, "home")
	switch {
	case policy.Within(home, word):
		return f.Plan.Home + strings.TrimPrefix(word, home)
	case policy.Within(f.Scratch, word):
		word, _ = filepath.Rel(f.Dir, word)
	}
	return policy.ExpandPath(word, f.Plan.Root)
}

func (f failure) hides(path string) bool {
	// A name such as /home or /media is more likely a web route than a file that the command needs.
	standsIn := path == f.Plan.Home || filepath.Dir(path) == "/" || policy.Within("/proc", path) || policy.Within("/dev", path)
	return !standsIn && !policy.Within(filepath.Dir(f.Scratch), path) && f.Plan.AccessTo(path) == policy.Hidden
}

// refuses reports whether path is out of a command's reach only because of the sandbox. A test may
// well be refused the system's folders anyway, and they name the program that complains.
func (f failure) refuses(path string) bool {
	if f.Backend.Traits().InPlace {
		return !isFile(path) && f.Plan.AccessTo(path) != policy.View
	}
	ownedByUser := slices.ContainsFunc([]string{f.Plan.Base, f.Plan.Home, "/tmp", "/private/tmp", "/var/tmp", "/dev/shm"}, func(dir string) bool { return policy.Within(dir, path) })
	isTool := isFile(path) && f.Plan.AccessTo(path) == policy.Shown
	return ownedByUser && !isTool && !policy.Within(f.Scratch, path)
}
