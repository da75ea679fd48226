// Package login tells an agent program's login from the settings that lie beside it. The login must
// be really writable, since the program renews it. Settings and hooks must not change, since they
// run later outside the sandbox.
package login

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Patterns for the names at the top of a login folder, in lower case and without a leading dot.
const (
	loginNames    = `*auth* *cred* *token* *login* *account* *.lock`
	settingsNames = `*settings* *config* *hook* *mcp* *plugin* *trust* *polic* claude.json* env env.* *rc
		*.toml *.yaml *.yml *.ini *.conf *.md *.rules *.sh *.bash *.zsh *.py *.js *.mjs *.cjs *.ts`
	settingsFolders = `agents bin commands extensions local output-styles packages prompts rules scripts skills tools workflows`
)

// HoldsLogin reports whether a name at the top of a login folder says that it holds the login, or a lock on it.
func HoldsLogin(name string) bool {
	// A script or a hook may be named after what it handles, as in refresh-token.sh.
	return matches(loginNames, name) && !matches(`*hook* *.md *.sh *.bash *.zsh *.py *.js *.mjs *.cjs *.ts`, name)
}

// IsSetting reports whether an entry at the top of a login folder steers the program, or can be run.
func IsSetting(name string, mode fs.FileMode) bool {
	return !HoldsLogin(name) && (matches(settingsNames, name) || mode.IsDir() && matches(settingsFolders, name) || mode.IsRegular() && mode&0o111 != 0)
}

func matches(patterns, name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), ".")
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		found, _ := path.Match(pattern, name)
		return found
	})
}
