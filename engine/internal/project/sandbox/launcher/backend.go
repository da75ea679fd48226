package launcher

import (
	"context"
	"encoding/gob"
	"os/exec"
)

// Backend is one way to confine commands. Each has a file of its own.
type Backend interface {
	Traits() Traits
	// Advice says how to get the back end where it does not start. It may be empty.
	Advice() string

	// CheckPorts says why single ports cannot be opened here while the rest of the network stays closed.
	CheckPorts() error

	// isolate runs in the server, before the supervisor starts. What it sets up ends with ctx.
	isolate(ctx context.Context, job *Job, supervisor *exec.Cmd) error
	// enter runs in the supervisor, once, before the changes are written to the view.
	enter(job *Job, server *gob.Decoder) error
	// start runs in the supervisor, and starts one confined process.
	start(job *Job, cmd *exec.Cmd) (tree, error)
	// refusals runs in the supervisor, and counts the connections that commands have been refused so far.
	refusals() int
}

// Traits are all that the rest of triad knows of a back end.
type Traits struct {
	Name     string
	Confines bool
	// InPlace says that the view is a layer over the workspace, at its real path. Otherwise it is a copy.
	InPlace bool
	// Nests says that a path inside a writable folder can be kept read-only.
	Nests bool
	// Loopback is what commands get while the network is closed.
	Loopback Loopback
}

// Loopback says whose loopback commands use.
type Loopback int

// The kinds of loopback.
const (
	SharedLoopback Loopback = iota
	PrivateLoopback
	NoLoopback
)

// Off confines nothing. The other back ends embed it, for the steps to which they add nothing.
type Off struct{}

// Traits implements Backend.
func (Off) Traits() Traits { return Traits{Name: "off"} }

// Advice implements Backend.
func (Off) Advice() string { return "" }

// CheckPorts implements Backend.
func (Off) CheckPorts() error { return nil }

func (Off) isolate(context.Context, *Job, *exec.Cmd) error { return nil }
func (Off) refusals() int                                  { return 0 }
func (Off) enter(*Job, *gob.Decoder) error                 { return nil }
func (Off) start(_ *Job, cmd *exec.Cmd) (tree, error)      { return startTree(cmd) }
