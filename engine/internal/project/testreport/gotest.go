package testreport

import (
	"cmp"
	"debug/buildinfo"
	"go/version"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goMarker starts each line that the testing package itself prints under -test.v=test2json.
const goMarker = "\x16"

var (
	goFrame     = pattern(`^ *(?:=== (RUN|PAUSE|CONT|NAME) *(\S*)|--- (PASS|FAIL|SKIP): (\S+) \(.*\))\s*$`)
	goTestFunc  = pattern(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`)
	goEscape    = pattern(`\x1b([\x0e\x0f\x16\x1b])|[\x0e\x0f]`)
	ownExecFlag = pattern(`(-exec=\S+/go/wrapper|'-exec="[^']*') ?`)
)

func isGoTest(command []string) bool {
	native := os.Getenv("GOARCH") != "wasm"
	return native && strings.HasSuffix(strings.TrimSuffix(command[0], ".exe"), ".test") &&
		slices.ContainsFunc(command, func(arg string) bool { return strings.HasPrefix(arg, "-test.") })
}

func wrapGoTest(logs string, command []string) int {
	dir, _ := os.Getwd()
	g := &goReader{
		log:    newLog(logs, goTest).write,
		out:    os.Stdout,
		dir:    dir,
		files:  goTestFiles(dir),
		tests:  map[string]*goCase{},
		marked: true,
	}
	ask := "-test.v=test2json"
	info, err := buildinfo.ReadFile(command[0])
	if err == nil && version.IsValid(info.GoVersion) && version.Compare(info.GoVersion, "go1.20") < 0 {
		ask, g.marked = "-test.v", false
	}
	args := slices.DeleteFunc(slices.Clone(command[1:]), func(arg string) bool {
		if arg != "-test.v" && !strings.HasPrefix(arg, "-test.v=") {
			return false
		}
		g.raw, g.verbose = g.raw || arg == "-test.v=test2json", arg != "-test.v=false"
		return true
	})
	if flags, ok := os.LookupEnv("GOFLAGS"); ok {
		_ = os.Setenv("GOFLAGS", ownExecFlag().ReplaceAllString(flags, ""))
	}
	if g.raw && goFlag(args, "run") != "" {
		g.log(Test{Status: retrying}) // This is how gotestsum runs a failed test again.
	}
	if all, selecting := readTargets(logs, selectionFile, ".go"); selecting {
		g.log(Test{Status: selected})
		args = g.narrow(args, all)
		if args == nil {
			return 0
		}
	}
	if all, excepting := readTargets(logs, exceptionsFile, ".go"); excepting && g.marked {
		g.log(Test{Status: selected})
		args = g.skip(args, all)
	}
	lines := &lineWriter{take: g.take}
	g.log(Test{File: dir + "/", Status: loading})
	exit := runTests(slices.Concat([]string{command[0], ask}, args), lines, lines)
	g.log(Test{Status: loaded})
	lines.flush()
	g.end(exit)
	if g.count > 0 && (!g.finished || exit != 0 && goFlag(args, "failfast") == "true") {
		g.logNotRun(command[0], args)
	}
	return exit
}

// goFlag returns the value that go has given a test binary's flag.
func goFlag(args []string, name string) (value string) {
	for _, arg := range args {
		if given, ok := strings.CutPrefix(arg, "-test."+name+"="); ok {
			value = given
		}
	}
	return value
}

// narrow returns the arguments that run the package's selected tests, or nil if it has none.
func (g *goReader) narrow(args []string, all targets) []string {
	all = slices.DeleteFunc(all, func(t target) bool { return filepath.Dir(t.File) != g.dir })
	unwanted := "failfast"
	if all.adds() {
		unwanted = "failfast run skip"
	}
	for name := range strings.FieldsSeq(unwanted) {
		args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-test."+name+"=") })
	}
	own := goFlag(args, "run")
	functions, _, hasSubtests := strings.Cut(own, "/")
	var names []string
	for name, file := range g.files {
		isOwn, err := regexp.MatchString(functions, name)
		if all.has(file, name) && (isOwn || err != nil || hasSubtests) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0:
		return nil
	case hasSubtests:
		return args // Such a pattern cannot be narrowed by adding to it.
	}
	slices.Sort(names)
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "-test.run="+own })
	return slices.Insert(args, 0, "-test.run=^("+strings.Join(names, "|")+")$")
}

// skip adds the package's tests among the targets to those that the arguments leave out.
func (g *goReader) skip(args []string, all targets) []string {
	own := goFlag(args, "skip")
	patterns := []string{cmp.Or(own, "^$")}
	for name, file := range g.files {
		if all.has(file, name) {
			patterns = append(patterns, "^"+name+"$")
		}
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "-test.skip="+own })
	return slices.Insert(args, 0, "-test.skip="+strings.Join(patterns, "|"))
}

// logNotRun asks a binary that stopped early which tests it was to run.
func (g *goReader) logNotRun(binary string, args []string) {
	g.log(Test{Status: stopped})
	pattern, _, _ := strings.Cut(goFlag(args, "run"), "/")
	skip, err := regexp.Compile(cmp.Or(goFlag(args, "skip"), "^$"))
	for name := range strings.FieldsSeq(listTests(binary, "-test.list="+cmp.Or(pattern, "."))) {
		if g.files[name] != "" && err == nil && !skip.MatchString(name) {
			g.log(Test{Name: name, File: g.files[name], Status: planned})
		}
	}
}

// goTestFiles finds the file that declares each test of the package in dir.
func goTestFiles(dir string) map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, "_test.go") {
			for _, match := range goTestFunc().FindAllSubmatch(readRegular(path), -1) {
				files[string(match[1])] = path
			}
		}
	}
	return files
}

// goReader logs the results in a test binary's verbose output, and prints that output as the user asked for it.
type goReader struct {
	log     func(Test)
	out     io.Writer
	dir     string
	files   map[string]string
	marked  bool // only lines with goMarker are believed; Go has it from 1.20 on
	raw     bool // the user asked for -json
	verbose bool // the user asked for -v

	tests    map[string]*goCase // those that have not ended
	current  *goCase
	failed   *goCase // the last to fail, if none has started since: a panic's text follows the result
	outside  excerpt // printed outside any test
	count    int
	finished bool // the binary has printed its last line, PASS or FAIL
}

type goCase struct {
	Test
	parent   *goCase
	output   excerpt
	logged   excerpt // its t.Log lines, which are shown without -v only if it fails
	subtests strings.Builder
}

func (g *goReader) take(line string) {
	if g.raw {
		_, _ = io.WriteString(g.out, line)
	}
	before, frame, hasMarker := strings.Cut(line, goMarker)
	if !g.marked {
		before, frame, hasMarker = "", line, true
	}
	if before != "" {
		g.text(before)
	}
	if !hasMarker {
		return
	}
	switch match := goFrame().FindStringSubmatch(frame); {
	case match == nil:
		g.finished = g.finished || frame == "PASS\n" || frame == "FAIL\n"
		g.text(frame)
	case match[1] != "":
		g.turn(match[1], match[2], frame)
	default:
		g.result(match[3], match[4], strings.TrimLeft(frame, " "))
	}
}

func (g *goReader) print(text string) {
	if !g.raw {
		_, _ = io.WriteString(g.out, text)
	}
}

func (g *goReader) text(line string) {
	if strings.ContainsAny(line, "\x0e\x0f\x1b") {
		line = goEscape().ReplaceAllString(line, "$1")
	}
	switch {
	case g.current != nil:
		g.current.output.add(line)
		if !g.verbose && strings.HasPrefix(line, "    ") {
			g.current.logged.add(strings.Repeat("    ", g.current.depth()) + line)
			return
		}
	case !g.verbose && strings.HasPrefix(line, "Benchmark") && !strings.ContainsAny(line, " \t"):
		return
	case g.failed != nil && line != "FAIL\n":
		g.failed.output.add(line)
	default:
		g.outside.add(line)
	}
	g.print(line)
}

func (c *goCase) depth() int {
	if c.parent == nil {
		return 0
	}
	return c.parent.depth() + 1
}

// turn handles a line that says whose output follows.
func (g *goReader) turn(action, name, line string) {
	isBenchmark := strings.HasPrefix(name, "Benchmark")
	if action == "RUN" && !isBenchmark {
		g.start(name)
	}
	if g.verbose && !isBenchmark &&
		(action != "NAME" || g.tests[name] != nil && g.tests[name] != g.current &&
			len(g.tests) > g.tests[name].depth()+1) {
		g.print(line)
	}
	g.current = g.tests[name]
}

func (g *goReader) start(name string) {
	g.logFailed()
	function, _, isSubtest := strings.Cut(name, "/")
	c := &goCase{Test: Test{Name: name, File: cmp.Or(g.files[function], g.dir+"/"), Status: started}}
	if isSubtest {
		c.Function = function
	}
	for above := name; c.parent == nil && strings.Contains(above, "/"); {
		above = above[:strings.LastIndex(above, "/")]
		c.parent = g.tests[above]
	}
	g.tests[name] = c
	g.count++
	g.log(c.Test)
}

func (g *goReader) result(word, name, line string) {
	c := g.tests[name]
	if c == nil {
		g.print(line)
		return
	}
	delete(g.tests, name)
	g.current, c.Status = nil, map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}[word]
	if c.Status == Failed {
		g.logFailed()
		g.failed = c
	} else {
		g.log(c.Test)
	}
	if !g.verbose && c.Status != Failed {
		return
	}
	text := strings.Repeat("    ", c.depth()) + line + c.logged.String() + c.subtests.String()
	if c.parent != nil && g.tests[c.parent.Name] != nil {
		c.parent.subtests.WriteString(text)
	} else {
		g.print(text)
	}
}

func (g *goReader) logFailed() {
	if g.failed != nil {
		g.failed.Output = g.failed.output.String()
		g.log(g.failed.Test)
		g.failed = nil
	}
}

func (g *goReader) end(exit int) {
	g.logFailed()
	for _, c := range g.tests {
		g.print(c.logged.String() + c.subtests.String())
		c.Status, c.Output = Failed, neverEnded+"\n"+c.output.String()
		g.log(c.Test)
	}
	if g.count == 0 && exit != 0 {
		g.log(Test{File: g.dir + "/", Status: unbuilt, Output: g.outside.String()})
	}
}
