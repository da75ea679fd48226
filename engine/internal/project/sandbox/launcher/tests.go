package launcher

import (
	"context"
	"encoding/gob"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/sandbox/policy"
	"triad/engine/internal/project/testreport"
)

// overlayHelper is where an overlay shows this binary. Its folder also holds the watcher's files,
// out of the way of a command that empties /tmp.
const overlayHelper = "/run/triad/helper"

// watchTests asks the test runners for single results, through the job's environment.
func (j *Job) watchTests(view *os.Root) (*testreport.Watcher, error) {
	setup := testreport.Setup{
		View: view, Scratch: j.Scratch, Folder: filepath.Join(j.Scratch, "tests"), Helper: j.Helper,
		Shell: j.ScriptShell, GoFlags: j.Plan.Tools["GOFLAGS"], Env: map[string]string{}, Written: map[string][]byte{},
		Only: j.Only,
	}
	if j.Backend.Traits().InPlace {
		setup.Folder = filepath.Dir(overlayHelper)
		if j.Helper != "" {
			setup.Helper = overlayHelper
		}
	}
	for _, setting := range j.Env {
		name, value, _ := strings.Cut(setting, "=")
		setup.Env[name] = value
	}
	for _, entry := range j.Changes {
		setup.Written[entry.Path] = entry.New
	}
	watcher, err := testreport.NewWatcher(setup)
	j.Env = policy.Env(setup.Env).List()
	return watcher, err
}

// announcePass tells the server of the first test that passes in the next command, if that shows that
// the whole job's set-up works. After stop, the reply is free again.
func (j *Job) announcePass(tests *testreport.Watcher, earlier []CommandResult, reply *gob.Encoder) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	hasFailed := slices.ContainsFunc(earlier, func(outcome CommandResult) bool { return outcome.Exit != 0 })
	if j.AnnouncePass && len(earlier) == len(j.Commands)-1 && !hasFailed {
		_ = tests.Begin() // The logs of the command before must be gone. The command's own Begin reports an error.
		watching.Go(func() {
			if tests.AwaitPass(ctx) {
				_ = reply.Encode(answer{FirstPass: true}) // A broken pipe shows at the last answer.
			}
		})
	}
	return func() {
		cancel()
		watching.Wait()
	}
}
