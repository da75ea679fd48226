package testreport

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	goUnbuilt    = pattern(`^FAIL\t(\S+) \[(?:build|setup) failed\]$`)
	goModule     = pattern(`(?m)^module\s+"?([^\s"]+)`)
	cargoUnbuilt = pattern("^error: could not compile `([^`]+)`(?: \\(([^)]+)\\))?")
	rustPlace    = pattern(`(?m)^ *--> (.+?):\d+:\d+$`)
	// On Windows, Maven writes /C:/project/A.java.
	javaError = pattern(`^\[ERROR\] /?((?:[A-Z]:[\\/]|/).+\.(?:java|kt)):\[\d+`)
	surefire  = pattern(`^\[INFO\] --- (?:maven-)?surefire(?:-plugin)?:`)
)

// buildReader finds the tests that did not compile, of which only a build tool's printed text tells.
type buildReader struct {
	messages map[string]*excerpt // by Go package or Java file
	current  *excerpt
	rust     excerpt

	goPackages, javaFiles []string
	crates                []Test
	sawCrateTests         bool
	sawSurefire           bool
	stoppedEarly          bool // Maven left modules out, or cargo test binaries
}

const maxUnbuilt = 1000

func (b *buildReader) take(line string) {
	if strings.HasPrefix(line, `{"`) {
		var event struct{ Output string } // of go test -json
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			return
		}
		line = strings.TrimSuffix(event.Output, "\n")
	}
	if len(b.goPackages)+len(b.javaFiles)+len(b.crates) > maxUnbuilt {
		return
	}
	b.noteStop(line)
	switch {
	case strings.HasPrefix(line, "# "):
		name, _, _ := strings.Cut(strings.Trim(line[2:], "[]"), " ")
		b.current = b.message(strings.TrimSuffix(name, "_test"))
		return
	case strings.HasPrefix(line, "FAIL"),
		strings.HasPrefix(line, "ok  \t"),
		strings.HasPrefix(line, "[INFO]"),
		strings.HasPrefix(line, "[ERROR] Failed"):
		b.current = nil
		b.sawSurefire = b.sawSurefire || surefire().MatchString(line)
		if match := goUnbuilt().FindStringSubmatch(line); match != nil {
			b.goPackages = append(b.goPackages, match[1])
		}
	case strings.HasPrefix(line, "error"):
		b.takeRustError(line)
	case strings.HasPrefix(line, "warning"):
		b.current = nil
	default:
		if match := javaError().FindStringSubmatch(line); match != nil {
			file := filepath.ToSlash(match[1])
			b.javaFiles = append(b.javaFiles, file)
			b.current = b.message(file)
		}
	}
	if b.current != nil {
		b.current.add(line + "\n")
	}
}

func (b *buildReader) noteStop(line string) {
	switch {
	case strings.HasPrefix(line, "error: test failed, to rerun"):
		b.stoppedEarly = true
	case strings.HasPrefix(line, "error: ") && strings.HasSuffix(line, " failed:"):
		// This is cargo's summary under --no-fail-fast.
		b.stoppedEarly = false
	case strings.HasPrefix(line, "[INFO] ") && strings.HasSuffix(line, " SKIPPED"):
		b.stoppedEarly = true
	}
}

func (b *buildReader) takeRustError(line string) {
	match := cargoUnbuilt().FindStringSubmatch(line)
	if match == nil {
		b.current = &b.rust
		return
	}
	b.sawCrateTests = b.sawCrateTests || strings.Contains(match[2], "test")
	b.crates = append(b.crates, Test{Name: match[1], Output: b.rust.String()})
	b.current = nil
}

func (b *buildReader) message(name string) *excerpt {
	if b.messages == nil {
		b.messages = map[string]*excerpt{}
	}
	if b.messages[name] == nil {
		if len(b.messages) > maxUnbuilt {
			return &excerpt{}
		}
		b.messages[name] = &excerpt{}
	}
	return b.messages[name]
}

// unbuilt returns the build failures of the runners that started. A passing command's tests may
// print such text, so there it counts only for a runner that ran no test of that package.
func (w *Watcher) unbuilt(noted, ran []run, exit int) (runs []run) {
	b := w.builds
	for _, pkg := range b.goPackages {
		dir := w.goPackageFolder(pkg, noted)
		hasRun := slices.ContainsFunc(
			ran,
			func(r run) bool { return len(r.tests) > 0 && filepath.Dir(r.tests[0].File) == dir },
		)
		switch {
		case dir != "" && !hasRun:
			runs = append(runs, run{runner: goTest, unbuilt: []Test{{File: dir + "/", Output: b.goMessage(pkg)}}})
		case exit != 0:
			runs = append(runs, run{runner: goTest})
		}
	}
	cargo, cargoStarted := firstOf(noted, cargoTest)
	_, cargoRan := firstOf(ran, cargoTest)
	if len(b.crates) > 0 && (cargoStarted && !cargoRan || b.sawCrateTests && exit != 0) {
		runs = append(runs, run{runner: cargoTest, unbuilt: b.unbuiltCrates(cmp.Or(cargo.dir, w.View.Name()))})
	}
	if _, mavenStarted := firstOf(noted, maven); mavenStarted && exit != 0 || b.sawSurefire {
		runs = append(runs, b.mavenRun(exit))
	}
	return runs
}

func firstOf(runs []run, runner string) (run, bool) {
	if i := slices.IndexFunc(runs, func(r run) bool { return r.runner == runner }); i >= 0 {
		return runs[i], true
	}
	return run{}, false
}

// goMessage falls back on all messages, since a package also fails to build for a fault in one that it imports.
func (b *buildReader) goMessage(pkg string) string {
	if own := b.messages[pkg]; own != nil {
		return own.String()
	}
	var all excerpt
	for _, name := range slices.Sorted(maps.Keys(b.messages)) {
		all.add(b.messages[name].String())
	}
	return all.String()
}

// goPackageFolder looks for a package in the modules around and just below the folders where go was started.
func (w *Watcher) goPackageFolder(pkg string, noted []run) string {
	for _, r := range append(slices.Clone(noted), run{dir: w.View.Name()}) {
		if pkg == "command-line-arguments" {
			return r.dir
		}
		modules, _ := filepath.Glob(filepath.Join(r.dir, "*", "go.mod"))
		for dir := r.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			modules = append(modules, filepath.Join(dir, "go.mod"))
		}
		for _, file := range modules {
			match := goModule().FindSubmatch(readRegular(file))
			if match == nil {
				continue
			}
			if rest, ok := strings.CutPrefix(pkg+"/", string(match[1])+"/"); ok {
				if dir := filepath.Join(filepath.Dir(file), rest); isFolder(dir) {
					return dir
				}
			}
		}
	}
	return ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// unbuiltCrates names the package around each crate's first error, because cargo then runs none of its tests.
func (b *buildReader) unbuiltCrates(startedIn string) (tests []Test) {
	for _, crate := range b.crates {
		dir := startedIn
		if match := rustPlace().FindStringSubmatch(crate.Output); match != nil {
			dir = cmp.Or(cargoPackageOf(startedIn, match[1]), dir)
		}
		tests = append(tests, Test{File: dir + "/", Output: crate.Output})
	}
	return tests
}

func cargoPackageOf(startedIn, source string) string {
	for top := startedIn; top != filepath.Dir(top); top = filepath.Dir(top) {
		if readRegular(filepath.Join(top, source)) != nil {
			return folderWith("Cargo.toml", filepath.Join(top, source))
		}
	}
	return ""
}

// mavenRun names the module's tests for a fault in its main source, and else the test file itself.
func (b *buildReader) mavenRun(exit int) run {
	r := run{runner: maven}
	for _, file := range b.javaFiles {
		test := Test{File: file, Output: b.message(file).String()}
		if module, _, ok := strings.Cut(file, "/src/main/"); ok {
			test.File = module + "/src/test/"
		}
		if exit != 0 {
			r.unbuilt = append(r.unbuilt, test)
		}
	}
	return r
}
