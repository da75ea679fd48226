//go:build amd64 || arm64

package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"triad/engine/internal/project/sandbox/policy"
)

// newRoot builds a file system that holds only what the plan shows.
type newRoot struct {
	dir     string
	scratch string // on disk, for what builds write in bulk
	memory  string // for the rest, since each folder made and removed on a disk takes time
	plan    *policy.Plan
	layers  int
}

// step mounts something at path. Steps run in the order of their paths, so parents come first.
type step struct {
	path  string
	mount func(path string) error
}

// enterNewRoot builds the file system of a job, and makes it this process's root.
func enterNewRoot(j *Job) error {
	memory := filepath.Join(j.Scratch, "memory")
	r := &newRoot{dir: filepath.Join(memory, "root"), scratch: j.Scratch, memory: memory, plan: j.Plan}
	err := cmp.Or(
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
		os.Mkdir(memory, 0o700),
		unix.Mount("tmpfs", memory, "tmpfs", 0, ""))
	if err != nil {
		return fmt.Errorf("mounting in a user namespace: %w", err)
	}
	for _, step := range r.steps() {
		if err := step.mount(step.path); err != nil {
			return fmt.Errorf("mounting %s: %w", step.path, err)
		}
	}
	if j.ReadTests && j.Helper != "" {
		if err := bindReadOnly(j.Helper, r.dir+overlayHelper); err != nil {
			j.Helper = ""
		}
	}
	if err := r.pivot(); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	// From here on no path, whatever links it holds, leads to anything real that can be written, but for a login.
	for _, path := range slices.Sorted(maps.Keys(j.Plan.Links)) {
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.Symlink(j.Plan.Links[path], path) // fails where the real link is visible already
	}
	return nil
}

func (r *newRoot) steps() []step {
	steps := []step{
		{"/", r.empty}, {"/dev", r.devices}, {"/proc", r.processes}, {"/tmp", r.temporary}, {"/var/tmp", r.temporary},
	}
	mounts := map[policy.Access]func(string) error{
		policy.Hidden: r.empty, policy.System: r.readOnly, policy.Shown: r.throwAwayOrReadOnly,
		policy.View: r.workspace, policy.Writable: r.writable,
	}
	for _, rule := range r.plan.Rules {
		steps = append(steps, step{rule.Path, mounts[rule.Access]})
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return s.path == r.plan.Home }) {
		steps = append(steps, step{r.plan.Home, r.empty})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return strings.Compare(a.path, b.path) })
	return steps
}

// workspace overlays the enclosing repository too, unless a mount inside it forbids that.
func (r *newRoot) workspace(base string) error {
	err := r.throwAway(base)
	if err == nil || base == r.plan.Root {
		return err
	}
	return cmp.Or(r.readOnly(base), r.throwAway(r.plan.Root))
}

// throwAwayOrReadOnly prefers an overlay: tools like to write their caches, and a Unix socket seen
// through one leads nowhere.
func (r *newRoot) throwAwayOrReadOnly(path string) error {
	if err := r.throwAway(path); err != nil {
		return r.readOnly(path)
	}
	return nil
}

func (r *newRoot) throwAway(path string) error {
	// Naming the layers by descriptor and number keeps commas and colons out of the options.
	lower, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(lower)
	r.layers++
	upper, work := "upper"+strconv.Itoa(r.layers), "work"+strconv.Itoa(r.layers)
	if name, ok := map[string]string{r.plan.Root: rootLayer, r.plan.Base: baseLayer}[path]; ok {
		upper = name
	}
	store := r.memory
	if policy.Within(r.plan.Base, path) || path == r.plan.GoCache {
		store = r.scratch
	}
	var stat unix.Stat_t
	if err := os.Chdir(store); err != nil {
		return err
	}
	if err := errors.Join(unix.Fstat(lower, &stat), os.Mkdir(upper, 0o755), os.Mkdir(work, 0o700)); err != nil {
		return err
	}
	_ = os.Chown(upper, int(stat.Uid), int(stat.Gid)) // only root can, and only root needs to
	// Without volatile, unmounting would flush the whole disk.
	options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s,userxattr,volatile", lower, upper, work)
	return r.mount("overlay", path, 0, options)
}

func (r *newRoot) empty(path string) error { return r.mount("tmpfs", path, unix.MS_NODEV, "mode=755") }

func (r *newRoot) temporary(path string) error {
	return bind(filepath.Join(r.scratch, "tmp"), r.dir+path)
}

func (r *newRoot) readOnly(path string) error { return bindReadOnly(path, r.dir+path) }

func (r *newRoot) writable(path string) error { return bind(path, r.dir+path) }

func (r *newRoot) mount(kind, path string, flags uintptr, options string) error {
	if err := os.MkdirAll(r.dir+path, 0o755); err != nil {
		return err
	}
	return unix.Mount(kind, r.dir+path, kind, flags|unix.MS_NOSUID, options)
}

func (r *newRoot) devices(dev string) error {
	err := errors.Join(r.empty(dev), os.Mkdir(r.dir+"/dev/shm", 0o777),
		r.mount("devpts", "/dev/pts", 0, "newinstance,ptmxmode=666"))
	for _, name := range strings.Fields(harmlessDevices) {
		err = errors.Join(err, r.readOnly(name))
	}
	links := map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(r.dir, dev, name)))
	}
	return err
}

// processes mounts the namespace's own /proc, less the switches that root can throw without any capability.
func (r *newRoot) processes(proc string) error {
	err := r.mount("proc", proc, unix.MS_NODEV|unix.MS_NOEXEC, "")
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi"} {
		path := filepath.Join(r.dir, proc, name)
		if _, missing := os.Stat(path); missing == nil {
			err = errors.Join(err, bindReadOnly(path, path))
		}
	}
	return err
}

func (r *newRoot) pivot() error {
	if err := os.Chdir(r.dir); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

// cover puts a regular file in the place of path, because tools stumble over /dev/null there. Where
// the folder cannot be written, it mounts the file instead.
func cover(path string, content []byte) error {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.Remove(path); err == nil || errors.Is(err, os.ErrNotExist) {
		return os.WriteFile(path, content, 0o600)
	}
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	const source = "/dev/shm/cover"
	defer os.Remove(source)
	return errors.Join(os.WriteFile(source, content, 0o644), bindReadOnly(source, path))
}

// omit takes a file out of the view, and empties a folder.
func omit(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err == nil && info.IsDir() {
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	}
	if err := os.Remove(path); err != nil {
		return cover(path, nil)
	}
	return nil
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, missing := os.Lstat(target); missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func bindReadOnly(source, target string) error {
	if err := bind(source, target); err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE,
		&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID})
}
