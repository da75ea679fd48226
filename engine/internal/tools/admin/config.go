// Package admin holds the tools that show, change and check the set-up.
package admin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/tools/pipeline"
)

// Configure is tri_config. With asUser, the guards that bind a model are lifted.
func Configure(ctx context.Context, configs *config.Store, args *api.ConfigArgs, asUser bool) (any, error) {
	switch args.Action {
	case "show":
		return show(ctx, configs)
	case "validate":
		return validate(ctx, configs), nil
	case "presets":
		return Presets{catalog.Presets()}, nil
	case "list-models":
		return listModels(ctx, configs, args)
	}
	edited, err := configs.Edit(ctx, config.Edit{
		Action: args.Action, ID: args.ID, Spec: args.Spec, Settings: args.Settings, Index: args.Index, AsUser: asUser,
	})
	if strings.HasSuffix(args.Action, "-layer") {
		edited.Notes = append(edited.Notes, pipelineWarnings(ctx, configs)...)
	}
	return Edited{true, edited}, err
}

func show(ctx context.Context, configs *config.Store) (config.Shown, error) {
	shown, err := configs.Show()
	shown.Warnings = append(shown.Warnings, pipelineWarnings(ctx, configs)...)
	return shown, err
}

// pipelineWarnings plans a run as tri_run would, and says what it would refuse or leave out.
func pipelineWarnings(ctx context.Context, configs *config.Store) []string {
	cfg, err := configs.Load()
	if err != nil || cfg.Ready() != nil || cfg.CheckDrafts() != nil {
		return nil // the config reports these itself
	}
	plan, err := pipeline.Prepare(ctx, run.Setup{Config: cfg}, &api.PipelineArgs{})
	if err != nil {
		return []string{"tri_run cannot run these " + err.Error()}
	}
	for i, warning := range plan.Warnings {
		plan.Warnings[i] = "each tri_run will warn that " + warning
	}
	return plan.Warnings
}

// Edited is the result of an action that changes the file.
type Edited struct {
	OK bool `json:"ok"`
	config.Edited
}

func (e Edited) String() string { return e.Summary + bullets(e.Notes) }

// Validation is the result of validate.
type Validation struct {
	Valid    bool     `json:"valid"`
	Path     string   `json:"path"`
	Problem  string   `json:"problem,omitempty"`
	Warnings []string `json:"warnings"`

	absent bool
}

func validate(ctx context.Context, configs *config.Store) Validation {
	shown, err := show(ctx, configs)
	validation := Validation{Valid: err == nil, Path: configs.Path(), Warnings: append([]string{}, shown.Warnings...)}
	if err != nil {
		validation.Problem = err.Error()
	}
	_, err = os.Stat(configs.Path())
	validation.absent = errors.Is(err, fs.ErrNotExist)
	return validation
}

func (v Validation) String() string {
	if !v.Valid {
		return "The config is invalid: " + v.Problem
	}
	if v.absent {
		return v.Path + " does not exist, so the defaults apply." + bullets(v.Warnings)
	}
	return v.Path + " is valid." + bullets(v.Warnings)
}

// Presets is the result of presets.
type Presets struct {
	Presets []catalog.Preset `json:"presets"`
}

func (p Presets) String() string {
	rows := []string{"| Preset | Vendor | baseUrl | Protocol | Key variable |", "|---|---|---|---|---|"}
	for _, preset := range p.Presets {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s | %s |", preset.ID, preset.Label, preset.BaseURL,
			preset.Protocol, preset.EnvKey))
	}
	return strings.Join(rows, "\n")
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n\n- " + strings.Join(lines, "\n- ")
}
