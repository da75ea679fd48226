//go:build toolchains && history

package corpus

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"testing"

	"triad/engine/api"
)

// history lists real repairs in public projects. fetch is a shell script that puts the release
// $1 in the folder "release", so these tests need the package registries, and a tag of their own.
var history = []struct {
	project, old, mended string
	source, test         string
	command, fetch       string
}{
	{
		"inflection", "0.3.1", "0.4.0", "inflection.py", "test_inflection.py", "python3 -m pytest -q",
		`python3 -m pip download -q --no-deps --no-binary inflection "inflection==$1" && tar xzf inflection-*.tar.gz && mv "inflection-$1" release`,
	},
	{
		"uuid", "v1.5.0", "v1.6.0", "version7.go", "uuid_test.go", "go test ./...",
		`go mod download "github.com/google/uuid@$1" && ln -s "$(go env GOMODCACHE)/github.com/google/uuid@$1" release`,
	},
	{
		"minimist", "1.2.5", "1.2.6", "index.js", "test/proto.js", "node node_modules/tape/bin/tape test/*.js",
		`npm install --silent --no-save --ignore-scripts --prefix release tape@3.6.1 && tar xzf "$(npm pack --silent "minimist@$1")" -C release --strip-components 1`,
	},
}

func TestHistory(t *testing.T) {
	for _, h := range history {
		t.Run(h.project, func(t *testing.T) {
			old, mended := fetch(t, h.fetch, h.old), fetch(t, h.fetch, h.mended)
			withTest := maps.Clone(old)
			withTest[h.test] = mended[h.test]
			after := maps.Clone(withTest)
			after[h.source] = mended[h.source]
			// Either the user has written the test and the worker repairs the source, or the worker does both.
			for level, before := range map[string]files{api.ProofTests: withTest, api.ProofOwnTests: old} {
				c := &change{commands: []string{h.command}, before: before, after: after}
				result := c.delegate(t, true)
				if verdict(result) != "true" || result.Proof.Level != level {
					t.Errorf("want it accepted at level %s; got %s", level, describe(result))
				}
				t.Logf("%s: fixed %q, then %+v, with the doubts %+v", level, result.Proof.Fixed, result.Proof.After, result.Proof.Doubts)
			}
		})
	}
}

func fetch(t *testing.T, script, version string) files {
	t.Helper()
	cmd := exec.Command("sh", "-c", script, "fetch", version)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	release, found := os.DirFS(cmd.Dir+"/release"), files{}
	must(t, fs.WalkDir(release, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(release, path)
		found[path] = string(text)
		return err
	}))
	return found
}
