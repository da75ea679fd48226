package policy

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// passedVariables are those of the server's that reach a command. None of them is meant for a secret.
const passedVariables = toolchainVariables + " " + trustVariables + `
	PATH LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_NUMERIC LC_TIME TZ USER LOGNAME
	CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR
	GOFLAGS GOTOOLCHAIN GOEXPERIMENT GO111MODULE GOWORK GOPATH GOCACHE GOMODCACHE GOPROXY GOPRIVATE GONOPROXY
	GONOSUMDB GOSUMDB CGO_ENABLED CGO_CFLAGS CGO_LDFLAGS RUSTFLAGS RUSTUP_TOOLCHAIN PYENV_VERSION PYTHONPATH
	NODE_PATH NODE_OPTIONS
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES
	PROGRAMFILES(X86) PROGRAMW6432 USERNAME HOMEDRIVE HOMEPATH OS NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE INCLUDE LIB`

// offlineSwitches make package managers use what they have, and fail at once instead of retrying.
const offlineSwitches = `GOPROXY=off CARGO_NET_OFFLINE=true npm_config_offline=true npm_config_update_notifier=false
	YARN_ENABLE_NETWORK=0 UV_OFFLINE=1 MAVEN_ARGS=--offline PIP_RETRIES=0 PIP_DISABLE_PIP_VERSION_CHECK=1`

// FreshRuns keeps task runners from replaying a pass that they have cached.
func FreshRuns() []string {
	return []string{
		"TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true", "NX_DAEMON=false", "MOON_CACHE=off", "WIREIT_CACHE=none",
		"GRADLE_OPTS=-Dorg.gradle.caching=false -Dorg.gradle.daemon=false",
		"NX_ISOLATE_PLUGINS=false", // nx would talk to its plugins over Unix sockets, which Landlock withholds
	}
}

func passes(name string) bool { return slices.Contains(strings.Fields(passedVariables), name) }

// Env is a command's environment.
type Env map[string]string

// Env builds an environment from the allow-list alone.
func (p *Plan) Env(offline bool) Env {
	env := Env(maps.Clone(p.Tools))
	for _, name := range strings.Fields(passedVariables) {
		if value := os.Getenv(name); value != "" {
			env[name] = withoutCredentials(value)
		}
	}
	if offline {
		env.Add(strings.Fields(offlineSwitches))
	}
	return env
}

// SetFolders names the home and temporary folders.
func (e Env) SetFolders(home, temp string) {
	e["HOME"], e["TMPDIR"] = home, temp
	// Java takes the home folder from the list of users, so its tools are told. Maven splits its variable at spaces.
	e["GRADLE_USER_HOME"] = filepath.Join(home, ".gradle")
	if !strings.Contains(home, " ") {
		e["MAVEN_OPTS"] = "-Duser.home=" + home
	}
	if runtime.GOOS == "darwin" {
		// xcrun ignores TMPDIR. Its usual cache says which compilers the user's own shell runs, so it must stay closed.
		e["xcrun_db"] = filepath.Join(temp, "xcrun_db")
	}
	if runtime.GOOS == "windows" {
		e["TEMP"], e["TMP"] = temp, temp
		e["PYTHONIOENCODING"] = "utf-8" // To a pipe, Python writes the system's code page otherwise.
	}
}

// Add sets each NAME=value, and passes each bare NAME on from the server.
func (e Env) Add(settings []string) {
	for _, setting := range settings {
		name, value, given := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given && name != "" {
			e[name] = value
		}
	}
}

// List returns the environment in the form that a new process takes.
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}
