//go:build toolchains

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fails expects an ordinary failure, which the sandbox must not take the blame for.
func (b *box) fails(changed files, command, saying string) {
	b.Helper()
	if result := b.run(changed, command)[0]; result.Exit == 0 || result.Hindrance != "" || !strings.Contains(result.Output, saying) {
		b.Fatalf("should fail by itself, saying %q: %+v", saying, result)
	}
}

func TestProjectGo(t *testing.T) {
	need(t, "go")
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{
			"go.mod": "module calc\n\ngo 1.24\n", "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n", "sum.sh": "echo 3",
			"calc_test.go": `package calc

import ("fmt"; "os/exec"; "testing")

func TestAdd(t *testing.T) {
	if want, _ := exec.Command("sh", "sum.sh").Output(); fmt.Sprintln(Add(1, 2)) != string(want) { t.Fatal("wrong sum") }
}
`})
		const test = "go test -vet=off ./..."
		if os.Getenv("TRIAD_TEST_READ_ONLY_HOME") == "" {
			b.outside(test) // leaves a pass in the user's cache
		}
		output := b.passes(nil, "go test -x -vet=off ./...")
		if strings.Contains(output, "-p runtime ") || strings.Contains(output, "(cached)") {
			t.Errorf("the build cache is cold, or a pass was reused:\n%.2000s", output)
		}
		b.fails(files{"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n"}, test+" | tail", "wrong sum")
		b.fails(files{"sum.sh": "echo 4"}, test, "wrong sum")

		write(b.root, files{"go.mod": "module calc\n\ngo 1.24\n\nrequire example.test/absent v1.0.0\n"})
		b.hindered("go mod download example.test/absent", "sandbox.network")
	})
}

func TestProjectPytest(t *testing.T) {
	if exec.Command("python3", "-c", "import pytest, pytest_cov").Run() != nil {
		lacking(t, "python3 with pytest and pytest-cov")
	}
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{
			"calc.py": "def add(a, b):\n    return a + b\n", ".env": "TOKEN=canary\n",
			"test_calc.py": "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n",
		})
		// Python would trust this bytecode whatever the source says.
		b.outside("python3 -m compileall -q --invalidation-mode unchecked-hash calc.py")
		if output := b.passes(nil, "pytest --cov=calc"); !strings.Contains(output, "100%") {
			t.Errorf("no coverage:\n%s", output)
		}
		b.fails(files{"calc.py": "def add(a, b):\n    return a - b\n"}, "pytest --cov=calc", "assert -1 == 3")
	})
}

func TestProjectEditableInstall(t *testing.T) {
	need(t, "python3")
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{"src/calc.py": "answer = 3\n"})
		const test = "import calc; assert calc.answer == 3, 'changed code'"
		for _, venv := range []string{filepath.Join(t.TempDir(), "venv"), filepath.Join(b.root, ".venv")} {
			b.outside("python3 -m venv --without-pip " + venv + "; cd " + venv + "/lib/python*/site-packages; echo " + b.root + "/src > __editable__.calc.pth")
			write(venv, files{"bin/check": "#!" + venv + "/bin/python\n" + test})
			t.Setenv("PATH", venv+"/bin:"+os.Getenv("PATH"))
			b.passes(nil, "check")
			b.fails(files{"src/calc.py": "answer = 4\n"}, "check", "AssertionError: changed code")
		}
	})
}

func TestProjectNpmMonorepo(t *testing.T) {
	need(t, "npm", "node")
	onBoth(t, func(t *testing.T, b *box) {
		const calc = "exports.add = (a, b) => a + b"
		repo := write(b.root, files{
			"package.json": `{"private": true, "workspaces": ["packages/*"]}`, "node_modules/three/index.js": "module.exports = 3",
			"node_modules/calc": "-> ../packages/calc", "packages/calc/index.js": calc,
			"packages/calc/package.json": `{"name": "calc", "scripts": {"test": "node --test sum.js", "test:http": "node --test http.js"}}`,
			"packages/calc/sum.js":       `require("node:test")("sum", () => require("assert").equal(require("calc").add(1, 2), require("three")))`,
			"packages/calc/http.js": `require("node:test")("http", async () => {
	const server = require("http").createServer((_, res) => res.end("" + require("calc").add(1, 2))).listen(0, "127.0.0.1").unref()
	await require("events").once(server, "listening")
	require("assert").equal(await (await fetch("http://127.0.0.1:" + server.address().port)).text(), require("three"))
	server.closeAllConnections()
})`,
		})
		defer keepUnchanged(t, repo)()
		b.root = filepath.Join(repo, "packages/calc")
		b.passes(nil, "npm test")
		b.fails(files{"index.js": strings.Replace(calc, "+", "-", 1)}, "npm test", "-1 == 3")
		if b.overlay {
			b.passes(nil, "npm run test:http")
		} else {
			b.hindered("npm run test:http", "no loopback")
		}
	})
}

func TestProjectCargo(t *testing.T) {
	need(t, "cargo")
	onBoth(t, func(t *testing.T, b *box) {
		const source = "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn adds() { assert_eq!(add(1, 2), 3) }\n"
		repo := write(b.root, files{
			"Cargo.toml":      "[workspace]\nmembers = [\"calc\"]\nresolver = \"2\"\n",
			"calc/Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n", "calc/src/lib.rs": source,
		})
		b.outside("cargo test --offline") // leaves a target folder that is newer than the source
		defer keepUnchanged(t, repo)()
		b.root = filepath.Join(repo, "calc")
		b.passes(files{"src/lib.rs": source + "// edited\n"}, "cargo test")
		b.fails(files{"src/lib.rs": strings.Replace(source, "+", "-", 1)}, "cargo test", "left: -1")
	})
}
