package agent

import (
	"slices"

	"triad/engine/internal/fault"
	"triad/engine/internal/runs/run"
)

// Fit refuses, before any spend, a job that its model is known to be unable to do.
func Fit(setup run.Setup, job Job) error {
	target, err := setup.Config.Target(job.ModelID)
	if err != nil {
		return err
	}
	if job.FallbackID != "" {
		if _, err := setup.Config.Target(job.FallbackID); err != nil {
			return err
		}
	}
	if sees := target.Caps.Vision; len(job.Images) > 0 && sees != nil && !*sees {
		return fault.New(fault.Config, "model %q takes no images: give the role a modelId that does, or set this model's caps.vision to true if it can", target.ID)
	}
	callsTools, err := setup.CallsTools(target)
	if err != nil || callsTools {
		return err
	}
	return job.fitWithoutTools()
}

func (j Job) fitWithoutTools() error {
	switch {
	case j.MustLook:
		return fault.New(fault.Config, "model %q cannot call tools, and this role must look around: give the role a modelId that can", j.ModelID)
	case j.edits() && len(j.May.Files) == 0:
		return fault.New(fault.Argument, "model %q cannot call tools, so it must be shown the files that it may change: "+
			"list them in `files`, or give the role a modelId that can", j.ModelID)
	}
	return nil
}

// edits reports whether the job has both a tool that writes text and leave to use it.
func (j Job) edits() bool {
	return !j.Scratch && (j.has("edit") || j.has("write") || j.has("replace")) && !j.May.IsEmpty()
}

func (j Job) has(tool string) bool { return slices.Contains(j.Tools, tool) }

func (j Job) reports() bool { return len(j.Statuses) > 0 }
