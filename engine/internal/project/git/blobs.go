package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// store reads versions of files: objects through one `git cat-file`, the rest from the work tree.
type store struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	files    *os.Root
}

func (r repo) openStore(ctx context.Context) (*store, error) {
	files, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	s := &store{cmd: r.command(ctx, "cat-file", "--batch"), files: files}
	requests, inErr := s.cmd.StdinPipe()
	replies, outErr := s.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.cmd.Start()); err != nil {
		return nil, errors.Join(err, files.Close())
	}
	s.requests, s.replies = requests, bufio.NewReaderSize(replies, 64<<10)
	return s, nil
}

func (s *store) close() {
	_ = s.requests.Close()
	_ = s.cmd.Wait() // any failure has shown in a read
	_ = s.files.Close()
}

// read returns a skip for a version that is there but cannot be shown.
func (s *store) read(path string, v version) (string, error) {
	switch {
	case v.mode == "":
		return "", nil
	case v.id != "":
		return s.object(path, v.id)
	case v.mode == modeLink:
		target, _ := s.files.Readlink(path) // a link that cannot be read counts as changed
		return target, nil
	}
	f, err := s.files.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", skipUnreadable
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", skipUnreadable
	}
	if info.Size() > sizeLimit(path) {
		start, _ := readText(f, sniffBytes) // a file that shrank meanwhile is judged by less
		return "", skipOfLarge(path, start)
	}
	text, err := readText(f, info.Size())
	if err != nil {
		return "", skipUnreadable
	}
	return text, nil
}

func (s *store) object(path, id string) (string, error) {
	if _, err := fmt.Fprintln(s.requests, id); err != nil {
		return "", err
	}
	header, err := s.replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]), 10, 64)
	if err != nil {
		return "", fmt.Errorf("git answered %q", header)
	}
	if size > sizeLimit(path) {
		start, _ := readText(s.replies, sniffBytes) // a failure shows in the next read too
		if _, err := io.CopyN(io.Discard, s.replies, size+1-sniffBytes); err != nil {
			return "", err
		}
		return "", skipOfLarge(path, start)
	}
	text, err := readText(s.replies, size+1)
	return strings.TrimSuffix(text, "\n"), err
}

func readText(r io.Reader, size int64) (string, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return string(data), err
}
