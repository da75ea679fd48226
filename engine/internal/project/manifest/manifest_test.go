package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSuggest(t *testing.T) {
	t.Setenv("PATH", "")
	const script = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"nothing":                 {map[string]string{"README.md": "pytest"}, ""},
		"Go":                      {map[string]string{"go.mod": "", "Makefile": "test:\n"}, "go test ./..."},
		"a Go workspace":          {map[string]string{"go.work": ""}, "go test work"},
		"pytest":                  {map[string]string{"pyproject.toml": "[tool.pytest.ini_options]"}, "pytest -q"},
		"a virtual environment":   {map[string]string{"test_a.py": "", ".venv/bin/python": "", ".venv/bin/pytest": ""}, ".venv/bin/python -m pytest -q"},
		"no pytest anywhere":      {map[string]string{"tests/test_a.py": "", "venv/bin/python": ""}, "venv/bin/python -m unittest"},
		"Django":                  {map[string]string{"manage.py": "", "venv/bin/python": ""}, "venv/bin/python manage.py test"},
		"npm, saved with a mark":  {map[string]string{"package.json": "\ufeff" + script}, "npm test"},
		"pnpm":                    {map[string]string{"package.json": script, "pnpm-lock.yaml": ""}, "pnpm test"},
		"npm's placeholder":       {map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`}, ""},
		"a broken package.json":   {map[string]string{"package.json": "{"}, ""},
		"Rust and Node":           {map[string]string{"Cargo.toml": "[workspace]\n", "package.json": script}, "npm test; cargo test --workspace"},
		"Maven":                   {map[string]string{"pom.xml": ""}, "mvn -o test"},
		"Make":                    {map[string]string{"Makefile": "all:\r\nlint check: all\r\n"}, "make check"},
		"a variable is no target": {map[string]string{"Makefile": "test := 1\n.PHONY: test\n"}, ""},
	} {
		dir := t.TempDir()
		for file, content := range c.files {
			path := filepath.Join(dir, file)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
				t.Fatalf("cannot write %s", path)
			}
		}
		if got := strings.Join(Suggest(dir), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
