package program

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// readSettings returns nothing for a file that cannot be read. The program itself will say what is wrong with it.
func readSettings(path ...string) []byte {
	data, _ := os.ReadFile(filepath.Join(path...))
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

func withoutCodexServers(s *start) {
	var settings struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	_ = toml.Unmarshal(readSettings(s.Login[0], "config.toml"), &settings)
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		s.Args = append(s.Args, "-c", "mcp_servers."+name+".enabled=false")
	}
}

func withoutOpencodeServers(s *start) {
	folders := []string{s.Settings[0]}
	if s.workspace != "" {
		folders = append(folders, s.workspace, filepath.Join(s.workspace, ".opencode"))
	}
	off := map[string]any{}
	for _, folder := range folders {
		for _, file := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
			var settings struct{ MCP map[string]any }
			if plain, err := hujson.Standardize(readSettings(folder, file)); err == nil && json.Unmarshal(plain, &settings) == nil {
				for name := range settings.MCP {
					off[name] = map[string]bool{"enabled": false}
				}
			}
		}
	}
	content, _ := json.Marshal(map[string]any{"mcp": off, "share": "disabled", "snapshot": false})
	s.Env = append(s.Env, "OPENCODE_CONFIG_CONTENT="+string(content))
}
