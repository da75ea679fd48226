package engine

import (
	"context"

	"triad/engine/api"
)

// The calls in this file act as the user. No tool leads to them, so no model can make them.

// ConfigPath returns where config.yaml is, or would be.
func (e *Engine) ConfigPath() string { return e.runner.Configs.Path() }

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
