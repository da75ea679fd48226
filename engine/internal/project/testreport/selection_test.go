package testreport

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuildToolsAreGivenTheSelectedFiles(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"go.mod", "other/go.mod", "Cargo.toml", "other/Cargo.toml"} {
		path := filepath.Join(top, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		narrow                  func([]string, string, targets) []string
		args, test, added, want string
	}{
		{narrowGo, "test -tags x ./... -failfast -golden dir", "a/a_test.go", "", "test TOP/a -tags x -golden dir"},
		{narrowGo, "test ./b", "a/a_test.go", "", ""},
		{narrowGo, "test -C b -args x", "", "a/a_test.go", "test -C b TOP/a -args x"},
		{narrowGo, "-C other test", "", "a/a_test.go", ""},
		{narrowCargo, "test --features f -- x", "src/lib.rs", "", "test --features f --tests -- x"},
		{narrowCargo, "+nightly test --lib --test a", "", "tests/b.rs", "+nightly test --test b"},
		{narrowCargo, "test -p top", "", "other/tests/b.rs", "test --workspace --test b"},
	} {
		all := targets{{File: filepath.Join(top, c.test+c.added), Added: c.added != ""}}
		got := strings.Join(c.narrow(strings.Fields(c.args), top, all), " ")
		if got = filepath.ToSlash(strings.ReplaceAll(got, top, "TOP")); got != c.want {
			t.Errorf("%s for %s: got %q, want %q", c.args, c.test+c.added, got, c.want)
		}
	}
}

func TestStopsAndRetries(t *testing.T) {
	log := func(entries ...string) (text string) {
		for _, entry := range entries {
			status, name, _ := strings.Cut(entry, " ")
			text += `{"runner":"go test","status":"` + status + `","name":"` + name + `"}` + "\n"
		}
		return text
	}
	report := watch(t, map[string]string{
		"logs/1.log":                    log("planned a", "planned b", "planned c", "failed a"),
		"logs/2.log":                    log("retrying", "passed a", "passed b"),
		"target/surefire-reports/r.xml": `<testsuite><testcase name="d"><flakyFailure/></testcase></testsuite>`,
	}, "", 1)
	if got, want := describe(report.Tests), "passed a; passed b; passed d"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if !report.Tests[0].Retried || report.Tests[1].Retried || !report.Tests[2].Retried {
		t.Errorf("want a and d marked as retried, got %+v", report.Tests)
	}
	if !report.StoppedEarly || describe(report.NotRun) != "c" || report.Running || report.Selected {
		t.Errorf("want only a stop before c, got %+v", report)
	}
}
