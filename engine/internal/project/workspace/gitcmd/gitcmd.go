// Package gitcmd starts git so that it writes nothing, fetches nothing, and runs nothing that a
// repository's config names.
package gitcmd

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Command may be used only for commands that never compare the work tree with the index: those run
// the repository's filters. The file monitor is the one program that the others could start.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager", "-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") }),
		"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0",
		// A partial clone would fetch what it lacks. Versions that do not know the first switch obey the second.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
	)
	return cmd
}
