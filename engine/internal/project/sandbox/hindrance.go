package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/testreport"
)

// What systems and tools print, matched without regard to case.
const (
	socketRefused = `(?:listen|connect|bind) EAFNOSUPPORT|address family not supported by protocol|` +
		`failed to listen on a port`
	netMissing = `network is unreachable|connect ENETUNREACH|getaddrinfo EAI_AGAIN|` +
		`temporary failure in name resolution|could not resolve host|lookup \S+ on \S+:53:|UnknownHostException|` +
		`nodename nor servname provided|\(from versions: none\)`
	// Package managers say these of the switches that triad gives them.
	offlineRefusal = `disabled by GOPROXY=off|ENOTCACHED|but --offline was specified|you're using offline mode|` +
		`network connectivity is disabled|in offline mode and the artifact|` +
		`has been blocked because of your configuration settings|network access disabled by the environment`
	// fetchers are the commands that stop at a missing dependency before any of the project's code can print.
	fetchers = `^(?:go (?:test|build|vet|mod)|cargo (?:test|build|check|clippy)|mvn|maven|npm (?:ci|install)|` +
		`(?:npx|yarn|pnpm|uv run) (?:pytest|jest|vitest|mocha))(?:$| [^;&|\n]*$)`
	overlayLimit = `invalid cross-device link|cross-device link not permitted|value too large for defined data type`
	sharedMemory = `_multiprocessing\.SemLock\(|out of pty devices`
	noProcess    = `fork: .*resource temporarily unavailable|failed to create new OS thread|can't start new thread`
	notFound     = `no such file|ENOENT|not found|cannot find|can't find|could not find|does not exist|doesn't exist|` +
		`can't open|cannot open`
	denied         = `permission denied|EACCES|EPERM|operation not permitted|read-only file system|EROFS`
	systemRefusal  = `no such file or directory|permission denied`
	refusedPort    = `connection refused|ECONNREFUSED`
	variableWanted = `KeyError|missing|not set|unset|unbound|required|undefined|not defined|must be|is empty|` +
		`not found|NotPresent`
	fileUnusable = `error|fail|invalid|empty|missing|cannot|can't|could not|unable|unexpected`
	badPEM       = `any PEM data|no start line|PEM lib`
	// assertion marks a line that may only quote what a test expects.
	assertion = `assert|\b(?:expect|expected|raises|want|wanted|actual|received|got)\b|^E?\s*[-+?] `
)

// failure is a failed command, with what the sandbox kept from it.
type failure struct {
	*launcher.Job
	launcher.CommandResult
	command string
}

// cause is a way in which the sandbox may have made a command fail.
type cause struct {
	why string
	// seen says that a fact bears the output out, such as a connection that the sandbox really refused.
	seen bool
	// variable is the one that the command seems to lack.
	variable string
}

// explain says what the set-up has to do with a failure. Output alone proves nothing, since a test may print or expect
// any words. So a cause is certain only if a fact bears it out, and every failed test has one outside its assertions.
func (f failure) explain(result *Result) {
	if f.Stopped != "" {
		result.Hint = "triad stopped the command: " + f.Stopped + ". Raise that limit if the command needs more."
		return
	}
	if f.Shell.Unreadable(f.command, f.Exit, f.Output) {
		result.Hindrance = fmt.Sprintf("%s cannot read it (%.300s). "+
			"Write it as that shell takes it, or set sandbox.shell.",
			f.Shell.Name, strings.TrimSpace(f.Output))
		return
	}
	result.Missing, result.Hindrance = f.missingFile()
	if result.Hindrance != "" {
		return
	}
	found, certain := f.cause(), true
	for _, part := range f.parts() {
		own := part.cause()
		if !own.seen {
			certain = false
			break
		}
		found = own
	}
	switch {
	case certain && found.variable != "":
		result.Hint, result.variable = found.why, found.variable
	case certain:
		result.Hindrance = found.why
	default:
		result.Hint = found.why
	}
}

// parts returns the failure of each test or, if no single test failed, the whole. Assertions are left out.
func (f failure) parts() (parts []failure) {
	var outputs []string
	for _, test := range f.failedTests() {
		outputs = append(outputs, test.Output)
	}
	if len(outputs) == 0 {
		outputs = []string{f.Output}
	}
	asserts := regexp.MustCompile("(?i)" + assertion).MatchString
	for _, output := range outputs {
		f.Output = strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), asserts), "\n")
		parts = append(parts, f)
	}
	return parts
}

func (f failure) failedTests() []testreport.Test {
	if f.Tests == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Tests.Tests), func(t testreport.Test) bool {
		return t.Status != testreport.Failed
	})
}

// cause returns the first that has been seen, or else the first guess.
func (f failure) cause() (guess cause) {
	checks := []func() cause{f.maskedFile, f.withheldVariable}
	if f.Backend.Traits().Confines {
		checks = append(checks, f.localServer, f.network, f.hiddenPath, f.backendLimit)
	}
	for _, check := range checks {
		found := check()
		if found.seen {
			return found
		}
		guess = cmp.Or(guess, found)
	}
	return guess
}

// confirmVariables tries the untouched workspace again with a dummy in place of a variable that it seems to lack.
// If the complaint goes, the lack was the cause. A test that takes the variable away on purpose complains as before.
func (r request) confirmVariables(ctx context.Context, backend launcher.Backend, results []Result) error {
	i := slices.IndexFunc(results, func(result Result) bool { return result.variable != "" })
	if i < 0 || len(r.changes) > 0 {
		return nil
	}
	r.commands, r.inspect = r.commands[:i+1], nil
	r.Env = append(slices.Clone(r.Env), results[i].variable+"=1")
	again, err := r.runOn(ctx, backend)
	if err == nil && !slices.Contains(complainedOf(again[i].Output), results[i].variable) {
		results[i].Hindrance, results[i].Hint = results[i].Hint, ""
	}
	return err
}

// missingFile checks the files that a command's runner did not find against the view.
func (f failure) missingFile() (missing, hindrance string) {
	changesFolder := regexp.MustCompile(`\b(?:cd|pushd|Set-Location)\s| -C\s`).MatchString(f.command)
	if f.Tests == nil || changesFolder {
		return "", ""
	}
	for _, reported := range f.Tests.Missing {
		typed := asTyped(f.command, reported)
		name := strings.ReplaceAll(typed, `\`, "/")
		// A name that comes from a script may be mended there.
		isInCommand := strings.Contains(f.command, strings.TrimSuffix(path.Base(name), path.Ext(name)))
		if !isInCommand || !filepath.IsLocal(name) || strings.Contains(name, "*") {
			continue
		}
		full := filepath.Join(f.Plan.Folder, name)
		fromRoot, _ := filepath.Rel(f.Plan.Root, full)
		_, absent := os.Stat(full)
		if absent != nil && !slices.Contains(f.Changes.Paths(), filepath.ToSlash(fromRoot)) {
			return filepath.ToSlash(fromRoot), ""
		}
		if name != typed {
			return "", fmt.Sprintf("The runner found no such file as %s, "+
				"since a backslash does not separate folders in %s here. Write %s.", reported, f.Shell.Name, name)
		}
	}
	return "", ""
}

// asTyped gives a file's name back the backslashes that bash has taken out of it.
func asTyped(command, file string) string {
	for word := range strings.FieldsSeq(command) {
		word, _, _ = strings.Cut(word, "::")
		if strings.ReplaceAll(word, `\`, "") == file {
			return word
		}
	}
	return file
}

// lines returns the lines of output that match pattern.
func (f failure) lines(pattern string) []string { return linesOf(f.Output, pattern) }

func linesOf(output, pattern string) []string {
	matches := regexp.MustCompile("(?i)" + pattern).MatchString
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !matches(line) })
}

func (f failure) says(pattern string) bool { return len(f.lines(pattern)) > 0 }

func words(lines []string, pattern string) []string {
	return regexp.MustCompile(pattern).FindAllString(strings.Join(lines, "\n"), -1)
}

const useOverlay = "Get the overlay back end (see triad doctor), or set sandbox.mode: off."

func (f failure) network() cause {
	refused := f.Backend.Traits().Loopback == launcher.NoLoopback && f.says(socketRefused)
	const install = "The command needs the network, which the sandbox withholds. " +
		"Install the project's dependencies first, or set sandbox.network: true."
	switch {
	case refused && (f.Network || !f.Refused):
		return cause{why: "The command needs a Unix socket, and the landlock back end has none. " + useOverlay}
	case refused:
		return cause{seen: true, why: "The command needs a socket, and the landlock back end has no loopback. " +
			"For a server on this machine, add its port to sandbox.ports. " +
			"Otherwise set sandbox.network: true, or get the overlay back end (see triad doctor)."}
	case !f.Network && f.says(offlineRefusal):
		return cause{why: install, seen: f.onlyFetched()}
	case !f.Network && f.says(netMissing):
		return cause{why: install}
	}
	return cause{}
}

// onlyFetched reports whether the output is a package manager's own. A script or a test may print the same words.
func (f failure) onlyFetched() bool {
	isFetcher := regexp.MustCompile(fetchers).MatchString
	if f.Tests == nil {
		return isFetcher(f.command)
	}
	return len(f.Tests.Tests) == 0 && isFetcher(f.Tests.Runner)
}

// localServer notices a refused connection to a port on which a server listens outside the sandbox.
func (f failure) localServer() cause {
	if f.Network || !f.Refused || !f.says(refusedPort) {
		return cause{}
	}
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	address := regexp.MustCompile(`(?:(?:localhost|127\.0\.0\.1|::1)(?:\]?:|/|['"], ?)|(?i:port)[ =])(\d+)`)
	for _, match := range address.FindAllStringSubmatch(f.Output, 20) {
		port, _ := strconv.Atoi(match[1])
		listens := regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, port)).Match(append(v4, v6...))
		if listens && !slices.Contains(f.Ports, port) {
			return cause{seen: true, why: fmt.Sprintf("The command needs the server on port %d of this machine. "+
				"Add it to sandbox.ports: triad project --port %[1]d", port)}
		}
	}
	return cause{why: "The command was refused a connection. If it needs a server on this machine, " +
		"add that port to sandbox.ports."}
}

func (f failure) backendLimit() cause {
	inPlace := f.Backend.Traits().InPlace
	switch {
	case f.says(noProcess):
		return cause{why: "The command ran out of processes. Raise `ulimit -u` where triad starts."}
	case inPlace && f.says(overlayLimit):
		return cause{why: "An overlay cannot rename a folder that existed before (EXDEV) " +
			"or change other users' files. Set sandbox.mode: copy."}
	case !inPlace && f.says(sharedMemory):
		return cause{why: "The command needs shared memory or a terminal, which this back end withholds. " + useOverlay}
	}
	return cause{}
}

// maskedFile looks for a complaint about a masked file, or about a variable that one defines.
func (f failure) maskedFile() (guess cause) {
	complaints, wanted := words(f.lines(fileUnusable), `[\w.-]*\w`), f.wantedVariables()
	for _, path := range f.Plan.Masked() {
		if f.Plan.AccessTo(path) != policy.View {
			continue
		}
		shown, _ := filepath.Rel(f.Plan.Root, path)
		why := "The command needs " + shown + ", which the sandbox shows empty because it may hold secrets. " +
			"Give test values in sandbox.env, or add the file to sandbox.readPaths."
		found := cause{why: why, seen: slices.Contains(f.Opened, path)}
		name, content := filepath.Base(path), policy.ReadSmall(path)
		definitions := regexp.MustCompile(`(?m)^\W*(?:export\s+)?(\w+)\s*=`)
		for _, definition := range definitions.FindAllStringSubmatch(content, -1) {
			if slices.Contains(wanted, definition[1]) {
				found.variable = definition[1]
				return found
			}
		}
		isNamed := strings.Contains(name, ".") && slices.Contains(complaints, name)
		isKey := strings.Contains(content, "-----BEGIN")
		if isNamed || isKey && f.says(badPEM) {
			// Code may be meant to cope with an empty file, but hardly with an empty key.
			found.seen = found.seen && f.says(badPEM)
			return found
		}
		if isKey && found.seen {
			guess = cause{why: why} // A server that has read an empty key may hang without a word.
		}
	}
	return guess
}

func (f failure) withheldVariable() cause {
	for _, name := range f.wantedVariables() {
		if os.Getenv(name) != "" {
			why := "The command needs the variable " + name + ", which the sandbox does not pass on. " +
				"Add it to sandbox.env."
			return cause{why: why, seen: true, variable: name}
		}
	}
	return cause{}
}

// wantedVariables lists the names in complaints about something missing that the command was not given.
func (f failure) wantedVariables() []string {
	return slices.DeleteFunc(complainedOf(f.Output), func(name string) bool {
		setByShell := slices.Contains([]string{"SHELL", "TERM", "OLDPWD", "SHLVL", "HOSTNAME"}, name)
		setsIt := func(given string) bool { return strings.HasPrefix(given, name+"=") }
		return setByShell || slices.ContainsFunc(f.Env, setsIt)
	})
}

func complainedOf(output string) []string {
	return words(linesOf(output, variableWanted), `\b[A-Z][A-Z0-9_]{3,}\b`)
}

// hiddenPath looks for a complaint about a path that exists but is hidden, or that cannot be written.
func (f failure) hiddenPath() cause {
	const pathPattern = `[^\s'"‘’` + "`" + `:,;()\[\]<>]*/[^\s'"‘’` + "`" + `:,;()\[\]<>]+`
	for _, word := range append(words(f.lines(notFound+"|"+denied), pathPattern), f.missingPrograms()...) {
		path := f.realPath(word)
		// A hidden link may lead to a file that is shown, as a virtual environment's python does.
		path = filepath.Join(policy.Resolve(filepath.Dir(path)), filepath.Base(path))
		if !f.hides(path) {
			path = policy.Resolve(path)
		}
		info, err := os.Stat(path)
		if err == nil && f.hides(path) && (!info.IsDir() || !policy.Within(path, f.Plan.Root)) {
			// The system's own words, about a file that is really there.
			seen := slices.Contains(words(f.lines(systemRefusal), pathPattern), word) || f.Exit == 127
			why := "The command needs " + path + ", which the sandbox hides. Add it to sandbox.readPaths."
			return cause{why: why, seen: seen}
		}
	}
	refusal := denied
	if f.Backend.Traits().InPlace {
		refusal = "read-only file system|EROFS"
	}
	for _, word := range words(f.lines(refusal), pathPattern) {
		if path := policy.Resolve(word); filepath.IsAbs(word) && f.refuses(path) {
			return cause{why: "The command uses " + path + ", outside its view of the workspace. " +
				"Point it at a relative path or $TMPDIR, or set sandbox.mode: off."}
		}
	}
	return cause{}
}

// missingPrograms returns where the server finds the programs that a shell did not.
func (f failure) missingPrograms() (paths []string) {
	complaint := regexp.MustCompile(`(?m)([\w.+-]+): (?:command )?not found$`)
	for _, match := range complaint.FindAllStringSubmatch(f.Output, 20) {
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
	standsIn := path == f.Plan.Home || filepath.Dir(path) == "/" || policy.Within("/proc", path) ||
		policy.Within("/dev", path)
	isTriads := policy.Within(f.Temp, path) || policy.Within(filepath.Dir(f.Scratch), path)
	return !standsIn && !isTriads && f.Plan.AccessTo(path) == policy.Hidden
}

// refuses reports whether path is out of a command's reach only because of the sandbox. A test may
// well be refused the system's folders anyway, and they name the program that complains.
func (f failure) refuses(path string) bool {
	if f.Backend.Traits().InPlace {
		return !isFile(path) && f.Plan.AccessTo(path) != policy.View
	}
	usersFolders := []string{f.Plan.Base, f.Plan.Home, "/tmp", "/private/tmp", "/var/tmp", "/dev/shm"}
	ownedByUser := slices.ContainsFunc(usersFolders, func(dir string) bool { return policy.Within(dir, path) })
	isTool := isFile(path) && f.Plan.AccessTo(path) == policy.Shown
	return ownedByUser && !isTool && !policy.Within(f.Scratch, path) && !policy.Within(f.Temp, path)
}
