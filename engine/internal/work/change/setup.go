package change

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/manifest"
	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/testreport"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/work/proof"
)

// Testing is how a call's changes are checked. A plan keeps it.
type Testing struct {
	Commands []string `json:"Commands"`
	// FixCommands may rewrite a change before the commands see it.
	FixCommands   []string      `json:"fixCommands,omitempty"`
	KnownFailures proof.Excuses `json:"knownFailures,omitempty"`
	// Folder is where the commands start. It is empty for the workspace.
	Folder string `json:"folder,omitempty"`
}

// OrProjects fills in what a call leaves out from the user's settings for the project. It also returns advice
// for a call that is still without commands.
func (t Testing) OrProjects(setup run.Setup) (_ Testing, advice []string) {
	project := setup.Project
	if len(t.Commands) == 0 && len(project.Commands) > 0 {
		t.Commands = project.Commands
		if project.Folder != setup.Workspace.Root {
			t.Folder = project.Folder
		}
	}
	// The project's formatters are written for its own folder.
	if len(t.FixCommands) == 0 && (t.Folder != "" || project.Folder == setup.Workspace.Root) {
		t.FixCommands = project.FixCommands
	}
	var excuses proof.Excuses
	for _, excuse := range slices.Concat(t.KnownFailures, project.KnownFailures) {
		excuse = strings.TrimSpace(excuse)
		if !slices.Contains(excuses, excuse) {
			excuses = append(excuses, excuse)
		}
	}
	t.KnownFailures = excuses
	if suggested := manifest.Suggest(setup.Workspace.Root); len(t.Commands) == 0 && len(suggested) > 0 {
		advice = []string{fmt.Sprintf("no commands checked this work; the project's manifests suggest %q, "+
			"which you can pass, or the user can save with `triad project --command`", suggested)}
	}
	return t, advice
}

// Check refuses commands that this machine's sandbox or shell cannot run.
func (t Testing) Check(ctx context.Context, setup run.Setup) error {
	commands := slices.Concat(t.Commands, t.FixCommands)
	if len(commands) == 0 {
		return nil
	}
	if err := sandbox.Probe(ctx, SandboxOptions(setup)).Err(); err != nil {
		return err
	}
	return sandbox.CheckCommands(SandboxOptions(setup), commands)
}

const (
	exitNotFound = 127
	correctIt    = `call again with commands as a shell takes them, such as ["go test ./..."]`
)

// setupError returns an error for a failure that no change to the files could mend.
func (s *Session) setupError(root string, ran *CommandRun) error {
	remarks := s.compared([]proof.Run{ran.Results}, ran).Remarks()
	buildFailed := false
	for _, result := range ran.Results {
		// A file that is missing after a failed build may be one that the build makes.
		mayBeBuilt := buildFailed || strings.ContainsAny(result.Command, ";\n")
		err := s.unmendable(root, result, mayBeBuilt)
		if err != nil && !remarks[result.Command].Excused {
			return err
		}
		buildFailed = buildFailed || result.Exit != 0 && (result.Tests == nil || len(result.Tests.Tests) == 0)
	}
	return nil
}

func (s *Session) unmendable(root string, result sandbox.Result, mayBeBuilt bool) error {
	command := result.Command
	output := strings.TrimSpace(clip.Middle(result.Output, 400))
	lacksBuild := mayBeBuilt && shellLacksPath().MatchString(result.Output)
	isNotFound := result.Exit == exitNotFound && !lacksBuild && !s.mayProvide(command) && !s.mayDefine(result)
	missing := cmp.Or(result.Missing, s.missingStart(root, result))
	switch {
	case result.Hindrance != "":
		return fault.New(fault.Sandbox,
			"the command %q cannot work here, before any change: %s", command, result.Hindrance)
	case isNotFound && result.Hint != "":
		return fault.New(fault.Sandbox, "the command %q cannot start (exit 127: %s): %s", command, output, result.Hint)
	case isNotFound:
		return fault.New(fault.Argument,
			"the command %q is missing (exit 127: %s); install it, or %s", command, output, correctIt)
	case missing != "" && !mayBeBuilt && !s.mayWrite(missing) && !s.mayWriteLike(missing, result):
		return fault.New(fault.Argument, "the command %q finds no %s, and the worker may not create it; "+
			"correct the command, or add that file to files", command, missing)
	case !mayBeBuilt && s.isRefusedForGood(result):
		return fault.New(fault.Argument, "the runner refuses the command %q (%s), and the worker may change no "+
			"file that could add this; correct the command, install the plugin that it needs, or add such a file "+
			"to files", command, result.Tests.Refused[0].Output)
	case npmLacksScript().MatchString(command+"\n"+result.Output) && !s.mayWrite("package.json"):
		return fault.New(fault.Argument, "the command %q names no script of package.json, which the worker "+
			"may not change; correct the command, or add that file to files", command)
	case result.TimedOut && (result.Tests == nil || !result.Tests.Running):
		return fault.New(fault.Argument,
			"the command %q ran out of time before any change, with no test under way (%s); "+
				"give one that ends by itself and does not watch, or raise sandbox.timeoutMs", command, output)
	}
	return nil
}

// isRefusedForGood reports whether the command's own arguments name an option or test that the work cannot add.
func (s *Session) isRefusedForGood(result sandbox.Result) bool {
	if result.Exit == 0 || result.Tests == nil || len(result.Tests.Refused) == 0 {
		return false
	}
	mayAdd := func(place testreport.Test) bool { return filepath.IsLocal(place.File) && s.mayWrite(place.File) }
	return proof.IsBareRunner(result.Command) && !slices.ContainsFunc(result.Tests.Refused, mayAdd)
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// startsWithPath has a group for the script that a command starts with, and one for the folder.
	startsWithPath = pattern(`^(?:(?:python[\d.]*|node) +([\pL\d][\pL\d_./\\-]*\.\w+)(?: |$)` +
		`|cd +([\pL\d][\pL\d_./\\-]*) *&&)`)
	npmLacksScript = pattern(`^npm (run )?\S+\nnpm (error|ERR!) Missing script`)
	shellLacks     = pattern(`(?m)([^\s:]+): (?:command )?not found$`)
	shellLacksPath = pattern(`(?m)/[^\s:]+: (?:not found|No such file or directory)$`)
)

// missingStart returns the script or folder that a failed command starts with, if the workspace has none.
func (s *Session) missingStart(root string, result sandbox.Result) string {
	match := startsWithPath().FindStringSubmatch(result.Command)
	mayGoOn := strings.ContainsAny(result.Command, ";|\n") || len(s.FixCommands) > 0
	if match == nil || result.Exit == 0 || mayGoOn || s.Folder != "" {
		return ""
	}
	name := path.Clean(match[1] + match[2])
	if _, err := os.Stat(filepath.Join(root, name)); err == nil {
		return ""
	}
	return name
}

// mayWrite reports whether the work has written a file, or a file in a folder, or may.
func (s *Session) mayWrite(file string) bool {
	mayBeInside := func(name string) bool {
		fixed, _, isGlob := strings.Cut(name, "*")
		return strings.HasPrefix(fixed, file+"/") || isGlob && path.Ext(file) == "" && strings.HasPrefix(file, fixed)
	}
	written := s.Prior.Whole().Paths()
	return s.May.Allows(file) || slices.Contains(written, file) ||
		slices.ContainsFunc(slices.Concat(written, s.May.Files, s.May.Patterns), mayBeInside)
}

// mayWriteLike reports whether another file may do for a missing one. Runners add an extension or take a folder
// for a module, and to jest and vitest the name is any part of a path.
func (s *Session) mayWriteLike(missing string, result sandbox.Result) bool {
	if result.Missing == "" {
		return false
	}
	stem := strings.TrimSuffix(missing, path.Ext(missing))
	hasStem := func(file string) bool { return strings.Contains(file, stem) }
	isFilter := result.Tests != nil && slices.Contains([]string{"jest", "vitest"}, result.Tests.Runner)
	return isFilter && len(s.May.Patterns) > 0 || slices.ContainsFunc(slices.Concat(s.May.Files, s.May.Patterns), hasStem)
}

// mayDefine reports whether what a shell did not find may be a function of a script that the work changes.
func (s *Session) mayDefine(result sandbox.Result) bool {
	lacked := shellLacks().FindStringSubmatch(result.Output)
	isScript := func(file string) bool { return slices.Contains([]string{".sh", ".bash"}, path.Ext(file)) }
	return lacked != nil && result.Hint == "" && !slices.Contains(strings.Fields(result.Command), lacked[1]) &&
		slices.ContainsFunc(s.May.Named(), isScript)
}

// mayProvide reports whether a command names a file that the work writes or may write, such as a new script.
func (s *Session) mayProvide(command string) bool {
	isNamed := func(file string) bool { return strings.Contains(command, path.Base(file)) }
	mayBeCreated := func(word string) bool { return strings.ContainsAny(word, "./") && s.May.Matches(path.Clean(word)) }
	files := slices.Concat(s.May.Files, s.Prior.Whole().Paths())
	return slices.ContainsFunc(files, isNamed) || slices.ContainsFunc(strings.Fields(command), mayBeCreated)
}
