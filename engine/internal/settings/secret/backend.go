package secret

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"time"

	"github.com/99designs/keyring"

	"triad/engine/internal/fault"
	"triad/engine/internal/settings/secret/homefile"
	"triad/engine/internal/settings/secret/nobus"
)

const (
	opGet, opSet, opRemove = "get", "set", "remove"

	fileBackend = string(keyring.FileBackend)
)

// request is one keyring call.
type request struct {
	Op    string
	Entry Entry
	Key   string
}

func (r request) apply(config keyring.Config) (string, error) {
	config.AllowedBackends = []keyring.BackendType{keyring.BackendType(r.Entry.Backend)}
	ring, err := keyring.Open(config)
	if err != nil {
		return "", err
	}
	switch r.Op {
	case opSet:
		return "", ring.Set(keyring.Item{Key: r.Entry.Item, Label: r.Entry.Ref, Data: []byte(r.Key)})
	case opRemove:
		if err := ring.Remove(r.Entry.Item); !errors.Is(err, keyring.ErrKeyNotFound) &&
			!errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		return "", nil
	default:
		item, err := ring.Get(r.Entry.Item)
		return string(item.Data), err
	}
}

func (k *Keys) call(ctx context.Context, r request) (string, error) {
	if r.Entry.Backend != fileBackend {
		return callChild(ctx, r)
	}
	return r.apply(keyring.Config{
		FileDir:          k.fileDir(),
		FilePasswordFunc: func(string) (string, error) { return k.passphrase(r.Op == opSet) },
	})
}

func (k *Keys) fileDir() string { return filepath.Join(k.home, "keys") }

// passphrase lives beside the keys, because a server that a host starts has nobody to ask.
func (k *Keys) passphrase(create bool) (string, error) {
	path := filepath.Join(k.fileDir(), "passphrase")
	stored, err := os.ReadFile(path)
	if create && errors.Is(err, fs.ErrNotExist) {
		fresh := rand.Text()
		return fresh, homefile.Write(path, []byte(fresh))
	}
	return string(stored), err
}

// store puts a key in the OS keychain if this home may use one that works, and else in a file.
func (k *Keys) store(ctx context.Context, entry Entry, key string) (backend, note string, err error) {
	why := k.whyNoKeychain()
	if why == nil {
		entry.Backend = string(osBackend())
		_, why = k.call(ctx, request{opSet, entry, key})
		if why == nil {
			return entry.Backend, fmt.Sprintf("The key is in the OS keychain (%s), and is sent only to %s.",
				entry.Backend, entry.Origin), nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", "", err
	}
	entry.Backend = fileBackend
	if _, err := k.call(ctx, request{opSet, entry, key}); err != nil {
		return "", "", fault.New(fault.Storage, "cannot store the key in %s (%w); mend its permissions, or put the "+
			"key in an environment variable", k.fileDir(), err)
	}
	const kept = "The key is in an encrypted file in %s, and is sent only to %s. The passphrase lies beside it, " +
		"so it is safe from other users and from searches for keys, but not from programs that run as you. " +
		"The OS keychain was not used: %v."
	return fileBackend, fmt.Sprintf(kept, k.fileDir(), entry.Origin, why), nil
}

// whyNoKeychain keeps scratch homes away from the user's keychain, where their keys would outlive them.
func (k *Keys) whyNoKeychain() error {
	switch os.Getenv("TRIAD_KEYRING") {
	case "os":
		return nil
	case "file":
		return errors.New("TRIAD_KEYRING is file")
	}
	// The account's home, not $HOME, which a test or a script may have moved.
	if account, err := user.Current(); err != nil || filepath.Clean(k.home) != filepath.Join(account.HomeDir,
		".triad") {
		return errors.New("a home other than ~/.triad uses it only with TRIAD_KEYRING=os")
	}
	return nil
}

func osBackend() keyring.BackendType {
	switch runtime.GOOS {
	case "darwin":
		return keyring.KeychainBackend
	case "windows":
		return keyring.WinCredBackend
	default:
		return keyring.SecretServiceBackend
	}
}

const (
	// connectWait bounds the child's start, which includes dialling the bus.
	connectWait = 3 * time.Second
	// promptWait leaves a person time to unlock the keychain.
	promptWait = time.Minute
)

type reply struct{ Key, Error string }

// The child is entered here, so that every binary that stores keys, a test binary too, can be one.
func init() {
	nobus.Restore()
	if nobus.IsChild() {
		serveParent()
		os.Exit(0)
	}
}

// serveParent writes an empty reply to show that it has started, and then the real one.
func serveParent() {
	out := json.NewEncoder(os.Stdout)
	_ = out.Encode(reply{})
	var r request
	var answer reply
	err := json.NewDecoder(os.Stdin).Decode(&r)
	if err == nil {
		config := keyring.Config{ServiceName: "triad", LibSecretCollectionName: "login", KeychainTrustApplication: true}
		answer.Key, err = r.apply(config)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = out.Encode(answer)
}

// callChild makes a keychain call in a process that can be killed, since the library's calls cannot
// be cancelled. The key travels through pipes only.
func callChild(ctx context.Context, r request) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, promptWait)
	defer cancel()
	cmd, err := childCommand(ctx, r)
	if err != nil {
		return "", err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	defer func() { _ = cmd.Wait() }()

	var answer reply
	replies := json.NewDecoder(stdout)
	silent := time.AfterFunc(connectWait, cancel)
	err = replies.Decode(&answer)
	silent.Stop()
	if err == nil {
		err = replies.Decode(&answer)
	}
	if err != nil {
		return "", errors.New("the keychain did not answer")
	}
	if answer.Error != "" {
		return "", errors.New(answer.Error)
	}
	return answer.Key, nil
}

func childCommand(ctx context.Context, r request) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, nobus.ChildFlag)
	cmd.Stdin = bytes.NewReader(input)
	// Hosts drop the address, and without one the library would launch a bus of its own.
	if runtime.GOOS == "linux" && os.Getenv(nobus.Address) == "" {
		socket := fmt.Sprintf("/run/user/%d/bus", os.Getuid())
		if _, err := os.Stat(socket); err != nil {
			return nil, errors.New("there is no D-Bus session")
		}
		cmd.Env = append(os.Environ(), nobus.Address+"=unix:path="+socket)
	}
	return cmd, nil
}
