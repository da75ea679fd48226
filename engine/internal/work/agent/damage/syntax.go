package damage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// commented matches the JSON files whose readers take comments.
var commented = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.jsonc$|(^|/)([tj]sconfig[^/]*|\.?devcontainer|\.eslintrc|deno|\.vscode/[^/]+)\.json$`)
})

// endingsByName gives the format of well-known files whose names do not.
var endingsByName = map[string]string{
	"pipfile": ".toml", "cargo.lock": ".toml", "poetry.lock": ".toml", "uv.lock": ".toml",
	"pipfile.lock": ".json", "composer.lock": ".json", "flake.lock": ".json", ".babelrc": ".json", ".swcrc": ".json",
	".eslintrc": ".json", ".prettierrc": ".yaml", ".clang-format": ".yaml", "pubspec.lock": ".yaml",
}

// format returns the name of a data file's format, and its parsers from the strictest on.
func format(name string) (string, []func([]byte) error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if commented().MatchString(name) {
		return "JSON", []func([]byte) error{parseCommentedJSON}
	}
	switch cmp.Or(endingsByName[path.Base(name)], path.Ext(name)) {
	case ".json", ".ipynb", ".geojson", ".webmanifest", ".avsc":
		return "JSON", []func([]byte) error{parseJSON, parseCommentedJSON}
	case ".jsonl", ".ndjson":
		return "JSON", []func([]byte) error{func(data []byte) error {
			return decodeAll[json.RawMessage](json.NewDecoder(bytes.NewReader(data)))
		}}
	case ".yaml", ".yml":
		return "YAML", []func([]byte) error{parseYAML[any], parseYAML[yaml.Node]} // only the first minds a repeated key
	case ".toml":
		return "TOML", []func([]byte) error{func(data []byte) error { return toml.Unmarshal(data, new(any)) }}
	}
	return "", nil
}

// StillParses refuses a change after which a JSON, YAML or TOML file no longer parses as it did.
func StillParses(name, before, after string) error {
	if strings.TrimSpace(before) == "" {
		return nil
	}
	kind, parsers := format(name)
	for _, parse := range parsers {
		err := parse([]byte(strings.TrimPrefix(after, "\uFEFF")))
		if err == nil {
			return nil
		}
		if parse([]byte(strings.TrimPrefix(before, "\uFEFF"))) != nil {
			continue
		}
		advice := "Make the whole change in one step, so that the file stays valid"
		if strings.EqualFold(path.Ext(name), ".ipynb") {
			advice = `In a notebook each line of a cell is a JSON string of its own, as in "x = 1\n",`
		}
		return fmt.Errorf("the file is no longer valid %s (%.300s). %s", kind, err.Error(), advice)
	}
	return nil
}

func parseJSON(data []byte) error { return json.Unmarshal(data, new(json.RawMessage)) }

func parseCommentedJSON(data []byte) error {
	_, err := hujson.Parse(append(data, '\n')) // a comment on the last line needs its end
	return err
}

func parseYAML[T any](data []byte) error { return decodeAll[T](yaml.NewDecoder(bytes.NewReader(data))) }

func decodeAll[T any](decoder interface{ Decode(any) error }) error {
	for {
		err := decoder.Decode(new(T))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
