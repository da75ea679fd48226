package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"triad/engine/internal/project/sandbox/view"
)

// Views keeps the copies of a workspace that one run has made, so that its next commands need not
// wait for a whole new one. Commands that run side by side each get their own. The zero value is
// ready, and a nil one keeps nothing. An overlay needs no copy.
type Views struct {
	mu     sync.Mutex
	idle   []*place
	closed bool
}

// place is where one list of commands runs.
type place struct {
	*view.Scratch
	root string
	copy *view.Copy // nil under an overlay
}

func (p *place) copyDir() string { return filepath.Join(p.Dir, "view") }

// Close removes the copies. Those still in use go when their commands end.
func (v *Views) Close() {
	if v == nil {
		return
	}
	v.mu.Lock()
	idle := v.idle
	v.idle, v.closed = nil, true
	v.mu.Unlock()
	for _, p := range idle {
		p.Remove()
	}
}

func (v *Views) take(root string) (*place, error) {
	if v != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		if i := slices.IndexFunc(v.idle, func(p *place) bool { return p.root == root }); i >= 0 {
			p := v.idle[i]
			v.idle = slices.Delete(v.idle, i, i+1)
			return p, nil
		}
	}
	scratch, err := view.NewScratch()
	return &place{Scratch: scratch, root: root}, err
}

// release removes a place, and keeps its copy if the commands ended in order. The copy moves to a new
// folder: that leaves their home and caches behind, and any process of theirs that could write the old one.
func (v *Views) release(used *place, keep bool) {
	defer used.Remove()
	if v == nil || used.copy == nil || !keep {
		return
	}
	scratch, err := view.NewScratch()
	if err != nil {
		return
	}
	kept := &place{Scratch: scratch, root: used.root, copy: used.copy}
	err = os.Rename(used.copyDir(), kept.copyDir())
	v.mu.Lock()
	defer v.mu.Unlock()
	if err != nil || v.closed {
		kept.Remove()
		return
	}
	v.idle = append(v.idle, kept)
}
