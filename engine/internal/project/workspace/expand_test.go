package workspace

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

var mixedTree = files{
	".gitignore": "build/\n*.log\n", "calc.py": "", "a*b.txt": "", "axb.txt": "", "@types/x.ts": "", "odd:1": "",
	"src/a.py": "", "src/b.go": "", "src/deep/c.py": "", "src/.env": "", "src/logo.png": "\x89\x00", "src/run.log": "",
	"src/build/out.py": "", "app/[id]/page.tsx": "", "app/i/page.tsx": "", "文档/说明.md": "",
}

func TestExpand(t *testing.T) {
	f := newFixture(t, mixedTree)
	for name, want := range map[string]string{
		"src":               "src/a.py src/b.go src/deep/c.py",
		" ./src/deep/ ":     "src/deep/c.py",
		"*.py":              "calc.py",
		"**/*.py":           "calc.py src/a.py src/deep/c.py",
		"src/*.{py,go}":     "src/a.py src/b.go",
		"src/[ab].py":       "src/a.py",
		"src/build":         "src/build/out.py",
		"src/run.log":       "src/run.log",
		"a*b.txt":           "a*b.txt",
		"app/[id]":          "app/[id]/page.tsx",
		"app/[id]/*.tsx":    "app/[id]/page.tsx",
		"app/[id]/new.tsx":  "app/[id]/new.tsx",
		"app/[new]/new.tsx": "app/[new]/new.tsx",
		"文档":                "文档/说明.md",
		"fresh/":            "",
		"`calc.py:3`":       "calc.py",
		"@calc.py":          "calc.py",
		"@src/a.py:1-2":     "src/a.py",
		"calc.py#L1-L2":     "calc.py",
		"@types/new.ts":     "@types/new.ts",
		"odd:1":             "odd:1",
		"calc.py::add":      "calc.py",
		`src\a.py`:          "src/a.py",
		"new,name.txt":      "new,name.txt",
		"!new.txt":          "!new.txt",

		filepath.Join(f.Root, "src", "*.go"):         "src/b.go",
		"file://" + filepath.Join(f.Root, "calc.py"): "calc.py",
	} {
		got, err := f.Expand(t.Context(), []string{name, name})
		if err != nil || strings.Join(got.Files, " ") != want {
			t.Errorf("%q gave %q, %v; want %q", name, got.Files, err, want)
		}
	}
	for name, want := range map[string]string{
		"../*.py": "outside", "..": "outside", ".git/*": ".git", "src/.env": "secret", "src/{a,*": "not a glob", "": "not a path",
		"!calc.py": "cannot leave", "!**/test_*": "cannot leave", "calc.py, src/a.py": "several files",
	} {
		if _, err := f.Expand(t.Context(), []string{name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", name, err, want)
		}
	}
}

func TestExpandStopsAtItsLimit(t *testing.T) {
	tree := files{}
	for i := range MaxFiles {
		tree[fmt.Sprintf("src/%d.py", i)] = ""
	}
	f := newFixture(t, tree)
	must(t, errOf(f.Expand(t.Context(), []string{"src", "**/*.py"})))
	expectFault(t, errOf(f.Expand(t.Context(), []string{"src", "new.py"})), fault.Limit, "2000 files")
}

func TestPatternsAllowNewFilesButNoIgnoredOnes(t *testing.T) {
	f := newFixture(t, mixedTree)
	may, err := f.Expand(t.Context(), []string{"calc.py", "src", "tests/test_*.py", "app/[id]"})
	must(t, err)
	expectText(t, may.String(), `calc.py, src/**, tests/test_*.py, app/\[id\]/**`)
	v := f.View(nil, may)
	for _, name := range []string{"calc.py", "src/a.py", "src/more/new.py", "tests/test_new.py", "app/[id]/new.tsx"} {
		must(t, errOf(v.Write(name, "x\n")))
	}
	for name, why := range map[string]string{
		"srcs/a.py": "only", "tests/conftest.py": "only", "app/i/page.tsx": "only",
		"src/build/out.py": "ignores", "src/new.log": "ignores", "src/.env": "secret",
	} {
		expectFault(t, errOf(v.Write(name, "x\n")), fault.Guard, why)
	}
}
