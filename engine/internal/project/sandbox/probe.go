package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"triad/engine/internal/project/sandbox/launcher"
	"triad/engine/internal/project/testreport"
)

// launched holds the outcome of each back end's trial, so that none is tried twice.
var launched sync.Map

// Probe finds the best back end that really launches here, and reports what it promises under opts.
func Probe(ctx context.Context, opts Options) Report {
	mode := strings.ToLower(strings.TrimSpace(opts.Mode))
	if mode != "" && mode != "auto" && mode != "copy" && mode != "off" {
		return Report{Backend: "none", Reason: fmt.Sprintf("sandbox.mode is %q", opts.Mode), Advice: "Set it to auto, copy or off."}
	}
	return choose(candidates(runtime.GOOS, mode), opts, func(backend launcher.Backend) error {
		if known, ok := launched.Load(backend); ok {
			err, _ := known.(error)
			return err
		}
		err := try(ctx, backend)
		if ctx.Err() == nil {
			launched.Store(backend, err)
		}
		return err
	})
}

func candidates(system, mode string) []launcher.Backend {
	switch {
	case mode == "off":
		return []launcher.Backend{launcher.Off}
	case system == "darwin":
		return []launcher.Backend{launcher.Seatbelt}
	case system != "linux":
		return nil
	case mode == "copy":
		return []launcher.Backend{launcher.Landlock}
	}
	return []launcher.Backend{launcher.Overlay, launcher.Landlock}
}

// try runs a command that must be able to write its view, and unable to read or write a file beside it.
func try(ctx context.Context, backend launcher.Backend) error {
	dir, err := os.MkdirTemp("", "triad-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root, outside := filepath.Join(dir, "workspace"), filepath.Join(dir, "outside")
	if err := errors.Join(os.MkdirAll(filepath.Join(root, "old", "folder"), 0o700), os.WriteFile(outside, []byte("key\n"), 0o600)); err != nil {
		return err
	}
	// An overlay whose scratch space lacks extended attributes mounts, but cannot replace a folder.
	command := "PATH=$PATH:/usr/bin:/bin; rm -r old && mkdir old && echo made > old/file && chmod 700 old/file"
	if backend != launcher.Off {
		command += fmt.Sprintf(" && ! (read -r line < %[1]s) && { (echo made >> %[1]s); true; }", testreport.Quote(outside))
	}
	results, err := run(ctx, backend, Options{Timeout: time.Minute}, root, nil, []string{command}, nil)
	if err != nil {
		return err
	}
	if results[0].Exit != 0 {
		return fmt.Errorf("a trial command ended with status %d: %.300s", results[0].Exit, strings.TrimSpace(results[0].Output))
	}
	if text, _ := os.ReadFile(outside); string(text) != "key\n" {
		return errors.New("a trial command wrote outside its view")
	}
	return nil
}
