package secret

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/99designs/keyring"

	"triad/engine/internal/settings/secret/nobus"
)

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
		answer.Key, err = r.apply(keyring.Config{ServiceName: "triad", LibSecretCollectionName: "login", KeychainTrustApplication: true})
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
	if err != nil || replies.Decode(&answer) != nil {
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
