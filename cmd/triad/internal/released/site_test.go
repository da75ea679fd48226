package released

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
)

// In the test data, these stand for the folder that holds a home and its workspace, and for the
// provider's address.
const (
	rootPlaceholder = "@ROOT@"
	urlPlaceholder  = "@URL@"
)

type script = func(scripted.Request) scripted.Reply

// site is a scratch folder with a home and a workspace, and a scripted provider.
type site struct {
	t            *testing.T
	binary, root string
	provider     *scripted.Server
	script       atomic.Pointer[script]
	// when is printed by the workspace's check, so that prompts and results show whether the output of a
	// command was read from the journal or made again.
	when string
}

func newSite(t *testing.T, binary, when string) *site {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, "site")
	must(t, err)
	s := &site{t: t, binary: binary, when: when}
	s.root, err = filepath.EvalSymlinks(dir)
	must(t, err)
	for _, dir := range []string{s.home(), s.workspace(), filepath.Join(s.root, "user")} {
		must(t, os.Mkdir(dir, 0o700))
	}
	s.answer(func(scripted.Request) scripted.Reply { return refusal })
	s.provider = scripted.Start(func(request scripted.Request) scripted.Reply { return (*s.script.Load())(request) })
	t.Cleanup(func() {
		s.provider.Close()
		_ = os.RemoveAll(s.root)
	})
	return s
}

// refusal answers a request that nobody expected. triad does not retry it.
var refusal = scripted.Reply{Status: 401, Body: `{"error": {"message": "the test did not expect this request"}}`}

func (s *site) answer(with script) { s.script.Store(&with) }
func (s *site) home() string       { return filepath.Join(s.root, "home") }
func (s *site) workspace() string  { return filepath.Join(s.root, "workspace") }

// command runs in the workspace, with none of the user's keys, and in the time zone that the recorded results have.
func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.workspace()
	cmd.Env = []string{"TRIAD_HOME=" + s.home(), "HOME=" + filepath.Join(s.root, "user"), "PATH=" + os.Getenv("PATH"), "TZ=UTC", "WHEN=" + s.when}
	return cmd
}

// generalize replaces this site's path and address with placeholders, and localize does the reverse.
func (s *site) generalize(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, s.root, rootPlaceholder), s.provider.URL, urlPlaceholder)
}

func (s *site) localize(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, rootPlaceholder, s.root), urlPlaceholder, s.provider.URL)
}

// tree holds the files of a folder by their paths. A path that ends in a slash is an empty folder.
type tree map[string]file

type file struct {
	Text       string `json:"text"`
	Executable bool   `json:"executable,omitempty"`
}

// read leaves out a git repository's own files, which no stored run depends on.
func (s *site) read(dir string) tree {
	s.t.Helper()
	files, folder := tree{}, os.DirFS(dir)
	must(s.t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" {
			return fs.SkipDir
		}
		if err != nil {
			return err
		}
		if entry.IsDir() {
			entries, err := fs.ReadDir(folder, path)
			if len(entries) == 0 {
				files[path+"/"] = file{}
			}
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		files[path] = file{s.generalize(string(data)), info.Mode()&0o100 != 0}
		return err
	}))
	return files
}

func (s *site) write(dir string, files tree) {
	s.t.Helper()
	for name, f := range files {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o600)
		if strings.HasSuffix(name, "/") {
			must(s.t, os.MkdirAll(path, 0o700))
			continue
		}
		if f.Executable {
			mode = 0o700
		}
		must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(s.t, os.WriteFile(path, []byte(s.localize(f.Text)), mode))
	}
}

// state is a home and its workspace as a release left them.
type state struct {
	Home      tree `json:"home"`
	Workspace tree `json:"workspace"`
	// Journal is the SQL that makes triad.db again, with the release's own schema.
	Journal string `json:"journal"`
	// Hashed holds, for the input hash of each run, the very text that the release hashed. That text has
	// the workspace's path in it, so a home in another folder needs the hash of the text with that path.
	Hashed map[string]string `json:"hashed"`
}

// unpack gives a state the files that its release would have left at this site.
func unpack(t *testing.T, binary string, frozen state) *site {
	t.Helper()
	s := newSite(t, binary, "after the freeze")
	s.write(s.home(), frozen.Home)
	s.write(s.workspace(), frozen.Workspace)
	journal := s.localize(frozen.Journal)
	for hash, text := range frozen.Hashed {
		journal = strings.ReplaceAll(journal, hash, hashOf(s.localize(text)))
	}
	s.execSQL(journal)
	return s
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
