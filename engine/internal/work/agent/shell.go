package agent

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"triad/engine/internal/project/sandbox"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/text/redact"
)

// The limits of the shell in one job.
const (
	maxShells     = 20
	shellTime     = 2 * time.Minute
	maxShellBytes = 16_000
)

// shellRun is what a command printed and wrote, as the journal keeps it.
type shellRun struct {
	Result sandbox.Result `json:"result"`
	Edits  sandbox.Edits  `json:"edits"`
	// Advice says why some of its edits were not taken.
	Advice string `json:"advice,omitempty"`
	// Refusal says why the sandbox did not run it.
	Refusal string `json:"refusal,omitempty"`
}

// shell runs the model's command on its change so far, and goes on from the files that it leaves.
func (a *agent) shell(ctx context.Context, place run.Scope, args arguments) (result, error) {
	if a.shells == maxShells {
		return failure(say("no_more_shells", maxShells)), nil
	}
	a.shells++
	ran, err := run.Once(place.At("shell"), func() (shellRun, error) { return a.runShell(ctx, string(args.Command)) })
	if err != nil || ran.Refusal != "" {
		return failure(ran.Refusal), err
	}
	dropped := a.adoptEdits(ran.Edits.Changes)
	kept := slices.DeleteFunc(ran.Edits.Changes, func(e workspace.Entry) bool {
		return slices.Contains(dropped, e.Path)
	})
	for _, entry := range kept {
		if overwrites(string(args.Command), entry.Path) {
			a.noteRewritten(entry)
		}
	}
	ran.Result.Output = clip.Middle(ran.Result.Output, maxShellBytes)
	ran.Result.Hint = cmp.Or(ran.Result.Hindrance, ran.Result.Hint)
	dropped = slices.Concat(ran.Edits.Dropped, dropped)
	edits := say("shell_edits", map[string]any{"Kept": kept.Paths(), "Dropped": dropped})
	text := prompt.Paragraphs(say("shell_result", ran.Result), edits, ran.Advice)
	return result{Effect: workspace.Effect{Text: text}}, nil
}

func (a *agent) runShell(ctx context.Context, command string) (ran shellRun, _ error) {
	release, err := a.scope.Workspace.Share(ctx)
	if err != nil {
		return ran, err
	}
	defer release()
	opts := *a.job.Shell
	opts.Timeout = shellTime
	task := sandbox.Task{
		Workspace: a.scope.Workspace, Changes: a.view.Changeset(), Allow: a.job.May.Allows, Hidden: a.view.Hidden(),
	}
	ran.Edits, ran.Result, err = sandbox.Shell(ctx, opts, task, command)
	if err != nil {
		ran.Refusal = err.Error() // the model may have caused it, and can work without the command
	}
	written := ran.Edits.Changes
	ran.Edits.Changes = nil
	for _, entry := range written {
		entry.New = a.withOwnSecrets(entry)
		loss := a.keepsUnseen(entry.Path, string(entry.Old), string(entry.New), false)
		halved := !entry.Deleted && 2*lineCount(entry.New) < lineCount(entry.Old)
		switch {
		case loss != nil && (halved || overwrites(command, entry.Path)):
			ran.Advice = prompt.Paragraphs(ran.Advice, loss.Error())
		case editsInPlace().MatchString(command) && a.isGenerated(entry.Path, string(entry.Old)):
			ran.Advice = prompt.Paragraphs(ran.Advice, say("generated", entry.Path))
		default:
			ran.Edits.Changes = append(ran.Edits.Changes, entry)
		}
	}
	return ran, context.Cause(ctx)
}

// overwrites recognises the shell's own ways to write a whole file, which are held to the rules of write.
func overwrites(command, file string) bool {
	name := regexp.QuoteMeta(strings.ToValidUTF8(path.Base(file), ""))
	redirection := `(?:(?:^|[^>])>\|?|\btee\s)\s*["']?(?:[^\s>]*/)?` + name + `(?:["'\s;&|)<]|$)`
	return regexp.MustCompile(redirection).MatchString(command)
}

// editsInPlace matches a command that edits by hand and runs nothing after that, such as a generator.
var editsInPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sed|perl)\s+(-\S+\s+)*-\w*i([^;&|\n'"]|'[^']*'|"[^"]*")*\s*$`)
})

// withOwnSecrets puts back a file's secrets where the command copied their markers. Another file's
// stay markers, or the next command could print them in a form that is not recognised.
func (a *agent) withOwnSecrets(entry workspace.Entry) []byte {
	text := entry.New
	for _, marker := range redact.Markers(string(text)) {
		secret, known := a.scope.Secrets.Secret(marker)
		if known && bytes.Contains(entry.Old, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(marker), []byte(secret))
		}
	}
	return text
}
