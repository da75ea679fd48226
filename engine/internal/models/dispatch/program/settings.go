package program

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"triad/engine/internal/settings/config"
)

// readSettings returns nothing for a file that cannot be read. The program itself will say what is wrong with it.
func readSettings(path ...string) []byte {
	data, _ := os.ReadFile(filepath.Join(path...))
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

func completeCodex(s *start) error {
	var settings struct {
		Servers map[string]any `toml:"mcp_servers"`
		Windows struct{ Sandbox string }
	}
	_ = toml.Unmarshal(readSettings(s.Login[0], "config.toml"), &settings)
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		s.Args = append(s.Args, "-c", "mcp_servers."+name+".enabled=false")
	}
	// Unless one of its sandboxes for Windows is named, workspace-write stays read-only, and Codex still exits 0.
	if runtime.GOOS == "windows" && settings.Windows.Sandbox == "" {
		s.Args = append(s.Args, "-c", "windows.sandbox=unelevated")
	}
	return nil
}

// completeOpencode writes its settings in the form of version 1, which version 2 reads too.
func completeOpencode(s *start) error {
	off := map[string]any{}
	for _, name := range s.opencodeServers() {
		// Version 2 passes over an entry that only says enabled.
		off[name] = map[string]any{"type": "local", "command": []string{"false"}, "enabled": false}
	}
	settings := map[string]any{"mcp": off, "share": "disabled", "snapshot": false}
	if !s.use.Confined { // It has no sandbox of its own, and allows nearly everything by default.
		permission := map[string]string{"bash": "deny", "external_directory": "deny", "edit": "deny"}
		if s.use.Edits {
			permission["edit"] = "allow"
		}
		settings["permission"] = permission
	}
	content, err := json.Marshal(settings)
	s.Env = append(s.Env, "OPENCODE_CONFIG_CONTENT="+string(content))
	return err
}

func (s *start) opencodeServers() (names []string) {
	folders := []string{s.Settings[0]}
	if s.use.Workspace != "" {
		folders = append(folders, s.use.Workspace, filepath.Join(s.use.Workspace, ".opencode"))
	}
	for _, folder := range folders {
		for _, file := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
			var settings struct{ MCP map[string]map[string]any }
			plain, _ := hujson.Standardize(readSettings(folder, file))
			_ = json.Unmarshal(plain, &settings) // what fits is kept
			for name, entry := range settings.MCP {
				if name == "servers" && entry["type"] == nil { // version 2's own form
					names = slices.AppendSeq(names, maps.Keys(entry))
				} else if entry["type"] != nil {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// completeDSH chooses the model through a patch file, since dsh has no flag for it.
func completeDSH(s *start) error {
	mode := "read-only"
	if s.use.Confined {
		mode = "danger-full-access"
	} else if s.use.Edits {
		mode = "workspace-write"
	}
	s.Env = append(s.Env, "DSH_PERMISSION_MODE="+mode)
	launcherArgs := []string{"--profile", "headless"}
	if !strings.EqualFold(s.target.Name, config.DefaultModel) {
		model := map[string]string{"provider": "deepseek-official", "model": s.target.Name}
		if s.target.Effort != "" {
			model["reasoningEffort"] = s.target.Effort
		}
		patch, _ := json.Marshal([]any{map[string]any{"id": "agent-default-model", "config": model}}) // JSON is YAML
		file, err := os.CreateTemp("", "triad-dsh-*.yml")
		if err != nil {
			return err
		}
		s.temporary = file.Name()
		_, err = file.Write(patch)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		launcherArgs = append(launcherArgs, "--patch", file.Name())
	}
	s.Args = slices.Insert(s.Args, len(s.target.Program.Command), launcherArgs...)
	return nil
}
