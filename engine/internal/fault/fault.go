// Package fault gives errors that are meant for users a kind that programs can switch on.
package fault

import (
	"errors"
	"fmt"
)

// Kind is the `error.kind` of a result.
type Kind string

// The kinds of triad's own errors. A provider's failure keeps the kind that its adapter gave it.
const (
	Argument Kind = "invalid_argument"
	Config   Kind = "config"
	Limit    Kind = "limit"
	Guard    Kind = "guard"
	Capacity Kind = "capacity"
	Conflict Kind = "conflict"
	NotFound Kind = "not_found"
	Storage  Kind = "storage"
	Sandbox  Kind = "sandbox"
	Budget   Kind = "budget"
	Internal Kind = "internal"
)

type fault struct {
	kind Kind
	error
}

func (f fault) Unwrap() error { return f.error }

// New formats like fmt.Errorf. The message should name the cause and say what to do.
func New(kind Kind, format string, args ...any) error {
	return fault{kind, fmt.Errorf(format, args...)}
}

// KindOf returns the outermost kind in err's chain, or Internal.
func KindOf(err error) Kind {
	if f, ok := errors.AsType[fault](err); ok {
		return f.kind
	}
	return Internal
}
