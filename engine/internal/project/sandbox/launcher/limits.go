package launcher

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/pbnjay/memory"

	"triad/engine/internal/fault"
)

// Limits bound all the processes of one command together. Zero stands for the default.
type Limits struct {
	Processes, MemoryMB int

	// room is how many more processes and threads `ulimit -u` allows, or zero if it is far off.
	room int
}

// usage is what a command's processes take at one moment.
type usage struct{ processes, memoryMB int }

func (l Limits) orDefaults() Limits {
	l.Processes = cmp.Or(l.Processes, 1024)
	l.MemoryMB = cmp.Or(l.MemoryMB, max(4096, int(memory.TotalMemory()>>21)))
	return l
}

// enforce kills a tree that goes past a limit before ctx ends, and says which. The system's own limits would not do:
// they exempt root, count the user's other programs, or count memory that Go and Java only reserve.
func (l Limits) enforce(ctx context.Context, t tree) (passed string) {
	ticks := time.NewTicker(usageInterval)
	defer ticks.Stop()
	for passed == "" {
		select {
		case <-ctx.Done():
			return ""
		case <-ticks.C:
		}
		switch used := t.usage(l); {
		case used.processes > l.Processes:
			passed = fmt.Sprintf("it ran more than %d processes at once (sandbox.maxProcesses)", l.Processes)
		case l.room > 0 && used.processes > l.room*3/4:
			passed = "it used up the processes that `ulimit -u` allows"
		case used.memoryMB > l.MemoryMB:
			passed = fmt.Sprintf("it took more than %d MB of memory (sandbox.maxMemoryMb)", l.MemoryMB)
		}
	}
	t.kill()
	return passed
}

// plainly replaces the many ways, a stack dump among them, in which a lack of processes shows.
func plainly(err error) error {
	const noProcess = `failed to create new OS thread|pthread_create failed` +
		`|fork/exec .*resource temporarily unavailable`
	if regexp.MustCompile(noProcess).MatchString(err.Error()) {
		return fault.New(fault.Sandbox,
			"the system allows no more processes. Close other programs, or raise `ulimit -u`")
	}
	return err
}
