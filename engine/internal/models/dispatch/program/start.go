package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/settings/config"
)

// proxyVariables reach every program, since without them many could not reach their vendor.
const proxyVariables = `HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy`

// Use is what one launch is for.
type Use struct {
	// Confined says that the program runs inside triad's sandbox, and Edits that its edits are wanted.
	Confined, Edits bool
	// Workspace is empty for a launch without files.
	Workspace string
	// Run, if set, runs the program as a launch would, without files. It is how its version is asked for.
	Run func(sandbox.Program)
}

// Command is how to launch a model's program, but for its input and listeners.
type Command struct {
	sandbox.Program
	// temporary is a file that was written for the launch.
	temporary string
}

// Close removes what was written for the launch.
func (c Command) Close() {
	if c.temporary != "" {
		_ = os.Remove(c.temporary)
	}
}

// start is a Command in the making.
type start struct {
	Command
	preset preset
	target config.Target
	use    Use
}

// Start returns the command for a model's program.
func Start(target config.Target, use Use) (Command, error) {
	spec := target.Program
	p, known := presets[spec.Preset]
	s := &start{preset: p, target: target, use: use}
	s.addArguments(spec.Command)
	path, err := exec.LookPath(s.Args[0])
	if err != nil {
		return s.Command, fault.New(fault.Config, "model %q: %s is not installed, or not on triad's PATH; install it, "+
			"or give endpoint %q its full path in command", target.ID, spec.Command[0], target.EndpointID)
	}
	s.Args[0] = path
	s.addVariables(spec.EnvKey, use)
	s.Login, s.Settings = s.paths(p.login), s.paths(p.settings)
	for _, path := range spec.LoginPaths {
		s.Login = append(s.Login, policy.ExpandPath(path, ""))
	}
	s.LoginOnTop, s.Caches = known, strings.Fields(p.caches)
	if p.first != nil && s.isFirstVersion() {
		s.preset = p.first(p)
	}
	s.addArguments(s.presetArguments())
	if p.complete != nil {
		err = p.complete(s)
	}
	return s.Command, err
}

var firstVersion = pattern(`^[^\d]*[01]\.\d`)

// isFirstVersion asks the program. One that does not say is taken for today's.
func (s *start) isFirstVersion() bool {
	var said []byte
	question := s.Program
	question.Args = slices.Concat(s.Args, []string{"--version"})
	question.Stdout = func(part []byte) { said = append(said, part[:min(len(part), maxComplaintBytes-len(said))]...) }
	question.Stderr = func([]byte) {}
	if s.use.Run != nil {
		s.use.Run(question)
	}
	return firstVersion().Match(said)
}

func (s *start) presetArguments() []string {
	words := s.preset.args
	add := func(applies bool, more string) {
		if applies {
			words += " " + more
		}
	}
	add(s.use.Confined, s.preset.confined)
	add(!s.use.Confined && s.use.Edits, s.preset.editing)
	add(!s.use.Confined && !s.use.Edits, s.preset.reading)
	add(!strings.EqualFold(s.target.Name, config.DefaultModel), s.preset.model)
	add(s.target.Effort != "", s.preset.effort)
	return strings.Fields(words)
}

func (s *start) addArguments(words []string) {
	effort := s.target.Effort
	fill := strings.NewReplacer(
		"{{model}}", s.target.Name, "{{effort}}", effort, "{{#effort}}", strings.TrimSuffix("#"+effort, "#"))
	for _, word := range words {
		if strings.HasPrefix(word, "~/") {
			word = policy.ExpandPath(word, "")
		}
		s.Args = append(s.Args, fill.Replace(word))
	}
}

// addVariables passes no key but envKey, since one would silently turn a subscription into metered billing.
func (s *start) addVariables(envKey string, use Use) {
	s.Env = strings.Fields(proxyVariables + " " + s.preset.env + " " + envKey)
	if use.Confined {
		s.Env = append(s.Env, strings.Fields(s.preset.confinedEnv)...)
	}
	// A relay whose key is withheld would be sent the subscription's token in its place.
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	withheld := slices.ContainsFunc(strings.Fields(s.preset.keys), isSet)
	if s.preset.address != "" && (envKey != "" || !withheld) {
		s.Env = append(s.Env, s.preset.address)
	}
	for name := range s.preset.moves {
		if filepath.IsAbs(os.Getenv(name)) {
			s.Env = append(s.Env, name)
		}
	}
}

// paths returns where a preset's files are for this user.
func (s *start) paths(list string) (paths []string) {
	for _, path := range strings.Fields(list) {
		for name, usual := range s.preset.moves {
			if rest, below := strings.CutPrefix(path+"/", usual+"/"); below && filepath.IsAbs(os.Getenv(name)) {
				path = filepath.Join(os.Getenv(name), rest)
			}
		}
		paths = append(paths, policy.ExpandPath(path, ""))
	}
	return paths
}
