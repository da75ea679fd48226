package ask

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// terminals stay open, since the reader that a Ctrl-C leaves behind would act on a descriptor that was used again.
var terminals []*os.File

// newTerminal returns both ends of a new pseudo-terminal.
func newTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	t.Cleanup(func() { keyboard.Close() })
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	terminals = append(terminals, terminal)
	return keyboard, terminal
}

func echoes(fd int) bool {
	state, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil && state.Lflag&unix.ECHO != 0
}

func TestASecretIsTypedUnseenAndTheEchoComesBack(t *testing.T) {
	for want, interrupted := range map[string]bool{"sk-密钥": false, "": true} {
		keyboard, terminal := newTerminal(t)
		fd := int(terminal.Fd())
		// The person waits for the echo to go off, so a Secret that left it on would get no answer.
		go func() {
			for echoes(fd) {
				time.Sleep(time.Millisecond)
			}
			if interrupted {
				_ = unix.Kill(os.Getpid(), unix.SIGINT)
			} else {
				fmt.Fprint(keyboard, want+"\r")
			}
		}()
		if got, err := Secret(terminal, io.Discard, "Key"); got != want || errors.Is(err, ErrStopped) != interrupted || !echoes(fd) {
			t.Errorf("got %q, %v, with echo %t", got, err, echoes(fd))
		}
	}
}
