//go:build amd64 || arm64

package launcher

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"triad/engine/internal/project/sandbox/view"
)

const usageInterval = 100 * time.Millisecond

func listProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Places of the fields of /proc/PID/stat, counted from after the program's name.
const parentField, threadsField, pagesField = 1, 17, 21

func statField(pid, place int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	text := string(stat)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if place >= len(fields) {
		return 0
	}
	number, _ := strconv.Atoi(fields[place])
	return number
}

// descendants returns those of pids that commands started, which all stay below this process.
func descendants(pids []int) []int {
	children := map[int][]int{}
	for _, pid := range pids {
		parent := statField(pid, parentField)
		children[parent] = append(children[parent], pid)
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

func killDescendants() {
	if os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL) // all others in the namespace made for this supervisor
		return
	}
	for _, pid := range descendants(listProcesses()) {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

// strangers are the processes that were there before the first command, and that usage need not read.
var strangers = map[int]bool{}

func (t tree) usage(limits Limits) usage {
	pids := slices.DeleteFunc(listProcesses(), func(pid int) bool { return strangers[pid] })
	if len(pids) > max(limits.Processes, 256) {
		// Processes that keep forking would leave no processor time for counting them.
		_ = unix.Kill(-t.pid, unix.SIGSTOP)
		defer func() { _ = unix.Kill(-t.pid, unix.SIGCONT) }()
	}
	pids = descendants(pids)
	resident := func(pid int) int { return statField(pid, pagesField) * os.Getpagesize() >> 10 }
	used := usage{processes: len(pids), memoryMB: sum(pids, resident) >> 10}
	if used.processes > limits.Processes {
		t.kill()
	} else if used.memoryMB > limits.MemoryMB {
		used.memoryMB = sum(pids, proportionalKB) >> 10
	}
	return used
}

// proportionalKB is slow to find, but counts the pages that forked workers share only once.
func proportionalKB(pid int) (kb int) {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	_, _ = fmt.Sscan(rest, &kb) // A process that has ended takes none.
	return kb
}

func sum(pids []int, of func(pid int) int) (total int) {
	for _, pid := range pids {
		total += of(pid)
	}
	return total
}

// spareThreads are kept from commands under `ulimit -u`. A Go program that cannot start a thread crashes.
const spareThreads = 32

// survey looks at the machine's processes, before a back end hides them.
func (j *Job) survey() {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit)
	pids := listProcesses()
	if os.Getpid() != 1 {
		for _, pid := range pids {
			strangers[pid] = true
		}
	}
	if os.Geteuid() == 0 || limit.Cur > uint64(8*j.Limits.Processes) {
		return
	}
	used := sum(pids, func(pid int) int {
		if info, err := os.Stat(fmt.Sprint("/proc/", pid)); err != nil || !view.Mine(info) {
			return 0
		}
		return statField(pid, threadsField)
	})
	j.Limits.room = max(int(limit.Cur)-used-spareThreads, spareThreads/2)
}

// lendLimit lowers `ulimit -u` while a command starts, so that the command inherits a limit that leaves triad room.
func (j *Job) lendLimit() (restore func()) {
	if j.Limits.room == 0 {
		return func() {}
	}
	var own unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &own)
	lower := unix.Rlimit{Cur: own.Cur - min(spareThreads, own.Cur/4), Max: own.Max}
	if os.Getpid() == 1 {
		lower.Cur = uint64(j.Limits.room) // A user namespace counts only its own processes.
	}
	_ = unix.Setrlimit(unix.RLIMIT_NPROC, &lower)
	return func() { _ = unix.Setrlimit(unix.RLIMIT_NPROC, &own) }
}
