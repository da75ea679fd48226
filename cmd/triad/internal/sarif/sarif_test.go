package sarif

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"triad/engine/api"
	"triad/handoff"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// logs returns the log of every way in which a review ends, in a subfolder of a repository.
func logs(t *testing.T) map[string]any {
	top := t.TempDir()
	must(t, os.Mkdir(filepath.Join(top, ".git"), 0o700))
	done := api.RunInfo{Status: api.StatusDone, RunID: "r1", Workspace: filepath.Join(top, "pkg"), Warnings: []string{"a [link](x) and {0}"}}
	issues := []handoff.Issue{
		{Text: "divides by zero", Severity: handoff.Blocker, File: "中 文#1.go", Line: 4, Quote: "1 / x", Reproduced: new(true), Test: "x_test.go", TestSource: "package a"},
		{Text: "the same line", Severity: handoff.Minor, File: "中 文#1.go", Line: 4, Quote: "1/x", RefutedBy: "b", Models: []string{"a"}},
		{Text: "no file", Severity: handoff.Major},
		{Text: "outside", Severity: handoff.Major, File: "../../etc/passwd", Line: 3, Unverified: true},
		{Text: "no line", Severity: handoff.Major, File: "c:d.go"},
	}
	all := map[string]any{}
	for name, review := range map[string]api.ReviewResult{
		"failed":         {RunInfo: done, Verdict: handoff.Fail, Issues: issues, Skipped: []api.Skipped{{File: "go.sum", Reason: "lock file"}}},
		"a text":         {RunInfo: api.RunInfo{Status: api.StatusDone}, Verdict: handoff.Fail, Issues: issues[2:3]},
		"failed, barely": {RunInfo: done, Verdict: handoff.Fail},
		"passed":         {RunInfo: done, Verdict: handoff.Pass, Score: new(9.0)},
		"inconclusive":   {RunInfo: done, Verdict: handoff.Inconclusive},
		"refused":        {RunInfo: api.RunInfo{Status: api.StatusError, Error: &api.Error{Message: "no config"}}},
	} {
		encoded, err := json.Marshal(Of(review, "1.0"))
		must(t, err)
		all[name], err = jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		must(t, err)
	}
	return all
}

// at follows a path of keys and indexes, and returns nil where there is nothing.
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	return value
}

func TestEveryLogFitsTheSchema(t *testing.T) {
	path := os.Getenv("SARIF_SCHEMA")
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") == "" {
		t.Skip("the SARIF schema is not installed: run .ci/install, and source .ci/tools.sh")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	must(t, err)
	for name, log := range logs(t) {
		if err := schema.Validate(log); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		at(log, "runs.0").(map[string]any)["results"] = []any{map[string]any{"level": "grave"}}
		if schema.Validate(log) == nil {
			t.Errorf("%s: the schema takes a broken log too", name)
		}
	}
}

func TestEveryLogHasWhatGitHubRequires(t *testing.T) {
	const location = "locations.0.physicalLocation."
	require := func(name string, value any, paths ...string) {
		for _, path := range paths {
			if found := at(value, path); found == nil || found == "" {
				t.Errorf("%s lacks %s", name, path)
			}
		}
	}
	for name, log := range logs(t) {
		require(name, log, "$schema", "version", "runs.0.tool.driver.name", "runs.0.tool.driver.rules.0")
		for _, rule := range at(log, "runs.0.tool.driver.rules").([]any) {
			require(name, rule, "id", "shortDescription.text", "fullDescription.text", "help.text")
		}
		results, listed := at(log, "runs.0.results").([]any)
		if listed != (name != "inconclusive" && name != "refused") {
			t.Errorf("%s: an empty list of results must mean a clean review, and nothing else may", name)
		}
		fingerprints := map[any]bool{}
		for _, result := range results {
			require(name, result, "ruleId", "message.text", "partialFingerprints.primaryLocationLineHash", location+"artifactLocation.uri",
				location+"region.startLine", location+"region.startColumn", location+"region.endLine", location+"region.endColumn")
			fingerprints[at(result, "partialFingerprints.primaryLocationLineHash")] = true
		}
		if len(fingerprints) != len(results) {
			t.Errorf("%s: two findings would be one alert", name)
		}
	}
}

func TestPathsStartAtTheTopOfTheRepository(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's name cannot hold a colon here")
	}
	log := logs(t)["failed"]
	for i, want := range []string{"pkg/%E4%B8%AD%20%E6%96%87%231.go", "pkg/%E4%B8%AD%20%E6%96%87%231.go", "pkg", "pkg", "pkg/c%3Ad.go"} {
		if got := at(log, "runs.0.results."+strconv.Itoa(i)+".locations.0.physicalLocation.artifactLocation.uri"); got != want {
			t.Errorf("finding %d is at %v, want %s", i, got, want)
		}
	}
}
