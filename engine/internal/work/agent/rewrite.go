package agent

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/models/dispatch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/engine/internal/text/prompt"
	"triad/engine/internal/work/agent/spelling"
	"triad/engine/internal/work/agent/wholefile"
	"triad/handoff"
)

// A model without tools is often a small one, which a long preamble distracts from the task.
const shortGuideBytes = 2000

// rewriteFiles is whole-file mode: one question that shows the files, and one answer that holds them
// anew. A bad answer gets no repair request, as a weak model does better from a fresh start.
func (a *agent) rewriteFiles(ctx context.Context) error {
	a.unread = nil
	clear(a.sights) // the question shows each file whole
	files, err := a.showFiles()
	if err != nil {
		return err
	}
	guide := a.opening
	guide.Guide = clip.Head(guide.Guide, shortGuideBytes, say("guide_cut", nil))
	question := prompt.Paragraphs(say("guide", guide), a.job.Brief, say("whole_files", files))
	answer, err := a.ask(ctx, adapters.Request{
		// Between the task and the file, the form of the answer makes a small model forget the task.
		System:   prompt.Paragraphs(a.job.System, say("whole_file_form", files), a.wayOut(files)),
		Messages: []adapters.Message{{Role: adapters.User, Text: question, Images: a.job.Images}},
	}, dispatch.Size{})
	switch {
	case err != nil:
		return err
	case answer.Launch != nil:
		return a.takeLaunch(ctx, answer.Answer)
	case answer.refusal != "" || answer.PartlySeen:
		// A file written from a part of the old one would lose the rest.
		a.outcome.PartlySeen = answer.PartlySeen
		a.stop(ContextFull, nil)
	case answer.Truncated:
		a.stop(CutOff, nil)
	default:
		return a.takeFiles(ctx, answer.Message.Text, files)
	}
	return nil
}

// wayOut tells the model how to give up. The first try at a single file goes without it: every added
// sentence distracts a small model, and there is neither a failure to escape nor a second file to bend.
func (a *agent) wayOut(files []wholefile.File) string {
	if !a.job.MayGiveUp || len(files) == 1 && len(a.job.Base) == 0 && a.job.FollowUp == "" {
		return ""
	}
	return say("whole_file_way_out", nil)
}

// shownFile is a file as the model saw it, which is also the base of its change.
type shownFile struct {
	workspace.Effect
	Path  string `json:"path"`
	IsNew bool   `json:"isNew,omitempty"`
}

func (a *agent) showFiles() ([]wholefile.File, error) {
	shown, err := run.Once(a.scope.At("files"), a.readFiles)
	files := make([]wholefile.File, len(shown))
	for i, file := range shown {
		a.view.Record(file.Effect)
		files[i] = wholefile.File{Path: file.Path, Text: file.Text, IsNew: file.IsNew}
	}
	return files, err
}

func (a *agent) readFiles() (shown []shownFile, _ error) {
	added := a.job.Base.Within(workspace.Writable{Patterns: a.job.May.Patterns}).Paths()
	for _, name := range slices.Concat(a.job.May.Files, added) {
		path, err := a.scope.Workspace.Clean(name)
		if err != nil {
			return nil, err
		}
		effect, err := a.view.See(path)
		isNew := errors.Is(err, fs.ErrNotExist)
		if err != nil && a.job.May.Matches(path) {
			continue // a folder may hold files that cannot be shown, or that the change has deleted
		}
		if a.isGenerated(path, effect.Text) {
			continue
		}
		if err != nil && !isNew {
			return nil, err
		}
		listed := slices.ContainsFunc(shown, func(file shownFile) bool { return file.Path == path })
		if !listed && (!isNew || a.job.has("write")) {
			effect.Text = a.redact(strings.ReplaceAll(effect.Text, "\r\n", "\n"))
			shown = append(shown, shownFile{effect, path, isNew})
		}
	}
	return shown, nil
}

func (a *agent) takeFiles(ctx context.Context, text string, shown []wholefile.File) error {
	read := wholefile.Read(text, shown, func(block string) bool {
		_, err := handoff.ParseReport(block, a.job.statuses())
		return err == nil || spelling.StartsAsCall(block)
	})
	if report, gaveUp := a.job.givesUpIn(a.redact(read.Prose)); gaveUp {
		a.complete(report.Summary, &report)
		return nil
	}
	for _, file := range read.Files {
		done, err := a.use(ctx, a.scope.At("write", file.Path), func() (workspace.Effect, error) {
			return a.write(file.Path, file.Text)
		})
		if err != nil {
			return err
		}
		a.record(done)
		a.noteRewritten(done.Changes()...)
		if done.Failed {
			read.Problems = append(read.Problems, done.Text)
		}
	}
	a.concludeFiles(read, shown)
	return nil
}

func (a *agent) concludeFiles(read wholefile.Answer, shown []wholefile.File) {
	var unresolved []string
	if len(read.Outside) > 0 {
		unresolved = []string{a.redact(say("outside", read.Outside))}
		a.scope.Warn("model %q: %s", a.outcome.ModelID, unresolved[0])
	}
	prose := a.redact(read.Prose)
	report, err := handoff.ParseReport(prose, a.job.Statuses)
	reported := err == nil
	switch {
	case reported && report.Status != a.job.Statuses[0]:
		a.complete(report.Summary, &report)
	case len(read.Problems) > 0 || len(read.Files) == 0:
		problems := slices.Concat(read.Problems, unresolved)
		a.stop(Malformed, say("unusable_files", map[string]any{"Problems": problems, "Files": shown}))
	case reported:
		report.Unresolved = append(report.Unresolved, unresolved...)
		a.complete(report.Summary, &report)
	case a.job.reports():
		summary := say("changed", a.ownChanges())
		report = handoff.Report{Status: a.job.Statuses[0], Summary: summary, Evidence: prose, Unresolved: unresolved}
		a.complete(summary, &report)
	default:
		a.complete(prompt.Paragraphs(say("changed", a.ownChanges()), prose), nil)
	}
}
