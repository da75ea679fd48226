package run

import "context"

type userKey struct{}

// AsUser marks the context of a call that the user made, and no host's model.
func AsUser(ctx context.Context) context.Context { return context.WithValue(ctx, userKey{}, true) }

// IsUser reports whether AsUser marked the context.
func IsUser(ctx context.Context) bool { return ctx.Value(userKey{}) != nil }
