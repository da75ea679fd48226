// Package login tells an agent program's login from the settings that lie beside it. The login must
// be really writable, since the program renews it. Settings and hooks must not change, since they
// run later outside the sandbox.
package login

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Patterns for the names at the top of a login folder, in lower case and without a leading dot.
const (
	loginNames    = `*auth* *cred* *token* *login* *account* *.lock`
	settingsNames = `*settings* *config* *hook* *mcp* *plugin* *trust* *polic* claude.json* env env.* *rc
		*.toml *.yaml *.yml *.ini *.conf *.md *.rules *.sh *.bash *.zsh *.py *.js *.mjs *.cjs *.ts`
	settingsFolders = `agents bin commands extensions local output-styles packages prompts rules scripts skills tools
		workflows`
)

// HoldsLogin reports whether a name at the top of a login folder says that it holds the login, or a lock on it.
func HoldsLogin(name string) bool {
	// A script or a hook may be named after what it handles, as in refresh-token.sh.
	return matches(loginNames, name) && !matches(`*hook* *.md *.sh *.bash *.zsh *.py *.js *.mjs *.cjs *.ts`, name)
}

// IsSetting reports whether an entry at the top of a login folder steers the program, or can be run.
func IsSetting(name string, mode fs.FileMode) bool {
	steers := matches(settingsNames, name) || mode.IsDir() && matches(settingsFolders, name)
	return !HoldsLogin(name) && (steers || mode.IsRegular() && mode&0o111 != 0)
}

func matches(patterns, name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), ".")
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		found, _ := path.Match(pattern, name)
		return found
	})
}

// Turn is one launch's hold on its login folders, over all processes.
type Turn struct {
	// Alone says that no other launch is using the folders, so that whatever is in them is the user's.
	Alone bool
	locks []*flock.Flock
}

// TakeTurn waits for the folders among paths, which have no links in them. A launch has them alone if
// it asks to, or if one holds a link: a launch beside it could have put that there, to have it followed.
func TakeTurn(ctx context.Context, paths []string, alone bool) (Turn, error) {
	var folders []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if entries, err := os.ReadDir(path); err == nil {
			folders = append(folders, path)
			isLink := func(entry fs.DirEntry) bool { return entry.Type() == fs.ModeSymlink }
			alone = alone || slices.ContainsFunc(entries, isLink)
		}
	}
	turn := Turn{Alone: alone}
	for _, folder := range folders {
		lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
		take := lock.TryRLockContext
		if alone {
			take = lock.TryLockContext
		}
		if _, err := take(ctx, 50*time.Millisecond); err != nil {
			turn.End()
			return Turn{}, err
		}
		turn.locks = append(turn.locks, lock)
	}
	return turn, nil
}

// End lets the next launch in.
func (t Turn) End() {
	for _, lock := range t.locks {
		_ = lock.Close()
	}
}
