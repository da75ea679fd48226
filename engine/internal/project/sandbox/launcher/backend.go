package launcher

import (
	"encoding/gob"
	"os/exec"
	"syscall"
)

// Backend is one way to confine commands. Each has a file of its own.
type Backend interface {
	Traits() Traits
	// Advice says how to get the back end where it does not start. It may be empty.
	Advice() string

	// isolate runs in the server, and adds to the attributes with which the supervisor starts.
	isolate(supervisor *syscall.SysProcAttr, network bool)
	// enter runs in the supervisor, once, before the changes are written to the view.
	enter(job *Job, server *gob.Decoder) error
	// start runs in the supervisor, and starts one confined process.
	start(job *Job, cmd *exec.Cmd) (tree, error)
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

func (Off) isolate(*syscall.SysProcAttr, bool)        {}
func (Off) enter(*Job, *gob.Decoder) error            { return nil }
func (Off) start(_ *Job, cmd *exec.Cmd) (tree, error) { return startTree(cmd) }
