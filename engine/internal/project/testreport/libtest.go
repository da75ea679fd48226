package testreport

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Libtest is the harness of Rust's tests.
var (
	cargoRunnerSetting = pattern(`(?m)^[^#\n]*\brunner\s*=`)
	libtestCount       = pattern(`^running (\d+) tests?$`)
	libtestResult      = pattern(
		`^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)\b`,
	)
	libtestSection   = pattern(`^(?:---- (.+) stdout ----$|thread '(.+?)' (?:\(\d+\) )?panicked)`)
	libtestLogged    = pattern(`(?m)^(ok|failed|ignored)\b`)
	libtestValueFlag = pattern(`^(--test-threads|--color|--format|--shuffle-seed|-Z)$`)
	docTest          = pattern(`^(\S+) - (.*?) ?\(line \d+\)$`)
)

// docSuffix ends the name of an example in documentation.
const docSuffix = "(doc)"

const logfileWarning = "warning: `--logfile` is deprecated"

// isLibtest looks into the binary for a variable that only libtest reads,
// since another harness would refuse its options.
func isLibtest(command []string) bool {
	conflicts := func(arg string) bool { return arg == "--list" || strings.HasPrefix(arg, "--logfile") }
	if _, err := os.Stat(command[0] + ".d"); err != nil || slices.ContainsFunc(command, conflicts) {
		return false
	}
	file, err := os.Open(command[0])
	if err != nil {
		return false
	}
	defer file.Close()
	const mark = "RUST_TEST_SHUFFLE_SEED"
	chunk := make([]byte, 1<<20)
	for offset := int64(0); ; offset += int64(len(chunk) - len(mark)) {
		n, err := file.ReadAt(chunk, offset)
		if found := bytes.Contains(chunk[:n], []byte(mark)); found || err != nil {
			return found
		}
	}
}

// wrapLibtest takes results from the harness's log file, and only the failures' text from its output.
func wrapLibtest(logs string, command []string) int {
	log := newLog(logs, cargoTest)
	sources := crateSources(command[0])
	for file, keeps := range map[string]bool{selectionFile: true, exceptionsFile: false} {
		all, exists := readTargets(logs, file, ".rs")
		if !exists {
			continue
		}
		log.write(Test{Status: selected})
		isKept := func(name string) bool { return all.has(moduleFile(sources, name), name) == keeps }
		command = narrowLibtest(command, all.adds(), isKept)
		if command == nil {
			return 0
		}
	}
	// The harness's log is read only at its end. Until then, this mark shows that tests are running.
	log.write(Test{File: moduleFile(sources, ""), Status: planned})
	defer log.write(Test{File: moduleFile(sources, ""), Status: done})
	logfile := filepath.Join(logs, strconv.Itoa(os.Getpid())+".libtest")
	var printed, warned libtestReader
	stdout, stderr := printed.tee(os.Stdout), warned.tee(os.Stderr)
	if sameFile(os.Stdout, os.Stderr) {
		stderr = stdout
	}
	exit := runTests(slices.Concat(command[:1], []string{"--logfile", logfile}, command[1:]), stdout, stderr)
	tests := parseLibtestLog(string(readRegular(logfile)))
	if len(tests) < printed.announced {
		tests = append(tests, unfinished(command, tests)...)
	}
	for _, test := range tests {
		test.File = moduleFile(sources, test.Name)
		test.Output += printed.section(test.Name) + warned.section(test.Name)
		log.write(test)
	}
	return exit
}

// narrowLibtest replaces a binary's filters with its selected tests. It returns nil if there are none.
func narrowLibtest(command []string, dropsFilters bool, isKept func(name string) bool) []string {
	listing := command
	if dropsFilters {
		listing = command[:1]
	}
	names := slices.DeleteFunc(libtestList(listing), func(name string) bool { return !isKept(name) })
	if len(names) == 0 {
		return nil
	}
	narrowed := []string{command[0], "--exact"}
	for i, arg := range command[1:] {
		isValue := libtestValueFlag().MatchString(command[i])
		isFilter := !strings.HasPrefix(arg, "-") || arg == "--exact" || strings.HasPrefix(arg, "--skip")
		if isValue || !isFilter {
			narrowed = append(narrowed, arg)
		}
	}
	return append(narrowed, names...)
}

func libtestList(command []string) (names []string) {
	for line := range strings.Lines(listTests(slices.Concat(command[:1], []string{"--list"}, command[1:])...)) {
		if name, ok := strings.CutSuffix(line, ": test\n"); ok {
			names = append(names, name)
		}
	}
	return names
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// parseLibtestLog reads records such as "ok NAME" and "failed: MESSAGE NAME", where a message may have several lines.
func parseLibtestLog(text string) (tests []Test) {
	starts := append(libtestLogged().FindAllStringIndex(text, -1), []int{len(text)})
	for i, start := range starts[:len(starts)-1] {
		if words := strings.Fields(text[start[0]:starts[i+1][0]]); len(words) > 1 {
			tests = append(tests, Test{Name: words[len(words)-1], Status: libtestStatus(text[start[0]:start[1]])})
		}
	}
	return tests
}

func libtestStatus(word string) Status {
	return map[string]Status{"ok": Passed, "failed": Failed, "ignored": Skipped}[strings.ToLower(word)]
}

// unfinished asks a binary that stopped early which tests it was to run.
func unfinished(command []string, ended []Test) (tests []Test) {
	hasEnded := map[string]bool{}
	for _, test := range ended {
		hasEnded[test.Name] = true
	}
	for _, name := range libtestList(command) {
		if !hasEnded[name] {
			tests = append(
				tests,
				Test{Name: name, Status: Failed, Output: "The process exited or crashed before this test had ended.\n"},
			)
		}
	}
	return tests
}

// crateSources lists a binary's source files, its root first, from the rule for make that rustc leaves beside it.
func crateSources(binary string) (sources []string) {
	rule, _, _ := strings.Cut(string(readRegular(binary+".d")), "\n")
	_, list, _ := strings.Cut(rule, ": ")
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, `\ `, "\x00")) {
		sources = append(sources, strings.ReplaceAll(name, "\x00", " "))
	}
	if len(sources) == 0 {
		return nil
	}
	// The paths start from cargo's workspace, and the binary runs in its package's folder, at or below that.
	top, _ := os.Getwd()
	for top != filepath.Dir(top) && readRegular(filepath.Join(top, sources[0])) == nil {
		top = filepath.Dir(top)
	}
	for i, source := range sources {
		if !filepath.IsAbs(source) {
			sources[i] = filepath.Join(top, source)
		}
	}
	return sources
}

// moduleFile returns the file of the innermost module in a test's path that has a file of its own.
func moduleFile(sources []string, test string) string {
	if len(sources) == 0 {
		return ""
	}
	modules := strings.Split(test, "::")
	for n := len(modules) - 1; n > 0; n-- {
		stem := filepath.Join(filepath.Dir(sources[0]), filepath.Join(modules[:n]...))
		for _, file := range []string{stem + ".rs", filepath.Join(stem, "mod.rs")} {
			if slices.Contains(sources, file) {
				return file
			}
		}
	}
	return sources[0]
}

// libtestReader reads what libtest prints. That is the only account of documentation tests, and of all
// tests where the user's own runner keeps the wrapper out.
type libtestReader struct {
	announced int
	open      bool // between "running N tests" and "test result:"
	batch     []Test
	tests     []Test
	sections  map[string]*excerpt
	current   *excerpt
}

// tee returns a writer that reads its input and passes it on to out, less the warning about the log file.
func (l *libtestReader) tee(out io.Writer) io.Writer {
	return &libtestTee{out, lineWriter{take: func(line string) { l.take(strings.TrimRight(Plain(line), "\r\n")) }}}
}

type libtestTee struct {
	out   io.Writer
	lines lineWriter
}

func (t *libtestTee) Write(data []byte) (int, error) {
	_, _ = t.lines.Write(data)
	_, err := t.out.Write(bytes.Replace(data, []byte(logfileWarning), nil, 1))
	return len(data), err
}

func (l *libtestReader) take(line string) {
	if match := libtestCount().FindStringSubmatch(line); match != nil && !l.open {
		l.announced, _ = strconv.Atoi(match[1])
		l.open, l.batch = true, nil
		return
	}
	if strings.HasPrefix(line, "test result: ") && l.open {
		l.close()
		return
	}
	if match := libtestSection().FindStringSubmatch(line); match != nil && len(l.sections) < maxTests/100 {
		l.openSection(match[1] + match[2])
		if match[1] != "" {
			return
		}
	}
	if match := libtestResult().FindStringSubmatch(line); match != nil && l.open && len(l.batch) < maxTests {
		l.batch = append(l.batch, Test{Name: match[1], Status: libtestStatus(match[2])})
		l.current = nil
	} else if line == "failures:" || line == "successes:" {
		l.current = nil
	} else if l.current != nil {
		l.current.add(line + "\n")
	}
}

func (l *libtestReader) openSection(name string) {
	if l.sections == nil {
		l.sections = map[string]*excerpt{}
	}
	if name == "main" || name == "<unnamed>" {
		return
	}
	if l.sections[name] == nil {
		l.sections[name] = &excerpt{}
	}
	l.current = l.sections[name]
}

// close believes a batch's passes only if it has as many results as were announced.
func (l *libtestReader) close() {
	for _, test := range l.batch {
		if (test.Status != Passed || len(l.batch) == l.announced) && len(l.tests) < maxTests {
			test.Output = l.section(test.Name)
			l.tests = append(l.tests, test)
		}
	}
	l.open, l.current = false, nil
}

func (l *libtestReader) section(name string) string {
	if section := l.sections[name]; section != nil {
		return section.String()
	}
	return ""
}

func (l *libtestReader) runs(onlyDocTests bool) []run {
	r := run{runner: cargoTest}
	for _, test := range l.tests {
		if match := docTest().FindStringSubmatch(test.Name); match != nil {
			test.File, test.Name = match[1], strings.TrimSpace(match[2]+" "+docSuffix)
		} else if onlyDocTests {
			continue
		}
		r.tests = append(r.tests, test)
	}
	if len(r.tests) == 0 {
		return nil
	}
	return []run{r}
}
