package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret"
	"triad/internal/yamldoc"
)

// Store is the config of one home. It is safe for concurrent use.
type Store struct {
	home   string
	keys   *secret.Keys
	last   atomic.Pointer[parsed]
	prices atomic.Pointer[priceFile]

	mu sync.Mutex
	// shown holds the files that Show has read, the newest last.
	shown [][]byte
}

// parsed saves parsing the same bytes again. Nothing in it is ever changed.
type parsed struct {
	data     []byte
	root     *yamldoc.Node
	settings Settings
}

// NewStore does no I/O.
func NewStore(home string, keys *secret.Keys) *Store {
	return &Store{home: home, keys: keys}
}

// Path returns where the file is, or would be.
func (s *Store) Path() string { return filepath.Join(s.home, "config.yaml") }

// Load reads the file afresh and fills in its defaults. The caller may change the result.
func (s *Store) Load() (*Config, error) {
	file, err := s.current()
	if err != nil {
		return nil, err
	}
	c, err := s.effective(file.root)
	return c, s.inFile(err)
}

// Settings returns the live settings, cheaply enough to ask before every model request. The worker
// and main models are as the file has them.
func (s *Store) Settings() (Settings, error) {
	file, err := s.current()
	if err != nil {
		return Settings{}, err
	}
	return file.settings.clone(), nil
}

func revision(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// current compares bytes, since a quick edit can leave both size and time as they were.
func (s *Store) current() (*parsed, error) {
	data, err := s.read()
	if err != nil {
		return nil, err
	}
	if last := s.last.Load(); last != nil && bytes.Equal(last.data, data) {
		return last, nil
	}
	doc, err := yamldoc.Parse(data)
	if err != nil {
		return nil, s.inFile(err)
	}
	c, err := decode(doc.Root)
	if err != nil {
		return nil, s.inFile(err)
	}
	file := &parsed{data, doc.Root, c.Settings}
	s.last.Store(file)
	return file, nil
}

// read returns nothing for a missing file, and no more than it takes to see that one is too large.
func (s *Store) read() ([]byte, error) {
	file, err := os.Open(s.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.misnamed()
	}
	var data bytes.Buffer
	if err == nil {
		defer file.Close()
		data.Grow(4096)
		_, err = data.ReadFrom(io.LimitReader(file, yamldoc.MaxBytes+1))
	}
	if err != nil {
		return nil, fault.New(fault.Config, "cannot read the config (%w); it must be a file that you may read", err)
	}
	return data.Bytes(), nil
}

// misnamed refuses a config saved under a near name, since running without it would ignore its caps.
func (s *Store) misnamed() error {
	entries, _ := os.ReadDir(s.home) // a home that is missing holds none
	for _, entry := range entries {
		// Another process may have made the real file since it was found missing.
		if name := entry.Name(); name != filepath.Base(s.Path()) &&
			slices.Contains([]string{"config.yaml", "config.yml", "config.json", "config.yaml.txt"},
				strings.ToLower(name)) {
			return fault.New(fault.Config, "%s is not read; rename it to %s", filepath.Join(s.home, name), s.Path())
		}
	}
	return nil
}

// effective builds the config that a document stands for, given today's keys.
func (s *Store) effective(root *yamldoc.Node) (*Config, error) {
	stored, err := s.keys.List()
	if err != nil {
		return nil, err
	}
	c, err := build(root, stored)
	if err != nil {
		return nil, err
	}
	c.prices = sync.OnceValue(s.priceFile)
	for _, e := range c.Endpoints {
		s.keys.Remember(os.Getenv(e.keyStatus(stored).Variable))
	}
	return c, nil
}

// inFile turns a problem in the file into an error for the user, and passes others on.
func (s *Store) inFile(err error) error {
	if problem, ok := errors.AsType[*yamldoc.Problem](err); ok {
		return fault.New(fault.Config, "%s: %s", s.Path(), s.keys.Redact(problem.Error()))
	}
	return err
}
