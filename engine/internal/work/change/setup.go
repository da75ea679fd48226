package change

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/manifest"
	"triad/engine/internal/project/sandbox"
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
func (s *Session) setupError(ran *CommandRun) error {
	remarks := s.compared([]proof.Run{ran.Results}, ran).Remarks()
	for _, result := range ran.Results {
		command := result.Command
		output := strings.TrimSpace(clip.Middle(result.Output, 400))
		switch {
		case remarks[command].Excused:
		case result.Hindrance != "":
			return fault.New(fault.Sandbox,
				"the command %q cannot work here, before any change: %s", command, result.Hindrance)
		case result.Exit == exitNotFound && result.Hint != "" && !s.mayProvide(command):
			return fault.New(fault.Sandbox,
				"the command %q cannot start (exit 127: %s): %s", command, output, result.Hint)
		case result.Exit == exitNotFound && !s.mayProvide(command):
			return fault.New(fault.Argument,
				"the command %q is missing (exit 127: %s); install it, or %s", command, output, correctIt)
		case result.Missing != "" && !s.mayWrite(result.Missing):
			return fault.New(fault.Argument, "the command %q finds no %s, and the worker may not create it; "+
				"correct the command, or add that file to files", command, result.Missing)
		case result.TimedOut && (result.Tests == nil || !result.Tests.Running):
			return fault.New(fault.Argument,
				"the command %q ran out of time before any change, with no test under way (%s); "+
					"give one that ends by itself and does not watch, or raise sandbox.timeoutMs", command, output)
		}
	}
	return nil
}

// mayWrite reports whether the work has written a file, or may.
func (s *Session) mayWrite(file string) bool {
	return s.May.Allows(file) || slices.Contains(s.Prior.Whole().Paths(), file)
}

// mayProvide reports whether a command names a file that the work writes or may write, such as a new script.
func (s *Session) mayProvide(command string) bool {
	isNamed := func(file string) bool { return strings.Contains(command, path.Base(file)) }
	mayBeCreated := func(word string) bool { return strings.ContainsAny(word, "./") && s.May.Matches(path.Clean(word)) }
	files := slices.Concat(s.May.Files, s.Prior.Whole().Paths())
	return slices.ContainsFunc(files, isNamed) || slices.ContainsFunc(strings.Fields(command), mayBeCreated)
}
