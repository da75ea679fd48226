package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/gitcmd"
)

// repo runs git's plumbing in a folder of a work tree. Paths in and out are relative to that folder.
type repo struct {
	root string
}

func open(ctx context.Context, root string) (repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return repo{}, fault.New(fault.Argument,
			"git: the git program was not found on PATH; install it, or pass `files` or `content` instead")
	}
	r := repo{root}
	inside, err := r.output(ctx, "", "rev-parse", "--is-inside-work-tree")
	if err != nil && !strings.Contains(err.Error(), "not a git repository") {
		return repo{}, err
	}
	if strings.TrimSpace(inside) != "true" {
		return repo{}, fault.New(fault.Argument, "git: %s is not in a git repository; "+
			"pass the repository as `workspace`, or use `files` or `content` instead", root)
	}
	return r, nil
}

// errNothing is a command's silent "no": an unknown name, an unset key, no common ancestor.
var errNothing = errors.New("git found nothing")

func (r repo) output(ctx context.Context, input string, args ...string) (string, error) {
	var stdout strings.Builder
	var stderr bytes.Buffer
	cmd := gitcmd.Command(ctx, r.root, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case cmd.ProcessState.ExitCode() == 1 && stderr.Len() == 0:
		return "", errNothing
	default:
		return "", fault.New(fault.Argument, "git %s failed in %s: %w: %.1000s",
			args[0], r.root, err, bytes.TrimSpace(stderr.Bytes()))
	}
}

// commit returns the id of the commit that ref names.
func (r repo) commit(ctx context.Context, ref string) (string, error) {
	if strings.HasPrefix(ref, "-") {
		return "", fault.New(fault.Argument, "git: %q looks like an option; give %s", ref, specForms)
	}
	id, err := r.output(ctx, "", "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil || strings.HasPrefix(id, "^") {
		return "", fault.New(fault.Argument,
			"git: unknown ref %q: no such branch or commit is here; fetch it, or give %s", ref, specForms)
	}
	return strings.TrimSpace(id), nil
}

// setting returns a config value in lower case, with a boolean as true or false.
func (r repo) setting(ctx context.Context, key string) string {
	value, err := r.output(ctx, "", "config", "--type=bool", "--get", key)
	if err != nil && !errors.Is(err, errNothing) { // not a boolean
		value, _ = r.output(ctx, "", "config", "--get", key)
	}
	return strings.ToLower(strings.TrimSpace(value))
}

// attributes returns, by path, the values that .gitattributes gives to the names.
func (r repo) attributes(ctx context.Context, paths []string, names ...string) (map[string]map[string]string, error) {
	out, err := r.output(ctx, strings.Join(paths, "\x00")+"\x00",
		append([]string{"check-attr", "-z", "--stdin"}, names...)...)
	byPath := map[string]map[string]string{}
	for row := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(row) < 3 || row[2] == "unspecified" {
			continue
		}
		if byPath[row[0]] == nil {
			byPath[row[0]] = map[string]string{}
		}
		byPath[row[0]][row[1]] = row[2]
	}
	return byPath, err
}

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
	s := &store{cmd: gitcmd.Command(ctx, r.root, "cat-file", "--batch"), files: files}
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
