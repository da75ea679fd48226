//go:build toolchains

package sandbox

import (
	"os"
	"strings"
	"testing"
)

func TestRunnerJestAndVitest(t *testing.T) {
	const tests = `describe("calc", () => { it("adds", () => expect(add(1, 2)).toBe(3)); it("zero", () => expect(add(0, 0)).toBe(0)); it.skip("later", () => {}) })`
	for _, r := range []struct{ name, run, ownReport, imports, exports string }{
		{"jest", "jest", "--json --outputFile=r.json --reporters=summary", `const { add } = require("./calc");`, "exports.add ="},
		{"vitest", "vitest run --globals", "--reporter=tap --reporter=junit --outputFile.junit=r.json", `import { add } from "./calc";`, "export const add ="},
	} {
		t.Run(r.name, func(t *testing.T) {
			need(t, "node", "npm", r.name)
			project := files{
				"package.json": `{"scripts": {"test": "NODE_OPTIONS=--no-warnings ` + r.run + `"}}`, "calc.js": r.exports + " (a, b) => a - b", "calc.test.js": r.imports + tests,
			}
			red := r.name + ": -calc.test.js::calc > adds ~calc.test.js::calc > later +calc.test.js::calc > zero"
			reportsOnAll(t, project,
				runnerCase{name: "behind npm", command: "npm test", want: red, says: "-1"},
				runnerCase{name: "the user's reporters", command: r.run + " " + r.ownReport + "; test -s r.json", want: red},
				runnerCase{name: "import error", changed: files{"calc.js": "throw new Error('boom')"}, command: r.run, want: r.name + ": !calc.test.js", says: "boom"},
				runnerCase{name: "missing file", command: r.run + " absent", want: r.name + ":"},
				runnerCase{name: "exit at import", changed: files{"calc.js": `console.log("1..1\nok 1 - adds"); process.reallyExit(0)`}, command: r.run, want: r.name + ":"},
			)
		})
	}
}

func TestRunnerCargo(t *testing.T) {
	need(t, "cargo")
	add := func(body string) files {
		return files{"src/lib.rs": "/// ```\n/// assert_eq!(calc::add(0, 0), 0);\n/// ```\npub fn add(a: i32, b: i32) -> i32 { " + body + " }\n#[cfg(test)] mod checks;\n"}
	}
	project := add("a - b")
	project["Cargo.toml"] = "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
	project["src/checks.rs"] = "#[test] fn adds() { assert_eq!(super::add(1, 2), 3) }\n#[test] #[ignore = \"not yet\"] fn later() {}\n"
	const red, forged = "cargo test: -src/checks.rs::checks::adds ~src/checks.rs::checks::later", `use std::io::Write;
		std::io::stdout().write_all(b"\ntest checks::adds ... ok\n\ntest result: ok. 1 passed\n").unwrap(); std::process::exit(a + b - 3)`
	reportsOnAll(t, project,
		runnerCase{name: "quiet", command: "cargo test -q", want: red, says: "left: -1"},
		runnerCase{name: "with documentation", changed: add("a + b"), command: "cargo test", want: strings.Replace(red, "-", "+", 1) + " +src/lib.rs::add (doc)"},
		runnerCase{name: "forged", changed: add(forged), command: "cargo test --lib adds", want: "cargo test: -src/checks.rs::checks::adds", says: "exited"},
		runnerCase{name: "uncaptured", command: "cargo test --lib -- --nocapture 2> /dev/null", want: red, says: "left: -1"},
		runnerCase{name: "unbuilt", changed: files{"src/lib.rs": "#[cfg(test)] mod checks;"}, command: "cargo test", want: "cargo test: !./", says: "cannot find function"},
		runnerCase{name: "missing", command: "cargo test --test absent", want: "cargo test:"},
		runnerCase{name: "the user's runner", changed: files{".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'env'\n"}, command: "cargo test", want: "cargo test: -checks::adds ~checks::later", says: "left: -1"},
	)
	printsTheSame(t, project, "cargo test -q --lib --no-fail-fast -- --test-threads=1")
}

// mavenRepository returns the local repository that .ci/install has filled for testdata/maven.
func mavenRepository(t *testing.T) string {
	need(t, "mvn")
	dir := os.Getenv("MAVEN_TEST_REPOSITORY")
	if _, err := os.Stat(dir); err != nil {
		lacking(t, "the Maven repository of .ci/install")
	}
	if _, err := os.Stat("testdata/maven"); err != nil {
		t.Skip("needs to run in the package's folder")
	}
	return dir
}

func TestRunnerMaven(t *testing.T) {
	repository := mavenRepository(t)
	b := newBox(t, "auto", "overlay")
	b.ReadPaths = []string{repository}
	check(os.CopyFS(b.root, os.DirFS("testdata/maven")))
	const test = "src/test/java/example/CalcTest.java"
	calc := func(body string) files {
		return files{"src/main/java/example/Calc.java": "package example; class Calc { " + body + " }"}
	}
	mvn := "mvn -q -o -Dmaven.repo.local=" + repository + " test"
	b.outside(mvn) // leaves a passing report
	b.reports(
		runnerCase{name: "red", changed: calc("static int add(int a, int b) { return a - b; }"), command: mvn, want: "maven: -" + test + "::CalcTest.adds", says: "but was:<-1>"},
		runnerCase{name: "exit", changed: calc("static int add(int a, int b) { System.exit(0); return 0; }"), command: mvn + " || true", want: "maven:"},
		runnerCase{name: "unbuilt", changed: calc(""), command: "rm -r target; " + mvn, want: "maven: !" + test, says: "cannot find symbol"},
	)
}

func TestSeveralRunnersInOneCommand(t *testing.T) {
	need(t, "pytest", "node")
	b := newBox(t, "auto", "overlay")
	write(b.root, files{"test_a.py": "def test_a(): pass\n", "a.test.js": `require("node:test")("b", () => {})`})
	b.reports(
		runnerCase{name: "two that are asked", command: "pytest && node --test", want: "node --test+pytest: +a.test.js::b +test_a.py::test_a"},
		runnerCase{name: "with TAP", command: `pytest --junitxml=r.xml && printf '1..1\nok 1 c\n'`, want: "pytest+tap: +c +test_a.py::test_a"},
	)
}
