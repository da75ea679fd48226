package agent

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"strings"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
)

const (
	// maxRoom is the most bytes that the tool results of one turn add to a conversation.
	maxRoom, minRoom = 120_000, 1000
	maxGuideBytes    = 16_000
)

// opening is what the agent takes from the config and the files when it starts. A resume reads it
// back, since any other value would lead away from the turns that are already paid for.
type opening struct {
	MaxSteps int `json:"maxSteps"`
	// ContextTokens is zero when unknown.
	ContextTokens int `json:"contextTokens,omitempty"`
	// Guide is the repository's instructions for agents, and GuideName their file.
	GuideName string `json:"guideName,omitempty"`
	Guide     string `json:"guide,omitempty"`
	Warning   string `json:"warning,omitempty"`
	// Listed holds the hashes of the files that the job may change. They count as read from the start,
	// or a write with no read before it would take the user's edit meanwhile for its base.
	Listed map[string]string `json:"listed,omitempty"`
	// FitsWhole says that the files are few and small enough to turn to whole-file mode when the model
	// fails at tools, and StartsWhole that it has failed at them before or is too small for them.
	FitsWhole   bool `json:"fitsWhole,omitempty"`
	StartsWhole bool `json:"startsWhole,omitempty"`
	// Outdated are the files that are no longer as Job.Continue shows them.
	Outdated []string `json:"outdated,omitempty"`
}

func (a *agent) open(ctx context.Context) (err error) {
	a.opening, err = run.Once(a.scope.At("opening"), func() (opening, error) { return a.survey(ctx) })
	a.record(result{Effect: workspace.Effect{Seen: a.Listed}})
	if a.Warning != "" {
		a.scope.Warn("%s", a.Warning)
	}
	// An outage is better waited out than handed to a model that is known to be unfit for the job.
	standIn := a.job
	standIn.ModelID = a.job.FallbackID
	if Fit(a.scope.Setup, standIn) != nil {
		a.job.FallbackID = ""
	}
	return err
}

// survey reads the config and the files.
func (a *agent) survey(ctx context.Context) (opening, error) {
	if err := Fit(a.scope.Setup, a.job); err != nil {
		return opening{}, err
	}
	target, err := a.scope.Config.Target(a.job.ModelID)
	if err != nil {
		return opening{}, err
	}
	o := opening{
		MaxSteps:      cmp.Or(a.job.MaxSteps, a.scope.Config.Settings.MaxSteps),
		ContextTokens: target.Caps.ContextTokens,
		Listed:        map[string]string{},
	}
	// The work tree's instructions are not those of another revision.
	if a.view != nil && len(a.job.Tools) > 0 && !a.job.looksElsewhere() {
		// Without the base, so that a change cannot give instructions to its own reviewer.
		o.readGuide(a.scope.Workspace.View(nil, workspace.Writable{}))
	}
	o.Guide = clip.Head(a.redact(o.Guide), min(maxGuideBytes, o.room()/2), say("guide_cut", nil))
	if a.view != nil && a.job.Continue != nil {
		o.Outdated, o.Listed = a.view.Recheck(a.job.Continue.Files)
	}
	files, bytes := a.job.May.Files, 0
	for _, name := range files {
		effect, _ := a.view.See(name) // a file that cannot be read cannot be written either
		maps.Copy(o.Listed, effect.Seen)
		bytes += len(effect.Text)
	}
	fewAndSmall := len(files) > 0 && len(files) <= maxWholeFiles && bytes <= o.room()
	o.FitsWhole = a.job.edits() && !a.job.MustLook && len(a.job.Extra) == 0 && fewAndSmall
	if o.FitsWhole {
		o.StartsWhole, err = a.scope.NeedsWholeFiles(ctx, target)
	}
	return o, err
}

func (o *opening) readGuide(view *workspace.View) {
	for _, name := range workspace.GuideNames {
		text, err := view.Text(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			o.Warning = cmp.Or(o.Warning, "agents work without the repository's instructions: "+err.Error())
		}
		text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		if text != "" {
			o.GuideName, o.Guide = name, text
			return
		}
	}
}

// room is a byte for each token of the context, which fills between a quarter and a third of it.
func (o opening) room() int {
	return max(minRoom, min(maxRoom, cmp.Or(o.ContextTokens, maxRoom)))
}
