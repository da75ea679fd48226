package engine

import (
	"context"

	"triad/engine/api"
	"triad/engine/internal/project/manifest"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/settings/config"
)

// The calls in this file act as the user. No tool leads to them, so no model can make them.

// ConfigPath returns where config.yaml is, or would be.
func (e *Engine) ConfigPath() string { return e.runner.Configs.Path() }

// EditConfig changes the config, projects included.
func (e *Engine) EditConfig(ctx context.Context, edit api.Edit) (api.Edited, error) {
	return e.runner.Configs.Edit(ctx, config.Edit{
		Action: edit.Action, ID: edit.ID, Spec: edit.Spec, Settings: edit.Settings, Index: edit.Index,
		Revision: edit.Revision, Rescale: edit.Rescale, AsUser: true,
	})
}

// Project returns the settings that apply in a folder, and the commands that its manifests suggest.
func (e *Engine) Project(dir string) (api.Project, error) {
	dir, err := config.Folder(dir)
	if err != nil {
		return api.Project{}, err
	}
	p, err := e.runner.Configs.Applied(dir)
	list := func(items []string) []string { return append([]string{}, items...) }
	return api.Project{
		Dir: dir, Path: p.Path, Folder: p.Folder, Sandbox: api.ProjectSandbox(p.Sandbox),
		Commands: list(p.Commands), FixCommands: list(p.FixCommands), KnownFailures: list(p.KnownFailures),
		Suggested: list(manifest.Suggest(dir)),
	}, err
}

// SetKey stores a key for an endpoint or a preset. The note says where it went, and what protects it.
func (e *Engine) SetKey(ctx context.Context, endpoint, key string) (note string, err error) {
	return e.runner.Configs.SetKey(ctx, endpoint, key)
}

// RemoveKey erases an endpoint's stored key.
func (e *Engine) RemoveKey(ctx context.Context, endpoint string) error {
	return e.runner.Configs.RemoveKey(ctx, endpoint)
}

// Keys says where each endpoint's key comes from.
func (e *Engine) Keys() ([]api.KeyStatus, error) { return e.runner.Configs.ListKeys() }

// Import merges the settings of one of the three DSH plugins into the config.
func (e *Engine) Import(ctx context.Context, settings []byte) (api.Imported, error) {
	return e.runner.Configs.Import(ctx, settings)
}

// Workspace returns the folder in which a call works if it names none.
func (e *Engine) Workspace() (string, error) { return workspace.Resolve("", e.options.Workspace) }
