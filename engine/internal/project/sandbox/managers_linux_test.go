//go:build toolchains

package sandbox

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// emptyHome gives the test a home folder of its own, which package managers may fill.
func emptyHome(t *testing.T) string {
	t.Setenv("PATH", strings.ReplaceAll(os.Getenv("PATH"), "/shims", "/no-shims")) // A version manager's programs need the real home.
	t.Setenv("HOME", t.TempDir())
	return os.Getenv("HOME")
}

// servePackages serves npm packages of one file each, in version 1.0.0. The package "peer" has a peer dependency.
func servePackages(w http.ResponseWriter, r *http.Request) {
	name, _, isArchive := strings.Cut(r.URL.Path[1:], "/")
	manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0"`, name)
	if name == "peer" {
		manifest += `, "peerDependencies": {"three": "*"}`
	}
	if !isArchive {
		fmt.Fprintf(w, `{"dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "versions": {"1.0.0": {%s, "dist": {"tarball": "http://%s/%s/-/%[3]s-1.0.0.tgz"}}}}`, manifest, r.Host, name)
		return
	}
	code := map[string]string{"three": "module.exports = 3", "peer": `module.exports = require("three")`}[name]
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	check(archive.AddFS(fstest.MapFS{"package/package.json": {Data: []byte("{" + manifest + "}"), Mode: 0o644}, "package/index.js": {Data: []byte(code), Mode: 0o644}}))
	check(archive.Close())
	check(zipped.Close())
}

func TestProjectYarn(t *testing.T) {
	need(t, "yarn", "node")
	registry := httptest.NewServer(http.HandlerFunc(servePackages))
	defer registry.Close()
	onAll(t, func(t *testing.T, b *box) {
		emptyHome(t)
		write(b.root, files{
			"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"three": "1.0.0", "peer": "1.0.0"}}`, "yarn.lock": "\n", "calc.js": "exports.add = (a, b) => a + b",
			"calc.test.js": `require("node:test")("adds", () => require("assert").equal(require("./calc").add(1, 2), require("peer")))`,
		})
		b.outside("YARN_ENABLE_TELEMETRY=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1 YARN_NPM_REGISTRY_SERVER=" + registry.URL + " yarn install")
		b.reports(
			runnerCase{name: "green", command: "yarn test", want: "node --test: +calc.test.js::adds"},
			runnerCase{name: "red", changed: files{"calc.js": "exports.add = () => 0"}, command: "yarn test", want: "node --test: -calc.test.js::adds"},
		)
	})
}

func TestProjectMavenWithMirror(t *testing.T) {
	artifacts := http.FileServer(http.Dir(mavenRepository(t)))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "canary" {
			w.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		artifacts.ServeHTTP(w, r)
	}))
	defer mirror.Close()
	home := write(emptyHome(t), files{".m2/settings.xml": `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><!-- canary -->
		<servers><server><id>office</id><username>me</username><password>canary</password></server></servers>
		<mirrors><mirror><id>office</id><mirrorOf>*</mirrorOf><url>` + mirror.URL + `</url></mirror></mirrors>
		<profiles><profile><id>p</id><properties><sonar.login>canary</sonar.login></properties>
		<repositories><repository><id>r</id><url>http://me:canary@127.0.0.1/?t=canary</url></repository></repositories></profile></profiles></settings>`})
	onBoth(t, func(t *testing.T, b *box) {
		check(os.CopyFS(b.root, os.DirFS("testdata/maven")))
		b.outside("MAVEN_OPTS=-Duser.home=" + home + " mvn -q test; rm -r target")
		if output := b.passes(nil, "cat ~/.m2/settings.xml; cat "+home+"/.m2/settings.xml || true"); strings.Contains(output, "canary") {
			t.Errorf("a credential is shown: %s", output)
		}
		const green = "maven: +src/test/java/example/CalcTest.java::CalcTest.adds"
		b.reports(runnerCase{name: "offline", command: "mvn -q -o test", want: green}, runnerCase{name: "as typed", command: "mvn test", want: green})
		b.hindered("mvn -o example:absent:1:goal", "sandbox.network")
	})
}

func TestProjectUv(t *testing.T) {
	need(t, "uv", "python3")
	onBoth(t, func(t *testing.T, b *box) {
		emptyHome(t)
		write(b.root, files{
			"pyproject.toml":       "[project]\nname = 'calc'\nversion = '1'\n[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
			"src/calc/__init__.py": "answer = 3\n", "test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n    def test_it(self): assert calc.answer == 3\n",
			// Like a real build backend, this one is out of reach in a copy: it lives in uv's cache.
			"backend.py": `import os, zipfile
def build_editable(folder, *_, **__):
    assert os.getcwd() == "` + b.root + `", "built again"
    with zipfile.ZipFile(folder + "/calc-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("calc.pth", os.getcwd() + "/src")
        for name, text in dict(METADATA="Metadata-Version: 2.1\nName: calc\nVersion: 1\n", WHEEL="Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", RECORD="").items():
            wheel.writestr("calc-1.dist-info/" + name, text)
    return "calc-1-py3-none-any.whl"
`,
		})
		b.outside("uv sync --offline")
		b.reports(
			runnerCase{name: "green", command: "uv run python -m unittest", want: "unittest: +test_calc.py::T.test_it"},
			runnerCase{name: "red", changed: files{"src/calc/__init__.py": "answer = 4\n"}, command: "uv run python -m unittest", want: "unittest: -test_calc.py::T.test_it"},
		)
	})
}

func TestProjectCMake(t *testing.T) {
	need(t, "cmake", "ctest", "make", "cc")
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(calc C)\nenable_testing()\nadd_library(calc SHARED calc.c)\nadd_executable(check check.c)\n" +
				"target_include_directories(check PRIVATE include)\ntarget_link_libraries(check calc)\nadd_test(NAME adds COMMAND check)\n",
			"calc.c": "int add(int a, int b) { return a + b; }\n", "include/want.h": "#define WANT 3\n",
			"check.c": "#include <want.h>\nint add(int, int);\nint main(void) { return add(1, 2) != WANT; }\n",
		})
		b.outside("cmake -B build && cmake --build build")
		defer keepUnchanged(t, b.root)()
		b.Views = &Views{}
		defer b.Views.Close()
		const test = "cmake --build build && ctest --test-dir build --output-junit r.xml"
		b.reports(
			runnerCase{name: "a changed source", changed: files{"calc.c": "int add(int a, int b) { return a - b; }\n"}, command: test, want: "junit: -adds"},
			runnerCase{name: "configured again", command: "cmake -B build && " + test, want: "junit: +adds"},
			runnerCase{name: "a changed header", changed: files{"include/want.h": "#define WANT 4\n"}, command: test, want: "junit: -adds"},
		)
	})
}
