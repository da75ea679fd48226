package testreport

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func describe(tests []Test) string {
	var lines []string
	for _, test := range tests {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", test.Status, test.Name, test.Output)))
	}
	return strings.Join(lines, "; ")
}

// watch gives a watcher a command that wrote files, by paths from the view or "logs/", and printed output.
func watch(t *testing.T, files map[string]string, output string, exit int) *Report {
	t.Helper()
	view, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer view.Close()
	w, err := NewWatcher(Setup{View: view, Folder: t.TempDir(), Helper: "helper", Shell: "sh", Env: map[string]string{}})
	if err != nil || w.Begin() != nil {
		t.Fatal("no watcher:", err)
	}
	for name, text := range files {
		path := filepath.Join(view.Name(), name)
		if strings.HasPrefix(name, "logs/") {
			path = filepath.Join(w.Folder, name)
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "VIEW", filepath.ToSlash(view.Name()))), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	inView := strings.NewReplacer("VIEW/", view.Name()+string(filepath.Separator), "VIEW", view.Name())
	for _, b := range []byte(inView.Replace(output)) {
		_, _ = w.Write([]byte{b})
	}
	return w.End(exit)
}

func TestReaders(t *testing.T) {
	type files = map[string]string
	const passedLog = `{"runner":"jest"}` + "\n" + `{"file":"VIEW/a.js","name":"adds","status":"passed"}` + "\n"
	for _, c := range []struct {
		name         string
		files        files
		output       string
		exit         int
		runner, want string
	}{
		{name: "plain text", output: "ok 1 - fine\n--- PASS: TestAdd (0.00s)\ntest adds ... ok\nok  \tcalc\t0.1s\n"},
		{name: "TAP", output: "TAP version 13\r\nok 1 - a\r\nnot ok 2 - b\r\n  got: 1\r\nok 3 c # SKIP later\r\nnot ok 4 d # TODO\r\nok\r\n1..5", runner: "tap", want: "passed a; failed b   got: 1; skipped c; skipped d; passed test 5"},
		{name: "TAP subtests", output: "1..1\n# Subtest: a\n    ok 1 - b\n    1..1\nok 1 - a # time=3ms\n", runner: "tap", want: "passed a > b; passed a"},
		{name: "TAP that stops early", output: "1..2\nok 1 a\n", runner: "tap"},
		{name: "TAP with a forged line", output: "1..1\nok 1 a\nnot ok 1 a\n", exit: 1, runner: "tap", want: "failed a"},
		{name: "two TAP streams", output: "1..1\nok 1 a\n1..1\nnot ok 1 a\n", runner: "tap", want: "passed a; failed a #2"},
		{name: "TAP that a passing test prints", files: files{"logs/1.log": passedLog}, output: "1..1\nnot ok 1 x\n", runner: "jest", want: "passed a.js::adds"},
		{name: "TAP in place of a runner's tests", files: files{"logs/1.log": `{"runner":"pytest"}`}, output: "1..1\nok 1 x\n", runner: "pytest"},
		{name: "a runner's second account", files: files{"logs/1.log": passedLog, "r.xml": `<testsuite><testcase name="calc adds"/></testsuite>`}, runner: "jest", want: "passed a.js::adds"},
		{
			name: "a log cut short", runner: "pytest", want: "skipped t.py::a[<X object 0x>]; failed t.py::b " + neverEnded,
			files: files{"logs/1.log": `{"runner":"pytest"}
{"file":"VIEW/t.py","name":"a[<X object at 0x7f00aa11>]","status":"skipped","output":"why"}
{"file":"VIEW/t.py","name":"b","status":"started"}
{"file":"VIEW/t.py","name":"b","status":"pas`},
		},
		{
			name: "Maven", runner: "maven", want: "failed src/test/java/p/ATest.java::ATest.a[1] no\n\tat p.ATest.a\nsaid; skipped src/test/java/p/ATest.java::ATest$In.b",
			files: files{"src/test/java/p/ATest.java": "", "target/surefire-reports/TEST-p.ATest.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite>" +
				"<testcase name='a[1]' classname='p.ATest'><error message='no'>\x1b[31mno\n\tat org.junit.Assert.fail\n\tat p.ATest.a</error><system-out>said</system-out></testcase>" +
				"<testcase name='b' classname='p.ATest$In'><skipped/></testcase></testsuite>"},
		},
		{name: "other XML", files: files{"pom.xml": "<project/>", "cut.xml": "<testsuite><testcase name='a'/>"}},
		{
			name: "Maven's compiler", files: files{"logs/1.start": "maven\nVIEW\n"}, output: "[ERROR] VIEW/src/main/java/A.java:[1,2] ';' expected\n[INFO] 1 error\n", exit: 1,
			runner: "maven", want: "failed src/test/ [ERROR] src/main/java/A.java:[1,2] ';' expected",
		},
		{
			name: "Go's compiler", files: files{"go.mod": "module m\n", "p/a.go": ""}, output: "# m/p [m/p.test]\np/a_test.go:1: undefined: Add\nFAIL\tm/p [build failed]\nFAIL\t./absent [setup failed]\n", exit: 1,
			runner: "go test", want: "failed p/ p/a_test.go:1: undefined: Add",
		},
		{name: "cargo build", output: "error: expected `;`\nerror: could not compile `calc` (lib) due to 1 previous error\n", exit: 101},
		{
			name: "documentation tests", runner: "cargo test", exit: 101, want: "passed src/lib.rs::add (doc); failed src/lib.rs::add (doc) #2 wrong",
			output: "running 2 tests\ntest src/lib.rs - add (line 1) ... ok\ntest src/lib.rs - add (line 9) ... FAILED\n---- src/lib.rs - add (line 9) stdout ----\nwrong\nfailures:\ntest result: FAILED.\n",
		},
		{name: "a forged documentation test", output: "running 1 test\ntest a.rs - a (line 1) ... ok\ntest a.rs - b (line 2) ... ok\ntest result: ok.\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := watch(t, c.files, c.output, c.exit)
			if report == nil {
				report = &Report{}
			}
			if got := describe(append(report.Tests, report.Unbuilt...)); report.Runner != c.runner || got != c.want {
				t.Errorf("got %s: %q\nwant %s: %q", report.Runner, got, c.runner, c.want)
			}
		})
	}
}

func TestManyFailuresMakeASmallReport(t *testing.T) {
	log := `{"runner":"pytest"}` + "\n" + strings.Repeat(`{"name":"a","status":"failed","output":"`+strings.Repeat("x", 9000)+`"}`+"\n", 300)
	tests := watch(t, map[string]string{"logs/1.log": log}, "", 1).Tests
	if size := len(describe(tests)); len(tests) != 300 || size > 300_000 || tests[299].Output == "" {
		t.Errorf("%d tests in %d bytes", len(tests), size)
	}
}

func TestGoReaderBelievesOnlyMarkedLines(t *testing.T) {
	var logged []Test
	var printed strings.Builder
	g := &goReader{out: &printed, tests: map[string]*goCase{}, marked: true, log: func(test Test) {
		if test.Status != started {
			logged = append(logged, test)
		}
	}}
	for line := range strings.Lines("\x16=== RUN   TestA\n    a_test.go:1: quiet\nno line break\x16--- PASS: TestA (0.00s)\n\x16=== RUN   TestB\n--- PASS: TestB (0.00s)\n\x16--- PASS: TestC (0.00s)\n") {
		g.take(line)
	}
	g.end(0)
	if got := describe(logged); got != "passed TestA; failed TestB "+neverEnded+"\n--- PASS: TestB (0.00s)" || strings.Contains(printed.String(), "quiet") {
		t.Errorf("logged %q and printed %q", got, printed.String())
	}
}

func TestLibtestLog(t *testing.T) {
	got := describe(parseLibtestLog("ok a::b\nignored: not yet c\nfailed: panic did not contain expected string\n  panic message: \"x\" d\nfailed e\n"))
	if got != "passed a::b; skipped c; failed d; failed e" {
		t.Error(got)
	}
}
