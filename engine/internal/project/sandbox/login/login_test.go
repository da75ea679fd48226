package login

import (
	"io/fs"
	"testing"
)

func TestNamesTellALoginFromASetting(t *testing.T) {
	for _, c := range []struct {
		name           string
		mode           fs.FileMode
		login, setting bool
	}{
		{".Credentials.json", 0o600, true, false},
		{"auth.toml", 0o755, true, false},
		{"config.lock", 0o600, true, false},
		{"refresh-token.sh", 0o644, false, true},
		{"auth-hooks.json", 0o644, false, true},
		{".claude.json.backup", 0o644, false, true},
		{".ENV", 0o644, false, true},
		{"说明.MD", 0o644, false, true},
		{"status", 0o744, false, true},
		{"skills", fs.ModeDir | 0o755, false, true},
		{"skills", 0o644, false, false},
		{"sessions", fs.ModeDir | 0o755, false, false},
		{"history.jsonl", 0o644, false, false},
		{AsideFolder, fs.ModeDir | 0o700, false, false},
	} {
		if login, setting := HoldsLogin(c.name), IsSetting(c.name, c.mode); login != c.login || setting != c.setting {
			t.Errorf("%s (%s): login %t, setting %t", c.name, c.mode, login, setting)
		}
	}
}
