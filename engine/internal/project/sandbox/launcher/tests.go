package launcher

import (
	"os"
	"path/filepath"
	"strings"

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
