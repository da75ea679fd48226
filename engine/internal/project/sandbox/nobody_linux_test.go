//go:build toolchains

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const nobody = 65534

func init() { helpers["as-nobody"] = becomeNobody }

// TestUnprivileged repeats the tests as an ordinary user when root runs them.
func TestUnprivileged(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests are unprivileged already")
	}
	newBox(t, "auto", "overlay") // root can mount, then
	// These need programs that only root can reach, or add much time and nothing about users.
	const skipped = "-test.skip=TestRunner(Pytest|Node|Jest|Cargo|Maven)|TestSelect|TestTimeOutSays|" +
		"TestProject(Yarn|Maven|Uv|CMake)|TestTool[PJNT]"
	cmd := exec.Command(must(os.Executable()), "helper", "as-nobody", "-test.v", skipped)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: TestNoWriteOutside") {
		t.Errorf("as nobody: %v", err)
	}
	t.Logf("%s", output)
}

// becomeNobody runs in a mount namespace of its own. There it puts a stand-in over root's home
// folder, in which the toolchains appear read-only and as nobody's own.
func becomeNobody(args []string) error {
	home, binary := must(os.UserHomeDir()), must(os.ReadFile(must(os.Executable())))
	owners := ownersAsNobody()
	trees := map[string]int{}
	for _, name := range strings.Fields(".pyenv .rustup .cargo .nvm .local go .cache/go-build .config/go") {
		if tree, err := unix.OpenTree(unix.AT_FDCWD, filepath.Join(home, name), unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC); err == nil {
			check(unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP | unix.MOUNT_ATTR_RDONLY, Userns_fd: uint64(owners)}))
			trees[filepath.Join(home, name)] = tree
		}
	}
	check(unix.Mount("tmpfs", home, "tmpfs", 0, fmt.Sprintf("mode=755,uid=%d,gid=%[1]d", nobody)))
	for path, tree := range trees {
		check(os.MkdirAll(path, 0o755))
		check(unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH))
	}
	self := filepath.Join(home, "sandbox.test")
	check(os.WriteFile(self, binary, 0o755))
	check(os.Chdir(home))
	check(syscall.Setgroups(nil))
	check(syscall.Setgid(nobody))
	check(syscall.Setuid(nobody))
	return syscall.Exec(self, append([]string{self}, args...), append(os.Environ(), "TRIAD_TEST_READ_ONLY_HOME=1"))
}

// ownersAsNobody returns a user namespace that shows root's files as nobody's.
func ownersAsNobody() int {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: nobody, Size: 1}}
	holder := exec.Command("/bin/cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	input := must(holder.StdinPipe())
	check(holder.Start())
	namespace := must(unix.Open(fmt.Sprintf("/proc/%d/ns/user", holder.Process.Pid), unix.O_RDONLY|unix.O_CLOEXEC, 0))
	check(input.Close())
	check(holder.Wait())
	return namespace
}
